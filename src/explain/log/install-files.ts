import { posix } from 'node:path';
import { filesOf, gitPaths, type Locked, lockedIn, type Project, type ReadFile, textAt } from '../../project/index.ts';
import type { CiRun } from '../../saved/index.ts';
import type { Commit } from './checkout.ts';
import type { Setup } from './setup.ts';

const USUAL_REQUIREMENTS = [
  'requirements.lock',
  'requirements-dev.lock',
  'requirements.txt',
  'requirements-dev.txt',
  'requirements-test.txt',
];

type InstallFiles = Awaited<ReturnType<typeof findInstallFiles>>;
/** The names that a command asked for in a folder, and the project's file that they are taken to mean. */
type Lookup = InstallFiles['lockFile'];

/** The lock, the pyproject.toml and the requirements files that a job installed from, as its commit has them. */
export async function findInstallFiles(setup: Setup, commit: Commit | undefined, project: Project) {
  const read = commit ? filesAt(project, commit.id) : filesOf(project.root);
  const lookUp = async (names: string[], folder = setup.folder) => {
    const path = await nearest(names, posix.join('.', project.subfolder, folder), read);
    return { names, folder, path };
  };
  const [lockFile, settingsFile] = [await lookUp(setup.locks), await lookUp(['pyproject.toml'])];
  const lock = lockFile.path ? await lockedIn(lockFile.path, read) : undefined;
  const named = setup.isHidden && !lock ? USUAL_REQUIREMENTS.map((path) => ({ path, folder: '.' })) : setup.files;
  const found = await Promise.all(
    named.map(async (each) => ({ ...each, ...(await lookUp([each.path], each.folder)) })),
  );
  const files = found.flatMap(({ path, ...rest }) => (path ? { ...rest, path } : []));
  const member = posix.relative(posix.dirname(lockFile.path ?? '.'), posix.dirname(settingsFile.path ?? '.'));
  const committed = commit ? await gitPaths(project, ['ls-tree', '-rz', '--name-only', commit.id]) : [];
  return { read, committed, lockFile, lock, settingsFile, member, files };
}

/** Whether the job may have used others. `arePinsDeclared` says that its pyproject.toml gives versions too. */
export async function mayBeOtherFiles(used: InstallFiles, ci: CiRun, arePinsDeclared: boolean): Promise<boolean> {
  const { lockFile, lock, settingsFile, member, files } = used;
  if (lock && !coversMember(lock, member)) return true;
  if (files.some(({ folder, names, path }) => folder !== '.' && path !== posix.join(folder, ...names))) return true;
  const lookups = [lockFile, ...files, ...(arePinsDeclared ? [settingsFile] : [])];
  return (await Promise.all(lookups.map((each) => mayBeOfAnotherFolder(each, ci, used)))).includes(true);
}

/** A project below a lock's folder has a lock of its own, or none, unless it is of that workspace. */
function coversMember(lock: Locked[], member: string): boolean {
  const isBelow = member !== '' && !member.startsWith('..');
  return !isBelow || lock.some(({ source }) => typeof source === 'object' && source.folder === member);
}

/** A log need not show where a step began or a `cd` ended. So the command's folder and pytest's must both lead to `path`. */
async function mayBeOfAnotherFolder({ names, folder, path }: Lookup, ci: CiRun, { read, committed }: InstallFiles) {
  if (/^\/|\$/.test(folder)) return true;
  const starts = [folder === '.' ? undefined : folder, rootdirInCheckout(ci, folder)].flatMap((each) => each ?? []);
  // Where it shows neither, the job may have meant any file of that name.
  if (starts.length === 0)
    return committed.some((each) => each !== path && names.some((name) => `/${each}`.endsWith(posix.join('/', name))));
  for (const start of starts) if ((await nearest(names, start, read)) !== path) return true;
  return false;
}

/** Where the log does not show the checkout, the rootdir only tells whether pytest ran outside `folder`. */
function rootdirInCheckout({ rootdir, checkout }: CiRun, folder: string): string | undefined {
  if (!rootdir) return undefined;
  const slashed = rootdir.replaceAll('\\', '/');
  if (checkout && rootdir.startsWith(checkout)) return posix.join('.', slashed.slice(checkout.length));
  return folder === '.' || `${slashed}/`.includes(posix.join('/', folder, '/')) ? undefined : '.';
}

/** A log may name the path, so none outside the project is read. */
function filesAt(project: Project, commit: string): ReadFile {
  const texts = new Map<string, Promise<string | undefined>>();
  return async (path) => {
    if (/^(?:\/|\.\.(?:\/|$))|\0/.test(path)) return undefined;
    if (!texts.has(path)) texts.set(path, textAt(project, commit, path));
    return texts.get(path);
  };
}

/** The first of `names` in the nearest folder that has one, from `folder` up to the root. */
async function nearest(names: string[], folder: string, read: ReadFile): Promise<string | undefined> {
  for (const path of names.map((name) => posix.join(folder, name))) if ((await read(path)) !== undefined) return path;
  return folder && folder !== '.' ? nearest(names, posix.dirname(folder), read) : undefined;
}

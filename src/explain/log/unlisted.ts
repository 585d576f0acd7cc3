import { parse } from 'smol-toml';
import * as z from 'zod';
import { orNothing } from '../../error.ts';
import { accepts, isRelease } from '../../packages/index.ts';
import {
  normaliseName,
  type Project,
  parseRequirements,
  type Requirement,
  readRequirements,
} from '../../project/index.ts';
import type { Receipt } from '../../receipt/index.ts';
import { type Fact, factsText } from '../../report/index.ts';
import type { CiRun } from '../../saved/index.ts';
import type { Packages } from '../../side/index.ts';
import type { Commit } from './checkout.ts';
import { findInstallFiles, mayBeOtherFiles } from './install-files.ts';
import { markersIn, type Pinned, pinnedIn, versionsOf } from './locked.ts';
import { installs, readSetup, type Setup, valuesOf } from './setup.ts';

/** A log's run, with what the project's files add to its `packages`. */
export interface PinnedRun extends CiRun {
  unlisted?: {
    /** The versions that it had if it had the package at all. */
    possible: Record<string, string>;
    /** Those of its packages, and of these, that rest on a guess at its commit or at how it installed. */
    assumed: string[];
    /** What it asked an installer for. */
    requirements: Requirement[];
  };
}

/** Under these, uv may resolve anew. */
const STEERS_UV = /^UV_(?:RESOLUTION|PRERELEASE|EXCLUDE_NEWER|UPGRADE|NO_SYNC)$/;
/** The values of markers on each system's usual runner. */
const SYSTEMS: Record<string, Record<string, string>> = {
  Linux: { sys_platform: 'linux', os_name: 'posix', platform_machine: 'x86_64' },
  Darwin: { sys_platform: 'darwin', os_name: 'posix', platform_machine: 'arm64' },
  Windows: { sys_platform: 'win32', os_name: 'nt', platform_machine: 'AMD64' },
};

const lines = z
  .array(z.unknown())
  .transform((all) => all.filter((each) => typeof each === 'string'))
  .catch([]);
const linesByName = z.record(z.string(), lines).catch({});
const poetryGroups = z.record(z.string(), z.object({ optional: z.boolean().optional() }));
const pyprojectSchema = z.object({
  project: z.object({ dependencies: lines, 'optional-dependencies': linesByName }).optional(),
  'dependency-groups': linesByName,
  tool: z
    .object({
      uv: z.object({ 'default-groups': z.union([z.literal('all'), z.array(z.string())]).optional() }).optional(),
      poetry: z.object({ group: poetryGroups.optional() }).optional(),
    })
    .optional(),
});
type Pyproject = Partial<z.infer<typeof pyprojectSchema>>;

/** Where the log does not list every package, the lock or the pins of its commit stand in. The log's own word wins. */
export async function withPinnedPackages(
  ci: CiRun,
  commit: Commit | undefined,
  project: Project,
  packages: Pick<Packages, 'markersHold'> | undefined,
): Promise<PinnedRun> {
  if (ci.packagesKnown === 'all' || !packages) return ci;
  const setup = readSetup(ci.setup ?? []);
  const used = await findInstallFiles(setup, commit, project);
  const { read, lock, files, member } = used;
  const [lockFile, settingsFile] = [used.lockFile.path, used.settingsFile.path];
  const settings = settingsFile && (await read(settingsFile));
  const pyproject: Pyproject = orNothing(() => pyprojectSchema.parse(parse(settings ?? ''))) ?? {};
  const extras = Object.keys(pyproject.project?.['optional-dependencies'] ?? {}).map(normaliseName);
  const hasExtra = (name: string) => installs(setup.syncs, 'extra', name) || !!setup.project?.extras.includes(name);
  const hasGroup = (name: string) => {
    const isDefault = isDefaultGroup(name, lockFile, pyproject);
    return installs(setup.syncs, 'group', normaliseName(name), isDefault) || !!setup.project?.groups.includes(name);
  };
  // The log may bound a package, and cannot bring one in.
  const typed = parseRequirements(setup.requirements.join('\n')).packages.map((each) => ({
    ...each,
    isConstraint: true,
  }));
  const declared = setup.project ? declaredIn(pyproject, hasExtra, hasGroup) : [];
  // pip replaces a pinned version only when it is asked for another, or for an upgrade.
  const replaced = [...typed.filter(({ range }) => range), ...parseRequirements(setup.upgraded.join('\n')).packages];
  const listed = [...declared, ...(await readRequirements(files, read))].map((each: Requirement) =>
    each.version && !each.isConstraint && replaced.some(({ name }) => name === each.name)
      ? { ...each, version: undefined, range: '' }
      : each,
  );
  const asked: Requirement[] = [...listed, ...typed];

  const markers = [...new Set([...markersIn(lock ?? []), ...asked.flatMap(({ marker }) => marker ?? [])])];
  const chosenExtras = [
    ...extras.filter(hasExtra),
    ...setup.syncs.flatMap((words) => valuesOf(words, '--extras', '-E')),
  ];
  const held = markers.length > 0 ? await packages.markersHold(markers, environmentOf(ci.receipt), chosenExtras) : [];
  const holds = (marker?: string) => marker === undefined || (held[markers.indexOf(marker)] ?? undefined);
  const requirements = asked.filter(({ marker }) => holds(marker));
  const hasMember = memberChoice(setup, member);
  // What a command installs by name may have replaced the lock's version.
  const left = (lock ?? []).map((each) =>
    typed.some(({ name }) => name === normaliseName(each.name)) ? { ...each, version: undefined } : each,
  );
  const pinned = overlay(pinnedIn(left, { hasGroup, hasExtra, hasMember, holds }), requirements);

  const sources = [lock && lockFile, ...files.map(({ path }) => path)].flatMap((each) => each ?? []);
  const isSteered = ci.hiddenVariables.some((name) => STEERS_UV.test(name));
  const arePinsDeclared = !lock && declared.some(({ version }) => version);
  const isAstray = await mayBeOtherFiles(used, ci, arePinsDeclared);
  const isGuess = setup.isHidden || setup.isIndirect || isSteered || isAstray || commit?.source !== 'logged';
  return withPins(ci, pinned, requirements, { files: sources, commit: commit?.id, isGuess });
}

function withPins(
  ci: CiRun,
  { installed, possible }: Pinned,
  requirements: Requirement[],
  source: Omit<Extract<Fact, { kind: 'packages-pinned' }>, 'kind' | 'log'>,
): PinnedRun {
  const noted = (fact: Fact) => (source.files.length > 0 ? [...ci.notes, factsText([fact])] : ci.notes);
  // pytest's header shows whether the job kept to the pins. Any listed version does, where they are only a guess.
  const broken = Object.entries(ci.packages).find(([name, version]) => {
    const pin = installed.get(name) ?? possible.get(name);
    return (source.isGuess || /^(?:pytest|pluggy$)/.test(name)) && pin && !accepts(`==${pin}`, version);
  });
  if (broken) {
    const notes = noted({
      kind: 'pins-unused',
      log: ci.name,
      files: source.files,
      had: { name: broken[0], version: broken[1] },
    });
    return {
      ...ci,
      notes,
      unlisted: { possible: {}, assumed: [], requirements: requirements.filter(({ version }) => !version) },
    };
  }
  const unlisted = (pins: Map<string, string>) =>
    Object.fromEntries(
      [...pins].filter(([name, version]) => isRelease(name, version) && !Object.hasOwn(ci.packages, name)),
    );
  const [added, others] = [unlisted(installed), unlisted(possible)];
  const names = Object.keys({ ...added, ...others });
  const unknown = ci.packagesKnown === 'header' ? [factsText([{ kind: 'packages-unlisted', log: ci.name }])] : [];
  return {
    ...ci,
    packages: { ...ci.packages, ...added },
    packagesKnown: Object.keys(added).length > 0 ? 'installed' : ci.packagesKnown,
    isFromScratch: ci.isFromScratch || (installed.has('pytest') && installed.has('pluggy')),
    notes: names.length > 0 ? noted({ kind: 'packages-pinned', log: ci.name, ...source }) : [...ci.notes, ...unknown],
    unlisted: { possible: others, assumed: source.isGuess ? names : [], requirements },
  };
}

/** What is installed on top of a lock replaces a version that does not meet it. */
function overlay({ installed, possible }: Pinned, requirements: Requirement[]): Pinned {
  const exact = versionsOf(requirements.filter(({ version }) => version));
  const isMet = ([name, version]: [string, string]) =>
    requirements.every((each) => each.name !== name || accepts(each.range, version));
  const isWanted = ([name]: [string, string]) =>
    installed.has(name) || requirements.some((each) => each.name === name && !each.isConstraint);
  return {
    installed: new Map([...[...exact].filter(isWanted), ...[...installed].filter(isMet)]),
    possible: new Map([...exact, ...[...possible].filter(isMet)]),
  };
}

function declaredIn(pyproject: Pyproject, hasExtra: (name: string) => boolean, hasGroup: (name: string) => boolean) {
  const chosen = (table: Record<string, string[]> = {}, has: (name: string) => boolean) =>
    Object.entries(table).flatMap(([name, each]) => (has(normaliseName(name)) ? each : []));
  const all = [
    ...(pyproject.project?.dependencies ?? []),
    ...chosen(pyproject.project?.['optional-dependencies'], hasExtra),
    ...chosen(pyproject['dependency-groups'], hasGroup),
  ];
  return parseRequirements(all.join('\n')).packages;
}

function isDefaultGroup(name: string, lockFile: string | undefined, { project, tool }: Pyproject): boolean {
  const ofUv = tool?.uv?.['default-groups'] ?? ['dev'];
  if (lockFile?.endsWith('uv.lock')) return ofUv === 'all' || ofUv.includes(name);
  if (lockFile?.endsWith('poetry.lock')) return !tool?.poetry?.group?.[name]?.optional;
  if (lockFile?.endsWith('pdm.lock')) return !project?.['optional-dependencies'][name];
  return name === 'default';
}

/** `folder` is the current one, from the lock's. uv takes the member that it lies in, or else the root. */
function memberChoice({ syncs }: Setup, folder: string) {
  const words = syncs.flat();
  const named = valuesOf(words, '--package').map(normaliseName);
  return (name: string, own: unknown) =>
    words.includes('--all-packages') || (named.length > 0 ? named.includes(name) : own === '.' || own === folder);
}

function environmentOf({ interpreter, python_build, platform }: Receipt): Record<string, string> {
  const { system = '', machine } = platform ?? {};
  const implementation = interpreter?.implementation ?? 'CPython';
  return {
    ...(Object.hasOwn(SYSTEMS, system) && { ...SYSTEMS[system], platform_system: system }),
    ...(machine && { platform_machine: machine }),
    ...(interpreter && {
      python_version: interpreter.version,
      python_full_version: python_build?.version ?? interpreter.version,
      platform_python_implementation: implementation,
      implementation_name: implementation.toLowerCase(),
    }),
  };
}

import { cpSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { badInput, incomplete, messageOf, type TwinrunError } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { findProgram, runProgram } from '../programs.ts';
import { shellLine } from '../text/quote.ts';

/** Git sets these for its hooks, where they would point every call at the hook's repository and index. */
const INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|IMPLICIT_WORK_TREE|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS)$/;

/** A file-system monitor, or the upkeep after a partial clone's fetch, would outlive the command. */
const SETTINGS = ['core.fsmonitor=', 'maintenance.auto=false', 'gc.auto=0', 'core.quotePath=false'];
/** So that an index of twinrun's own leaves no trace in the repository. */
const INDEX_SETTINGS = ['core.splitIndex=false', 'core.sparseCheckout=false', 'core.hooksPath=/dev/null'];

/** Where and how git is run. */
export interface Repository {
  root: string;
  /** For one that `root` does not lead to, such as that of a removed submodule. */
  gitDir?: string;
  /** A file to use in the place of the user's index. */
  index?: string;
  encoding?: 'latin1';
}

/** Git's output for `args`. An exit code outside `okCodes` is an error. */
export async function git(repository: Repository, args: string[], okCodes = [0], input?: string): Promise<string> {
  if (args[0] !== 'diff') return run(repository, args, okCodes, input);
  // `git diff` rewrites the index in spite of GIT_OPTIONAL_LOCKS, so it gets a copy.
  const own = resolve(repository.root, (await run(repository, ['rev-parse', '--git-path', 'index'], [0])).trimEnd());
  return withTempFolder((folder) => {
    const index = join(folder, 'index');
    if (existsSync(own)) inTemp(() => cpSync(own, index, { preserveTimestamps: true, dereference: true }));
    return run({ ...repository, index }, args, okCodes);
  });
}

/** The same for a command that lists paths. `args` must include `-z`. */
export async function gitPaths(repository: Repository, args: string[]): Promise<string[]> {
  return (await git(repository, args)).split('\0').slice(0, -1);
}

/** `core.autocrlf=input` counts as on. `--bool` fails on that value, and `--type=bool-or-str` needs git 2.30. */
export async function isSettingOn(repository: Repository, name: string, usually: boolean): Promise<boolean> {
  const read = (...args: string[]) => git(repository, ['config', `--default=${usually}`, '--get', ...args]);
  if ((await read('--bool', name, '!^[Ii][Nn][Pp][Uu][Tt]$')) === 'true\n') return true;
  return (await read(name)).toLowerCase() === 'input\n';
}

export async function withTempFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = inTemp(() => mkdtempSync(join(tmpdir(), 'twinrun-')));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function isGitInstalled(): boolean {
  return findProgram('git') !== undefined;
}

export function gitMissing(): TwinrunError {
  return badInput('git-missing', 'git is not installed.', 'Install git, or add it to PATH.');
}

/** In a submodule or a linked worktree `.git` is a file. Git passes over a `.git` folder that has no HEAD. */
export function isRepository(folder: string): boolean {
  const marker = join(folder, '.git');
  return existsSync(marker) && (statSync(marker).isFile() || existsSync(join(marker, 'HEAD')));
}

/** A submodule that was copied without its parent's `.git` keeps a pointer to nothing. */
export function isIntactRepository(folder: string): boolean {
  const pointer = /^gitdir: (.+)/.exec(readSmallFile(join(folder, '.git')) ?? '')?.[1];
  return existsSync(resolve(folder, pointer ?? '.git', 'HEAD'));
}

function inTemp<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    const message = `Cannot write to the temp folder ${tmpdir()}: ${messageOf(error)}.`;
    throw incomplete('temp-unwritable', message, 'Free some space there, or set TMPDIR to another folder.', error);
  }
}

async function run(repository: Repository, args: string[], okCodes: number[], input?: string): Promise<string> {
  const { root, gitDir, index, encoding } = repository;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
    ...(gitDir && { GIT_DIR: gitDir, GIT_WORK_TREE: root }),
    ...(index && { GIT_INDEX_FILE: index }),
  };
  const settings = [...SETTINGS, ...(index ? INDEX_SETTINGS : [])].flatMap((setting) => ['-c', setting]);
  const options = { cwd: root, env, maxBuffer: 400 * 1024 * 1024, encoding, input };
  const { exitCode, stdout, stderr, error } = await runProgram('git', [...settings, ...args], options);
  if (okCodes.includes(exitCode ?? -1)) return stdout;
  throw explain(error, stderr, root, args);
}

function explain(error: unknown, stderr: string, root: string, args: string[]): TwinrunError {
  if (!isGitInstalled()) return gitMissing();
  if (/dubious ownership|unsafe repository/.test(stderr)) {
    // Only the top folder of the repository can be trusted, and the project may lie below it.
    const top = /repository (?:at |\()'(.+)'/.exec(stderr)?.[1] ?? root;
    const trust = shellLine(['git', 'config', '--global', '--add', 'safe.directory', top]);
    const message = `git refuses the repository in ${top}, because another user owns it.`;
    return badInput('git-refused', message, `If you trust it, run: ${trust}`, error);
  }
  const cause = /^fatal: (.*)/m.exec(stderr)?.[1] ?? (stderr.trim() || messageOf(error)).split('\n')[0];
  if (/promisor remote|lazy fetching/.test(stderr)) {
    const message = `${root} is a partial clone, and git could not fetch what it lacks: ${cause}`;
    return incomplete('fetch-failed', message, 'Run this again where `git fetch` works, or use a full clone.', error);
  }
  const hint = `To see the whole message, run: ${shellLine(['git', '-C', root, ...args])}`;
  return badInput('git-failed', `git ${args[0]} failed in ${root}: ${cause}`, hint, error);
}

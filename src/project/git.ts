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

/** Git's output for `args`, run in the project root. An exit code outside `okCodes` is an error. */
export async function git({ root }: { root: string }, args: string[], okCodes = [0]): Promise<string> {
  if (args[0] !== 'diff') return run(root, args, okCodes);
  // `git diff` rewrites the index in spite of GIT_OPTIONAL_LOCKS, so it gets a copy.
  const index = resolve(root, (await run(root, ['rev-parse', '--git-path', 'index'], [0])).trimEnd());
  const folder = copyToTemp(index);
  try {
    return await run(root, args, okCodes, { GIT_INDEX_FILE: join(folder, 'index') });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The same for a command that lists paths. `args` must include `-z`. */
export async function gitPaths(project: { root: string }, args: string[]): Promise<string[]> {
  return (await git(project, args)).split('\0').slice(0, -1);
}

/** A file of a commit, in whatever encoding it has. Empty if there is none. */
export async function bytesAt({ root }: { root: string }, commit: string, path: string): Promise<Buffer> {
  return Buffer.from(await run(root, ['cat-file', 'blob', `${commit}:${path}`], [0, 128], {}, 'latin1'), 'latin1');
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

function copyToTemp(index: string): string {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'twinrun-'));
    if (existsSync(index)) cpSync(index, join(folder, 'index'), { preserveTimestamps: true, dereference: true });
    return folder;
  } catch (error) {
    if (folder) rmSync(folder, { recursive: true, force: true });
    const message = `Cannot copy git's index to the temp folder ${tmpdir()}: ${messageOf(error)}.`;
    throw incomplete('temp-unwritable', message, 'Free some space there, or set TMPDIR to another folder.', error);
  }
}

async function run(
  root: string,
  args: string[],
  okCodes: number[],
  variables = {},
  encoding?: 'latin1',
): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  // A file-system monitor is a daemon that would outlive the command.
  const argv = ['-c', 'core.fsmonitor=', '-c', 'core.quotePath=false', ...args];
  const options = { cwd: root, env: { ...env, ...variables }, maxBuffer: 400 * 1024 * 1024, encoding };
  const { exitCode, stdout, stderr, error } = await runProgram('git', argv, options);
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
  const hint = `To see the whole message, run: ${shellLine(['git', '-C', root, ...args])}`;
  return badInput('git-failed', `git ${args[0]} failed in ${root}: ${cause}`, hint, error);
}

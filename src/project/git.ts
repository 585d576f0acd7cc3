import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { badInput, type TwinrunError } from '../error.ts';
import { shellLine } from '../text/quote.ts';
import { readSmallFile } from './small-file.ts';

/** Git sets these for its hooks, where they would point every call at the hook's repository and index. */
const INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|IMPLICIT_WORK_TREE|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS)$/;

/** Git's output for `args`, run in the project root. An exit code outside `okCodes` is an error. */
export async function git({ root }: { root: string }, args: string[], okCodes = [0]): Promise<string> {
  if (args[0] !== 'diff') return run(root, args, okCodes);
  // `git diff` rewrites the index in spite of GIT_OPTIONAL_LOCKS, so it gets a copy.
  const index = resolve(root, (await run(root, ['rev-parse', '--git-path', 'index'], [0])).trimEnd());
  const folder = mkdtempSync(join(tmpdir(), 'twinrun-'));
  const copy = join(folder, 'index');
  try {
    if (existsSync(index)) cpSync(index, copy, { preserveTimestamps: true, dereference: true });
    return await run(root, args, okCodes, { GIT_INDEX_FILE: copy });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function isGitInstalled(): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => folder && existsSync(join(folder, 'git')));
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

function run(root: string, args: string[], okCodes: number[], variables = {}): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  // A file-system monitor is a daemon that would outlive the command.
  const argv = ['-c', 'core.fsmonitor=', '-c', 'core.quotePath=false', ...args];
  return new Promise((succeed, fail) => {
    execFile(
      'git',
      argv,
      { cwd: root, env: { ...env, ...variables }, maxBuffer: 400 * 1024 * 1024 },
      (error, stdout, stderr) => {
        if (!error || okCodes.some((code) => code === error.code)) succeed(stdout);
        else fail(explain(error, stderr, root, args));
      },
    ).stdin?.end();
  });
}

function explain(error: Error, stderr: string, root: string, args: string[]): TwinrunError {
  if (!isGitInstalled()) return gitMissing();
  if (/dubious ownership|unsafe repository/.test(stderr)) {
    const trust = shellLine(['git', 'config', '--global', '--add', 'safe.directory', root]);
    const message = `git refuses the repository in ${root}, because another user owns it.`;
    return badInput('git-refused', message, `If you trust it, run: ${trust}`, error);
  }
  const cause = /^fatal: (.*)/m.exec(stderr)?.[1] ?? (stderr.trim() || error.message).split('\n')[0];
  const hint = `To see the whole message, run: ${shellLine(['git', '-C', root, ...args])}`;
  return badInput('git-failed', `git ${args[0]} failed in ${root}: ${cause}`, hint, error);
}

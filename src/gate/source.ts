import { fstatSync, lstatSync, realpathSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { type Entry, git, isCacheOrEnvironment, type Project, readSmallFile, type Tree } from '../project/index.ts';
import { sha256 } from './stamp.ts';

/** Short hashes by path. */
export type Hashes = Map<string, string>;

const CODE = /(?:^|\/)(?!\.[#_])[^/]*\.(?:py[ixw]?|pxd|pth|toml|ini|cfg|sh|c|cc|cpp|h|rs)$/;

/** Code and settings, as against the data that tests commonly write. */
export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** The tree without what editors and tools leave about. */
export function sourceEntries({ entries }: Tree): Entry[] {
  return entries.filter(({ path }) => isCode(path) || !isCacheOrEnvironment(path));
}

export function digestOf(entries: Entry[]): string {
  return sha256(entries.map((entry) => `${identityOf(entry)} ${entry.path}\0`).join(''));
}

/** Enough to tell which file changed. Whether any did is for the digest to say. */
export function shortHash({ kind, mode, hash }: Entry): string {
  return hash.slice(0, 12) + (kind === 'link' ? '@' : mode & 0o100 ? 'x' : '');
}

export function hashesOf(entries: Entry[]): Hashes {
  return new Map(entries.map((entry) => [entry.path, shortHash(entry)]));
}

/** Undefined outside git. */
export async function trackedFiles(project: Project): Promise<Set<string> | undefined> {
  return project.git ? new Set(await gitPaths(project, ['ls-files', '-z', '--recurse-submodules'])) : undefined;
}

/** The paths, untracked ones included, that are not as in `commit`. Undefined if git cannot tell. */
export async function differingFrom(project: Project, commit: string): Promise<string[] | undefined> {
  if (!project.git) return undefined;
  const lists = await Promise.all([
    gitPaths(project, ['diff', '--name-only', '-z', '--no-renames', '--no-ext-diff', commit, '--']),
    gitPaths(project, ['ls-files', '-z', '--others', '--exclude-standard']),
  ]).catch(() => undefined);
  return lists && [...new Set(lists.flat())].sort();
}

export function isReceipt(file: string): boolean {
  const text = readSmallFile(file) ?? '';
  return /^\s*\{/.test(text) && /"wrapper":\s*"twinrun"/.test(text) && /"stamp":\s*"sha256:/.test(text);
}

/** Tells a file that this process prints to, as in `twinrun run > log.txt`. */
export function ownOutputTest(): (stats: Stats | undefined) => boolean {
  const streams = [1, 2].map((descriptor) => fstatSync(descriptor)).filter((stats) => stats.isFile());
  return (stats) => streams.some(({ dev, ino }) => stats?.dev === dev && stats.ino === ino);
}

export function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file);
  } catch {
    return undefined;
  }
}

/** `file` from `root` once links are followed, as far as it exists. Undefined if it lies outside. */
export function within(root: string, file: string): string | undefined {
  const path = relative(root, real(file));
  return path === '..' || path.startsWith('../') ? undefined : path;
}

export function real(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    const parent = join(file, '..');
    return parent === file ? file : join(real(parent), relative(parent, file));
  }
}

function identityOf({ kind, mode, hash }: Entry): string {
  return `${kind} ${mode & 0o100 ? 'x' : '-'} ${hash}`;
}

async function gitPaths(project: Project, args: string[]): Promise<string[]> {
  return (await git(project, args)).split('\0').slice(0, -1);
}

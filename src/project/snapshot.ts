import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../error.ts';
import { sha256 } from '../text/sha256.ts';
import { isCacheOrEnvironment, isCode } from './names.ts';
import { signatureOf } from './stat-cache.ts';
import type { Entry, Tree } from './tree.ts';

/** The content of the project at one moment, as a short hash by path. Times are no part of it. */
export type Snapshot = Map<string, string>;

export interface Change {
  path: string;
  how: 'added' | 'changed' | 'removed';
}

/** The tree without what editors and tools leave about. */
export function sourceEntries({ entries }: Pick<Tree, 'entries'>): Entry[] {
  return entries.filter(({ path }) => isCode(path) || !isCacheOrEnvironment(path));
}

export function snapshotOf(entries: Entry[]): Snapshot {
  return new Map(entries.map((entry) => [entry.path, shortHash(entry)]));
}

/** Test records store this form. */
export function shortHash({ kind, mode, hash }: Entry): string {
  return hash.slice(0, 12) + (kind === 'link' ? '@' : mode & 0o100 ? 'x' : '');
}

/** Sorted by path. A file that was written again with the same bytes has not changed. */
export function diffSnapshots(before: Snapshot, after: Snapshot): Change[] {
  const changes: Change[] = [];
  for (const [path, hash] of after)
    if (before.get(path) !== hash) changes.push({ path, how: before.has(path) ? 'changed' : 'added' });
  for (const path of before.keys()) if (!after.has(path)) changes.push({ path, how: 'removed' });
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Tells the files that a result depends on, whoever wrote them: code, and all that git tracks. */
export function codeOrTrackedTest({ entries }: Pick<Tree, 'entries'>): (path: string) => boolean {
  const tracked = new Set(entries.flatMap((entry) => (entry.tracked ? entry.path : [])));
  return (path) => isCode(path) || tracked.has(path);
}

/** The diff for one file, for a caller that cannot wait for a whole new tree. */
export function isEdited(root: string, { path, hash, signature }: Entry): boolean {
  const file = join(root, path);
  const isIntact = () =>
    (signature && signature === signatureOf(lstatSync(file), Date.now())) || sha256(readFileSync(file)) === hash;
  return !orNothing(isIntact);
}

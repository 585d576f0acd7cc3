import { readSmallFile } from '../../files.ts';
import {
  digestOf,
  type Entry,
  git,
  isCacheOrEnvironment,
  isCode,
  type Project,
  type Tree,
} from '../../project/index.ts';
import { differingFrom } from './git-view.ts';
import { ANY_CONTENT, type Source } from './schema.ts';
import type { WatchedSource } from './watch.ts';

/** Short hashes by path. */
export type Hashes = Map<string, string>;

const MOST_HASHES = 300;
const MOST_CREATED = 300;
const MOST_CHANGED = 100;

/** The `source` of a receipt, of a bounded size. Of a large tree it lists what differs from the commit. */
export async function describeSource(
  project: Project,
  exclude: string[],
  { entries, changed, created, omitted, unwatched, links }: WatchedSource,
): Promise<Source> {
  const all = hashesOf(entries);
  const commit = project.git ? (await git(project, ['rev-parse', '-q', '--verify', 'HEAD'], [0, 1])).trim() : '';
  const partial = all.size > MOST_HASHES;
  const differing = partial && commit ? await differingFrom(project, commit) : undefined;
  const paths = partial ? differing?.filter((path) => !created.has(path)) : [...all.keys()];
  return {
    digest: sourceDigest(entries),
    files: all.size,
    changed: changed.slice(0, MOST_CHANGED),
    unwatched,
    exclude,
    omitted,
    links,
    created: Object.fromEntries(
      [...(created.size > MOST_CREATED ? byFolder(created, all) : created)].slice(0, MOST_CREATED),
    ),
    commit: commit || null,
    partial,
    hashes:
      paths && paths.length <= MOST_HASHES
        ? Object.fromEntries(paths.map((path) => [path, all.get(path) ?? null]))
        : null,
  };
}

/** Tells the files that, by a receipt, tests write anew. Code is never among them. */
export function createdData({ created }: Source): (path: string) => boolean {
  const keys = new Set(Object.keys(created).flatMap((key) => (created[key] === ANY_CONTENT ? key.normalize() : [])));
  return (path) =>
    keys.size > 0 && !isCode(path) && [path, ...foldersOf(path)].some((key) => keys.has(key.normalize()));
}

/** The tree without what editors and tools leave about. */
export function sourceEntries({ entries }: Tree): Entry[] {
  return entries.filter(({ path }) => isCode(path) || !isCacheOrEnvironment(path));
}

/** Normalising names may have changed their order. */
export function sourceDigest(entries: Entry[]): string {
  return digestOf(entries.toSorted((a, b) => (a.path < b.path ? -1 : 1)));
}

/** Enough to tell which file changed. Whether any did is for the digest to say. */
export function shortHash({ kind, mode, hash }: Entry): string {
  return hash.slice(0, 12) + (kind === 'link' ? '@' : mode & 0o100 ? 'x' : '');
}

export function hashesOf(entries: Entry[]): Hashes {
  return new Map(entries.map((entry) => [entry.path, shortHash(entry)]));
}

export function isReceipt(file: string): boolean {
  const text = isCode(file) ? '' : (readSmallFile(file) ?? '');
  return /^\s*\{/.test(text) && /"wrapper":\s*"twinrun"/.test(text) && /"stamp":\s*"sha256:/.test(text);
}

/** A folder with no source in it stands for all the data below it. */
function byFolder(created: Hashes, source: Hashes): Hashes {
  const used = new Set([...source.keys()].flatMap(foldersOf));
  return new Map(
    [...created].map(([path, hash]) => {
      const folder = isCode(path) ? undefined : foldersOf(path).find((folder) => !used.has(folder));
      return folder ? [folder, ANY_CONTENT] : [path, hash];
    }),
  );
}

/** Each folder above a path, outermost first, as `a/` and `a/b/`. */
function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

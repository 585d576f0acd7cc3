import { git, type Project } from '../project/index.ts';
import { ANY_CONTENT, type Source } from './schema.ts';
import { differingFrom, digestOf, type Hashes, hashesOf, isCode } from './source.ts';
import { keepManifest } from './store.ts';
import type { Watched } from './watch.ts';

const MOST_HASHES = 300;
const MOST_CREATED = 300;
const MOST_CHANGED = 100;

/** The `source` of a receipt, of a bounded size. A tree too large to list there is listed under .twinrun. */
export async function describeSource(
  project: Project,
  exclude: string[],
  { entries, changed, created, omitted, unwatched }: Watched,
): Promise<{ source: Source; manifest?: string }> {
  const digest = digestOf(entries);
  const all = hashesOf(entries);
  const commit = project.git ? (await git(project, ['rev-parse', '-q', '--verify', 'HEAD'], [0, 1])).trim() : '';
  const partial = all.size > MOST_HASHES;
  const differing = partial && commit ? await differingFrom(project, commit) : undefined;
  const paths = partial ? differing?.filter((path) => !created.has(path)) : [...all.keys()];
  const source = {
    digest,
    files: all.size,
    changed: changed.slice(0, MOST_CHANGED),
    unwatched,
    exclude,
    omitted,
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
  return { source, manifest: partial ? keepManifest(project, digest, all) : undefined };
}

/** Each folder above a path, outermost first, as `a/` and `a/b/`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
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

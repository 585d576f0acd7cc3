import { join } from 'node:path';
import { ownOutputTest, realPathInside, statsOf } from '../../files.ts';
import { type Entry, type Project, readTree, type Tree } from '../../project/index.ts';
import { asInGit, differingFrom, readGitView } from './git-view.ts';
import { codeBehind, linksOut } from './links.ts';
import { clip } from './outcomes.ts';
import { changedDuringRun, stale } from './rejection.ts';
import type { Source } from './schema.ts';
import { createdData, type Hashes, hashesOf, isReceipt, shortHash, sourceDigest, sourceEntries } from './source.ts';
import { readLedger } from './store.ts';

interface Change {
  path: string;
  how: 'changed' | 'added' | 'removed' | 'behind the link';
}

/** This checkout against a receipt's source: the `files` that make it stale, and the `links` that lead out of it. */
export async function compareSource(project: Project, source: Source, own: string[]) {
  if (source.changed.length > 0) return { files: source.changed, fault: changedDuringRun(source.changed), links: [] };
  const { root } = project;
  const omit = source.omitted.map((path) => join(root, path));
  const tree = await readTree(project, { include: [], exclude: source.exclude, omit });
  const links = linksOut(root, sourceEntries(tree));
  const behindLinks = links.flatMap((path): Change[] => {
    const was = source.links?.[path.normalize()];
    return was && (codeBehind(root, path) ?? was) !== was ? [{ path, how: 'behind the link' }] : [];
  });
  const inTree = await changesIn(tree, project, source, own);
  if (!inTree && behindLinks.length === 0) return { files: [], links };
  const changes = [...(inTree ?? []), ...behindLinks];
  const names = changes.map(({ path, how }) => clip(path) + (how === 'changed' ? '' : ` (${how})`));
  const base = source.commit ? `; the run began from commit ${source.commit.slice(0, 12)}` : '';
  const unnamed = names.length > 0 ? '' : `, in files that cannot be named here${base}`;
  const fault = stale(`The source has changed since the run${unnamed}`, names);
  return { files: changes.slice(0, 1000).map(({ path }) => clip(path)), fault, links };
}

/** Undefined if nothing changed. The digest alone decides: the receipt's lists only find files to name or leave out. */
async function changesIn(tree: Tree, project: Project, source: Source, own: string[]): Promise<Change[] | undefined> {
  const isData = createdData(source);
  const isOutput = ({ path, hash }: Entry) => isData(path) || source.created[path]?.startsWith(hash.slice(0, 12));
  // The bytes on disk are what git stores on most checkouts, and what older receipts recorded on all.
  const onDisk = sourceEntries(tree).filter((entry) => !isOutput(entry));
  if (sourceDigest(onDisk) === source.digest) return undefined;

  const view = await readGitView(project);
  const inGit = (entries: Entry[]) => entries.map((entry) => asInGit(entry, tree, view));
  const changes = await nameChanges(project, source, hashesOf(inGit(onDisk)));
  const suspects = changes && new Set(changes.map(({ path }) => path));
  const left = new Map(readLedger(project).created);
  const outputs = own.map((file) => realPathInside(project.root, file));
  const isOwnOutput = ownOutputTest();
  const isLaterOutput = (entry: Entry) => {
    const file = join(project.root, entry.path);
    if (suspects && !suspects.has(entry.path.normalize())) return false;
    if (outputs.includes(entry.path) || left.get(entry.path) === shortHash(entry)) return true;
    return isOwnOutput(statsOf(file)) || isReceipt(file);
  };
  const rest = onDisk.filter((entry) => !isLaterOutput(entry));
  const readings = [inGit(rest), rest];
  if (readings.some((entries) => sourceDigest(entries) === source.digest)) return undefined;
  // A receipt does not say which of the two it recorded. The other would name files that did not change.
  const named = await Promise.all(readings.map((entries) => nameChanges(project, source, hashesOf(entries))));
  return named.map((each) => each ?? []).sort((a, b) => a.length - b.length)[0];
}

/** Undefined where the receipt and git together do not tell what the files were. */
async function nameChanges(project: Project, { hashes, partial, commit }: Source, now: Hashes) {
  const sinceCommit = hashes && partial && commit ? await differingFrom(project, commit) : undefined;
  if (!hashes || (partial && !sinceCommit)) return undefined;
  // Under `partial`, a file that is not listed was as in the commit.
  const then = new Map<string, string | null>(partial ? now : []);
  for (const path of sinceCommit ?? [])
    if (now.has(path) || !statsOf(join(project.root, path))) then.set(path, 'other');
  for (const [path, hash] of Object.entries(hashes)) then.set(path, hash);
  return [...new Set([...then.keys(), ...now.keys()])].sort().flatMap((path): Change[] => {
    const [was, is] = [then.get(path) ?? undefined, now.get(path)];
    return was === is ? [] : [{ path, how: !was ? 'added' : is ? 'changed' : 'removed' }];
  });
}

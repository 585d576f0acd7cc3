import { join } from 'node:path';
import { type Entry, type Project, readTree } from '../project/index.ts';
import { foldersOf } from './describe.ts';
import { ANY_CONTENT, type Source } from './schema.ts';
import {
  differingFrom,
  digestOf,
  type Hashes,
  hashesOf,
  isCode,
  isReceipt,
  ownOutputTest,
  shortHash,
  sourceEntries,
  statsOf,
  within,
} from './source.ts';
import { readLedger, readManifest } from './store.ts';

export interface Change {
  path: string;
  how: 'changed' | 'added' | 'removed';
}

/** Beyond this many, a file is looked into only if its name suggests a receipt. */
const MOST_OPENED = 200;

/**
 * How this checkout differs from a receipt's source: undefined if it does not, and empty if that cannot be told.
 * The digest alone decides. The lists in the receipt only find the files to name, or to leave out.
 */
export async function changesSince(project: Project, source: Source, own: string[]): Promise<Change[] | undefined> {
  const { root } = project;
  const omit = source.omitted.map((path) => join(root, path));
  const tree = await readTree(project, { include: [], exclude: source.exclude, omit });
  const createdHere = new Map(readLedger(project).created);
  const isData = createdData(source);
  const entries = sourceEntries(tree).filter(
    (entry) => !isData(entry.path) && source.created[entry.path] !== shortHash(entry),
  );
  if (digestOf(entries) === source.digest) return undefined;

  const changes = await nameChanges(project, source, hashesOf(entries));
  const suspects = changes && new Set(changes.map(({ path }) => path));
  const outputs = new Set(own.map((file) => within(root, file)));
  const isOwnOutput = ownOutputTest();
  const isNoSource = (entry: Entry) => {
    const file = join(root, entry.path);
    if (outputs.has(entry.path) || createdHere.get(entry.path) === shortHash(entry)) return true;
    const mayBeReceipt = (suspects && suspects.size <= MOST_OPENED) || /receipt/i.test(entry.path);
    return isOwnOutput(statsOf(file)) || (mayBeReceipt && isReceipt(file));
  };
  const extra = new Set(
    entries.filter((entry) => (suspects?.has(entry.path) ?? true) && isNoSource(entry)).map(({ path }) => path),
  );
  if (digestOf(entries.filter(({ path }) => !extra.has(path))) === source.digest) return undefined;
  const named = changes?.filter(({ path }) => !extra.has(path)) ?? [];
  return named.length > 0 ? named : (changes ?? []);
}

/** Tells the files that, by a receipt, tests write anew. Code is never among them. */
export function createdData({ created }: Source): (path: string) => boolean {
  const byFolder = Object.keys(created).some((path) => path.endsWith('/'));
  return (path) =>
    !isCode(path) && [path, ...(byFolder ? foldersOf(path) : [])].some((key) => created[key] === ANY_CONTENT);
}

async function nameChanges(project: Project, source: Source, now: Hashes): Promise<Change[] | undefined> {
  const listed = source.hashes && new Map(Object.entries(source.hashes));
  const whole = source.partial ? readManifest(project, source.digest) : listed;
  if (whole) return compared(whole, now);
  const differing = listed && source.commit ? await differingFrom(project, source.commit) : undefined;
  if (!listed || !differing) return undefined;
  const sinceCommit = differing.flatMap((path): Change[] => {
    if (listed.has(path)) return [];
    if (now.has(path)) return [{ path, how: 'changed' }];
    return statsOf(join(project.root, path)) ? [] : [{ path, how: 'removed' }];
  });
  return [...compared(listed, new Map([...now].filter(([path]) => listed.has(path)))), ...sinceCommit];
}

function compared(then: Map<string, string | null>, now: Hashes): Change[] {
  return [...new Set([...then.keys(), ...now.keys()])].sort().flatMap((path): Change[] => {
    const [was, is] = [then.get(path) ?? undefined, now.get(path)];
    return was === is ? [] : [{ path, how: !was ? 'added' : is ? 'changed' : 'removed' }];
  });
}

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { orNothing } from '../../error.ts';
import { statsOf } from '../../files.ts';
import { type Entry, FolderWatch, isEdited } from '../../project/index.ts';
import { sha256 } from '../../text/sha256.ts';

/** The steps of one write, and the report of it, come closer together than this. */
const WRITE_MS = 100;

/**
 * A file that is edited and put back during a run may have been imported in between, and the snapshots before and after
 * are the same. So each is read whenever it is written. Gives the function that ends this, and names those that held
 * other bytes, or were written with no report of it. A brief edit can slip between two reads, so unless the same bytes
 * were also tested in a copy, it names every file that was written at all.
 */
export function watchUndoneEdits(root: string, entries: Entry[]): (ranInCopy: boolean) => Promise<string[]> {
  const files = new Map(entries.map((entry) => [join(root, entry.path), entry]));
  const read = (file: string) => orNothing(() => readFileSync(file)) ?? Buffer.alloc(0);
  /** By file: its ctime at the last look, and the timer for a second look. */
  const looks = new Map<string, { ctime?: number; timer?: NodeJS.Timeout }>();
  const glimpses: { file: string; size: number; hash: string }[] = [];
  const edited = new Set<string>();

  function look(file: string): void {
    const entry = files.get(file);
    if (!entry) return;
    clearTimeout(looks.get(file)?.timer);
    const ctime = statsOf(file)?.ctimeMs;
    looks.set(file, { ctime });
    if (!isEdited(root, entry)) return;
    // While the same bytes are being written again, a file is missing or holds the start of them, but not for long.
    const bytes = read(file);
    glimpses.push({ file, size: bytes.length, hash: sha256(bytes) });
    looks.set(file, { ctime, timer: setTimeout(() => isEdited(root, entry) && edited.add(file), WRITE_MS).unref() });
  }

  const folders = new FolderWatch(look);
  folders.cover(new Set([...files.keys()].map(dirname)));
  for (const file of files.keys()) look(file);
  const firstLooks = new Map(looks);

  return async (ranInCopy) => {
    const known = ranInCopy ? looks : firstLooks;
    const isWrittenSince = (file: string) => statsOf(file)?.ctimeMs !== known.get(file)?.ctime;
    const late = [...files.keys()].filter(isWrittenSince);
    if (late.length > 0) await sleep(WRITE_MS);
    folders.close();
    for (const file of late.filter(isWrittenSince)) edited.add(file);
    for (const { file, size, hash } of glimpses)
      if (!edited.has(file) && sha256(read(file).subarray(0, size)) !== hash) edited.add(file);
    return [...edited].flatMap((file) => files.get(file)?.path ?? []);
  };
}

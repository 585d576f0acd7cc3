import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orNothing } from '../../error.ts';
import { type Entry, FolderWatch, isCode } from '../../project/index.ts';
import { sha256 } from '../../text/sha256.ts';

/**
 * Code that is edited and put back during a run may have been imported in between, and the snapshots before and after
 * are the same. So each code file is read whenever it is written. Gives the function that ends this, and names those
 * that held other bytes.
 */
export function watchUndoneEdits(root: string, entries: Entry[]): () => string[] {
  const code = entries.filter(({ kind, path }) => kind === 'file' && isCode(path));
  /** For each file, the size of every content that it was seen with, by hash. */
  const files = new Map(code.map(({ path }) => [join(root, path), { path, sizes: new Map<string, number>() }]));
  const read = (file: string) => orNothing(() => readFileSync(file));
  const folders = new FolderWatch((file) => {
    const bytes = files.has(file) && read(file);
    if (bytes) files.get(file)?.sizes.set(sha256(bytes), bytes.length);
  });
  folders.cover(new Set([...files.keys()].map(dirname)));
  return () => {
    folders.close();
    return [...files].flatMap(([file, { path, sizes }]) => {
      const bytes = sizes.size > 0 && read(file);
      // While the same bytes are being written again, a file holds the start of them.
      return bytes && [...sizes].some(([hash, size]) => sha256(bytes.subarray(0, size)) !== hash) ? path : [];
    });
  };
}

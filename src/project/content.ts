import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { closeSync, constants, openSync, readlinkSync, readSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { TwinrunError } from '../error.ts';
import { pathInside, withRealFolder } from '../files.ts';
import { notUtf8, sourceChanged } from './faults.ts';
import type { Pace } from './pace.ts';
import { holdsPrivateKey } from './secret-files.ts';
import type { Hashed } from './stat-cache.ts';

const CHUNK_BYTES = 1024 * 1024;

export interface HashedFile extends Hashed {
  size: number;
  chunks: Buffer[];
}

/** Hashes a file that had `size` bytes a moment ago. Its chunks are returned only when `keep` is set. */
export async function hashFile(file: string, size: number, keep: boolean, pace: Pace): Promise<HashedFile> {
  const hash = createHash('sha256');
  const reading = { size: 0, holdsKey: false, chunks: [] as Buffer[] };
  for (const chunk of chunksOf(file, size)) {
    if (reading.size === 0) reading.holdsKey = holdsPrivateKey(chunk);
    hash.update(chunk);
    reading.size += chunk.length;
    if (keep) reading.chunks.push(chunk);
    if (pace.isDue) await pace.pause();
  }
  return { ...reading, hash: hash.digest('hex') };
}

/** A file's bytes, of which the last chunk is given only once the whole has proved to be what was hashed. */
export function* verifiedChunks(root: string, entry: { path: string; size: number; hash: string }): Iterable<Buffer> {
  const file = join(root, entry.path);
  const hash = createHash('sha256');
  let held: Buffer | undefined;
  try {
    // Early chunks leave unverified, so they must not come from behind a folder that has become a link.
    if (entry.size > CHUNK_BYTES && realpathSync(dirname(file)) !== dirname(file)) throw sourceChanged(entry.path);
    // One more byte is asked for, to notice a file that grew.
    let size = 0;
    for (const chunk of chunksOf(file, entry.size + 1)) {
      size += chunk.length;
      if (size > entry.size) throw sourceChanged(entry.path);
      if (held) yield held;
      hash.update(chunk);
      held = chunk;
    }
  } catch (error) {
    throw error instanceof TwinrunError ? error : sourceChanged(entry.path, error);
  }
  if (hash.digest('hex') !== entry.hash) throw sourceChanged(entry.path);
  if (held) yield held;
}

/** A link's target. An absolute one inside the project becomes relative, or a copy would lead back to the original. */
export function linkTarget(root: string, path: string): string {
  const link = join(root, path);
  const bytes = readlinkSync(link, 'buffer');
  if (!isUtf8(bytes)) throw notUtf8(`The target of the link ${JSON.stringify(path)}`, path);
  const target = bytes.toString();
  if (!isAbsolute(target)) return target;
  const inside = [target, withRealFolder(target)].find((spelling) => pathInside(root, spelling) !== undefined);
  return inside ? relative(dirname(link), inside) || '.' : target;
}

/** At most `limit` bytes. The flags keep a file that has just become a link or a fifo from being followed or blocking. */
export function* chunksOf(file: string, limit: number): Iterable<Buffer> {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    for (let left = limit; left > 0; ) {
      const buffer = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(descriptor, buffer, 0, buffer.length, null);
      if (length === 0) return;
      left -= length;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

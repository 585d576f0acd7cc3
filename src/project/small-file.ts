import { readFileSync, statSync } from 'node:fs';
import { decodeText } from '../text/decode.ts';

/** The text of a regular file, or nothing when it is missing, unreadable or larger than `maxBytes`. */
export function readSmallFile(path: string, maxBytes = 4 * 1024 * 1024): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= maxBytes ? decodeText(readFileSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

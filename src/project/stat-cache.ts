import { readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { replaceFile, STATE_FOLDER, stateFolder } from './state.ts';

export interface Fingerprint {
  hash: string;
  holdsKey: boolean;
}

/** Change the name when a record, or what counts as a key, changes its meaning. */
const FILE = 'hashes-1';
const RECORD = /^[0-9a-f]{64}[k-]$/;
const RECORD_LENGTH = 65;

/**
 * What must be unchanged for a file's hash to hold. Tools can restore an mtime but not a ctime. A file has no
 * stamp while it is so new that another write could get the same times: within a tick of its file system's clock.
 */
export function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats, now: number): string | undefined {
  const tick = ctimeMs % 1000 === 0 ? 3000 : 250;
  if (Math.max(mtimeMs, ctimeMs) > now - tick) return undefined;
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

/** Hashes from the last run. Losing it costs only time, so no fault in it is an error. */
export class StatCache {
  readonly #root: string;
  readonly #old = new Map<string, string>();
  readonly #current: string[] = [];
  #grew = false;

  constructor(root: string) {
    this.#root = root;
    try {
      for (const record of readFileSync(join(root, STATE_FOLDER, FILE), 'utf8').split('\0')) {
        if (record) this.#old.set(record.slice(RECORD_LENGTH), record);
      }
    } catch {
      // Every file is hashed instead.
    }
  }

  get(path: string, stamp: string | undefined): Fingerprint | undefined {
    const record = stamp && this.#old.get(`${stamp} ${path}`);
    if (!record || !RECORD.test(record.slice(0, RECORD_LENGTH))) return undefined;
    this.#current.push(record);
    return { hash: record.slice(0, 64), holdsKey: record[64] === 'k' };
  }

  set(path: string, stamp: string | undefined, { hash, holdsKey }: Fingerprint): void {
    if (!stamp) return;
    this.#current.push(`${hash}${holdsKey ? 'k' : '-'}${stamp} ${path}`);
    this.#grew = true;
  }

  save(): void {
    if (!this.#grew && this.#current.length === this.#old.size) return;
    try {
      replaceFile(join(stateFolder({ root: this.#root }), FILE), this.#current.join('\0'));
    } catch {
      // A read-only checkout can still be read.
    }
  }
}

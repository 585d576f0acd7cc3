import { readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../error.ts';
import { replaceFile, STATE_FOLDER, STATE_NAMES, stateFolder } from './state.ts';

export interface Hashed {
  hash: string;
  holdsKey: boolean;
}

const HASH_LENGTH = 64;
const RECORD = /^[0-9a-f]{64}[k-]$/;

/**
 * What must be unchanged for a file's hash to hold. Tools can restore an mtime but not a ctime. A file has no
 * signature while it is so new that another write could get the same times: within a tick of its file system's clock.
 */
export function signatureOf({ size, mtimeMs, ctimeMs, ino }: Stats, now: number): string | undefined {
  const tick = ctimeMs % 1000 === 0 ? 3000 : 250;
  if (Math.max(mtimeMs, ctimeMs) > now - tick) return undefined;
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

/**
 * Hashes from the last run. Losing it costs only time, so no fault in it is an error. Paths are stored and asked
 * for in sorted order, which makes a look-up one step along a list.
 */
export class StatCache {
  readonly #root: string;
  /** Three items a file: its path, its signature, and its hash with a `k` after it if it holds a key. */
  readonly #old: string[];
  readonly #current: string[] = [];
  #cursor = 0;
  #grew = false;

  constructor(root: string) {
    this.#root = root;
    this.#old = orNothing(() => readFileSync(join(root, STATE_FOLDER, STATE_NAMES.hashes), 'utf8').split('\0')) ?? [];
  }

  get(path: string, signature: string | undefined): Hashed | undefined {
    const old = this.#old;
    while ((old[this.#cursor] ?? path) < path) this.#cursor += 3;
    if (!signature || old[this.#cursor] !== path || old[this.#cursor + 1] !== signature) return undefined;
    const record = old[this.#cursor + 2] ?? '';
    if (!RECORD.test(record)) return undefined;
    this.#current.push(path, signature, record);
    return { hash: record.slice(0, HASH_LENGTH), holdsKey: record.endsWith('k') };
  }

  set(path: string, signature: string | undefined, { hash, holdsKey }: Hashed): void {
    if (!signature) return;
    this.#current.push(path, signature, `${hash}${holdsKey ? 'k' : '-'}`);
    this.#grew = true;
  }

  save(): void {
    if (!this.#grew && this.#current.length / 3 === Math.floor(this.#old.length / 3)) return;
    // A read-only checkout can still be read.
    orNothing(() => replaceFile(join(stateFolder({ root: this.#root }), STATE_NAMES.hashes), this.#current.join('\0')));
  }
}

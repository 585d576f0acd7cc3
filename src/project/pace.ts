import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 8;

/** Synchronous file calls are several times faster than promised ones, but must let a handshake through. */
export class Pace {
  #since = performance.now();

  get isDue(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.#since = performance.now();
  }
}

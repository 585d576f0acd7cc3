import type { Experiment } from '../../experiment/index.ts';
import type { Receipt } from '../../receipt/index.ts';
import { observe, type Reading, type Target } from './target.ts';

/**
 * How many seeds are tried for each outcome. A test on the order of a set fails with most seeds, and with four
 * elements passes with one in 24: 120 tries miss that once in 165 times. Runs of a whole suite are too dear for as many.
 */
export const SEEDS_TRIED = { bad: 24, good: 120, suite: 6 };

export function isRandom(receipt: Receipt): boolean {
  return receipt.hashseed?.effective === null;
}

/** On a side whose seed is fixed there is nothing to try, and any number stands for its own. */
export async function seedThatGives(
  target: Target,
  wanted: Reading,
  seeds: number,
  experimentFor: (seed: number) => Experiment,
  receipt: Receipt,
): Promise<number | undefined> {
  for (let seed = 1; seed <= (isRandom(receipt) ? seeds : 1); seed += 1) {
    if ((await observe(target, experimentFor(seed))).reading === wanted) return seed;
  }
  return undefined;
}

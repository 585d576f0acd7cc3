import type { Rate } from '../../result/index.ts';

/** The chances, tried together, that a pair which differs has its failure on the side that is worse. With their weights. */
const BETS: [chance: number, weight: number][] = [
  [0.99, 0.6],
  [0.9, 0.25],
  [0.75, 0.15],
];

/** Clopper and Pearson's exact interval for the chance of failing. */
export function interval({ failed, runs }: Rate, confidence = 0.95): [low: number, high: number] {
  const tail = (1 - confidence) / 2;
  return [
    failed === 0 ? 0 : solve((chance) => atMost(failed - 1, runs, chance) < 1 - tail),
    failed === runs ? 1 : solve((chance) => atMost(failed, runs, chance) < tail),
  ];
}

/**
 * The evidence of a sign test, from the pairs in which only one run failed. If the order within each pair is random and
 * the two arms are alike, it ever reaches `odds` with a chance of at most 1 in `odds`, however long the test goes on
 * and however the failures drift or repeat (Ville's inequality).
 */
export function evidence(inFavour: number, against: number): number {
  return BETS.reduce(
    (sum, [chance, weight]) => sum + weight * (2 * chance) ** inFavour * (2 * (1 - chance)) ** against,
    0,
  );
}

/** The rate below which that many runs all pass more than 1 time in 20. */
export function missedRate(runs: number): number {
  return 1 - 0.05 ** (1 / runs);
}

/** Enough to fail 99 times in 100, at the low end of the rate's interval. */
export function repeatsFor(rate: Rate): number {
  return Math.max(1, Math.ceil(Math.log(0.01) / Math.log(1 - interval(rate, 0.9)[0])));
}

function atMost(failed: number, runs: number, chance: number): number {
  let [sum, logChoose] = [0, 0];
  for (let count = 0; count <= failed; count += 1) {
    sum += Math.exp(logChoose + count * Math.log(chance) + (runs - count) * Math.log1p(-chance));
    logChoose += Math.log((runs - count) / (count + 1));
  }
  return sum;
}

/** Where a condition on a chance turns true. */
function solve(isAbove: (chance: number) => boolean): number {
  let [low, high] = [0, 1];
  while (high - low > 1e-7) {
    if (isAbove((low + high) / 2)) high = (low + high) / 2;
    else low = (low + high) / 2;
  }
  return (low + high) / 2;
}

import { expect, test } from 'vitest';
import { evidence, interval, missedRate, repeatsFor } from '../../../src/explain/rates/statistics.ts';

// The exact 95% limits of a proportion, as in the published tables of Clopper and Pearson's method.
test.each([
  [0, 10, 0, 0.3085],
  [1, 10, 0.0025, 0.445],
  [5, 10, 0.1871, 0.8129],
  [10, 10, 0.6915, 1],
  [5, 20, 0.0866, 0.491],
  [50, 100, 0.3983, 0.6017],
])('%i of %i lies between %f and %f', (failed, runs, low, high) => {
  expect(interval({ failed, runs })).toEqual([expect.closeTo(low, 3), expect.closeTo(high, 3)]);
});

test.each([100, 2200, 22_000])('fair pairs reach odds of %i no more often than that says, summed exactly', (odds) => {
  let open = [1];
  let reached = 0;
  for (let pairs = 1; pairs <= 300; pairs += 1) {
    open = Array.from({ length: pairs + 1 }, (_, wins) => ((open[wins] ?? 0) + (open[wins - 1] ?? 0)) / 2);
    for (const [wins, chance] of open.entries()) {
      if (evidence(wins, pairs - wins) < odds) continue;
      reached += chance;
      open[wins] = 0;
    }
  }
  expect(reached * odds).toBeGreaterThan(0.5);
  expect(reached * odds).toBeLessThanOrEqual(1);
});

test('59 passes rule out 5%, and the repeats of a line allow for a rate that was measured too high', () => {
  expect(missedRate(59)).toBeCloseTo(0.05, 2);
  expect(1 - 0.7 ** repeatsFor({ failed: 11, runs: 30 })).toBeGreaterThan(0.99);
  expect(repeatsFor({ failed: 10, runs: 10 })).toBeLessThan(5);
});

import type { Rate } from '../../result/index.ts';
import type { Target } from '../search/index.ts';
import { interval } from './statistics.ts';

/** A search gets over a step that wrongly passed, and is led astray by one that wrongly failed. */
const [ODDS_TO_FAIL, ODDS_TO_PASS] = [30, 7];
const MAX_RUNS = 150;

/**
 * Wald's sequential test between two measured rates, for each step of a search. A few failures settle a step, and it
 * takes many passes to settle it the other way. `attempt` gives a second search runs of its own, and more of them.
 */
export function samplingBetween(high: Rate, low: Rate, attempt: number): NonNullable<Target['sampling']> {
  // Three failures in four runs are often luck.
  const often = Math.min(high.runs < 10 ? 0.4 : 0.95, interval(high, 0.3)[0]);
  const seldom = Math.min(often * 0.6, low.failed === 0 ? often / 8 : low.failed / low.runs);
  const oddsOf = (failed: number, runs: number) =>
    (often / seldom) ** failed * ((1 - often) / (1 - seldom)) ** (runs - failed);
  return {
    name: `search ${attempt}`,
    isEnough: (failed, runs) =>
      runs >= MAX_RUNS ||
      oddsOf(failed, runs) >= ODDS_TO_FAIL ** attempt ||
      oddsOf(failed, runs) <= ODDS_TO_PASS ** -attempt,
    isFailing: (failed, runs) => oddsOf(failed, runs) > 1,
  };
}

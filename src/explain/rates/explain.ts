import { type Experiment, Stopped } from '../../experiment/index.ts';
import type { Receipt } from '../../receipt/index.ts';
import type { Rate } from '../../result/index.ts';
import {
  type Cause,
  causeFields,
  causeOf,
  type Explanation,
  observe,
  type Target,
  unlessItVaries,
} from '../search/index.ts';
import { flakyAnswer, type Known } from './answer.ts';
import { findLikelier } from './likelier.ts';
import { Pairs, rateOf } from './pairs.ts';
import { samplingBetween } from './sampling.ts';

/** Enough to begin a search, and too little to report. */
const ODDS_TO_SEARCH = 6;
/** For each of two searches. Together they let one false cause in 2,000 through, which leaves room for the steady path. */
const ODDS_TO_CONFIRM = [2200, 22_000];
/** To say that one side is the worse. Either may be, so that is wrong once in 100. */
const ODDS_TO_DIFFER = 200;
const MOST_PAIRS = 60;
const MOST_QUIET_PAIRS = 20;
const MOST_MOVES = 4;

/** One of the two things whose rates are compared: a side as it is, or a rebuilt job. */
export interface Arm {
  name: string;
  experiment: Experiment;
  receipt: Receipt;
  isLocal: boolean;
}

export interface RateQuestion {
  target: Target;
  /** Where to look for its failure, cheapest first. In each, the first arm is the one where it was seen. */
  places: [Arm, Arm][];
  /** The usual search, which samples as `target` says. `worse` is the index of the arm that fails more. */
  search(target: Target, place: number, worse: 0 | 1): Promise<{ cause?: Cause; suspects?: string[] }>;
  describe(cause: Cause, worse: 0 | 1): Partial<Explanation> & Pick<Explanation, 'causes' | 'detail'>;
}

/** A test that varies, in the steps of docs/flaky.md. If the experiments are cut short, it tells what is known. */
export async function explainByRates(question: RateQuestion): Promise<Explanation> {
  const known: Known = { arms: question.places[0] as [Arm, Arm] };
  try {
    await question.target.runner.atLength(() => measure(question, known));
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    known.isUnfinished = true;
  }
  return flakyAnswer(question, known, failingOf(known));
}

async function measure(question: RateQuestion, known: Known): Promise<void> {
  const { target, places } = question;
  for (const [place, arms] of places.entries()) {
    // 1. Measure both sides.
    const sides = new Pairs(target, [arms[0].experiment, arms[1].experiment], 'measuring the rate');
    Object.assign(known, { arms, tallies: sides.tallies });
    const rule = { eitherWay: true, mostPairs: MOST_PAIRS, mostQuietPairs: MOST_QUIET_PAIRS };
    let worse = await sides.worse({ ...rule, odds: ODDS_TO_SEARCH });
    if (sides.tallies.every(({ failed }) => failed === 0) && place < places.length - 1) continue;

    // 2. Search.  3. Confirm. A second search needs better evidence that the sides differ.
    for (const [attempt, odds] of ODDS_TO_CONFIRM.entries()) {
      if (worse === undefined) break;
      const [high, low] = [sides.tallies[worse], sides.tallies[worse ? 0 : 1]];
      const sampled = { ...target, sampling: samplingBetween(high, low, attempt + 1) };
      known.worse = worse;
      const { cause, suspects } = (await unlessItVaries(question.search(sampled, place, worse))) ?? {};
      known.suspects = cause ? causeFields(cause) : suspects;
      known.found = cause && (await confirmed(sampled, cause, odds, high));
      if (known.found) break;
      known.suspects = suspects;
      worse = await sides.worse({ ...rule, odds: ODDS_TO_DIFFER, mostPairs: 2 * MOST_PAIRS });
      known.sidesDiffer = worse !== undefined;
      known.worse = worse;
    }
    known.leansTo = sides.leaning();
    break;
  }

  // 4. Make it fail on demand, here if that can be.
  const failing = failingOf(known);
  known.isSearched = true;
  known.likelier = await findLikelier(target, failing.experiment, failing.receipt, failing.rate);
}

/** Each move must be shown to be needed, and then all of them to raise the rate. None of these runs was in the search. */
async function confirmed(target: Target, found: Cause, odds: number, high: Rate): Promise<Known['found']> {
  if (found.moves.length > MOST_MOVES) return undefined;
  const mostPairs = Math.min(300, Math.ceil((40 * high.runs) / high.failed));
  const rule = { odds, mostPairs, mostQuietPairs: mostPairs >> 2 };
  let cause = found;
  for (const move of found.moves) {
    if (cause.moves.length === 1) break;
    const smaller = await causeOf(
      target,
      cause.space,
      cause.moves.filter((each) => each !== move),
      cause.made,
    );
    const pairs = new Pairs(target, [cause.failing, smaller.failing], `asking whether ${move.label} is needed`);
    const sampling = target.sampling && { ...target.sampling, name: `${target.sampling.name} again` };
    const failsWithout = (await observe({ ...target, sampling }, smaller.failing)).reading === 'bad';
    if (failsWithout || (await pairs.worse(rule)) !== 0) cause = smaller;
  }
  const pairs = new Pairs(target, [cause.failing, cause.passing], `confirming at ${odds} to 1`);
  const [withIt, without] = pairs.tallies;
  return (await pairs.worse(rule)) === 0
    ? { cause, rates: { with: rateOf(withIt), without: rateOf(without) } }
    : undefined;
}

function failingOf({ arms, tallies, found, worse }: Known): Arm & { rate: Rate } {
  if (found) {
    const arm = arms.find(({ experiment }) => experiment.side === found.cause.failing.side) ?? arms[0];
    return { ...arm, experiment: found.cause.failing, rate: found.rates.with };
  }
  const local = arms.findLastIndex(({ isLocal }, index) => isLocal && !!tallies?.[index]?.failed);
  const index = worse ?? (local >= 0 ? local : tallies?.[1].failed && !tallies[0].failed ? 1 : 0);
  return { ...(arms[index] as Arm), rate: rateOf(tallies?.[index] ?? { failed: 0, runs: 1 }) };
}

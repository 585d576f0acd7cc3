import { type Experiment, hasRandomSeed } from '../../experiment/index.ts';
import { type Move, type Receipt, seedMove, slowMove } from '../../receipt/index.ts';
import type { Rate } from '../../result/index.ts';
import { experimentOf, type Target } from '../search/index.ts';
import { count, emptyTally, Pairs, rateOf } from './pairs.ts';

const OFTEN_ENOUGH = 0.7;
const MAX_SEEDS = 8;
const TRIAL_RUNS = 6;
const SLOWING = 4;
const SWITCH_SECONDS = 1e-6;

export interface Likelier {
  moves: Move[];
  experiment: Experiment;
  /** Measured on runs of its own. */
  rate: Rate;
}

/** Conditions under which the test fails more often than under `experiment`, at odds of 100 to 1. They are no causes. */
export async function findLikelier(
  target: Target,
  experiment: Experiment,
  receipt: Receipt,
  rate: Rate,
): Promise<Likelier | undefined> {
  const usual = rate.failed / rate.runs;
  if (usual >= OFTEN_ENOUGH) return undefined;
  const under = (moves: Move[]) => experimentOf({ side: experiment.side, base: experiment.conditions }, moves);
  let hasVaried = false;
  /** Whether it fails that many times in a few runs. It stops as soon as that is settled. */
  const reaches = async (moves: Move[], failures: number, runs: number) => {
    const tally = emptyTally();
    while (tally.failed < failures && tally.runs - tally.failed <= runs - failures)
      await count(target, under(moves), `likelier ${tally.runs}`, tally);
    hasVaried ||= tally.failed > 0 && tally.failed < tally.runs;
    return tally.failed >= failures;
  };
  const proved = async (moves: Move[], isPromising: (moves: Move[]) => Promise<boolean>) => {
    if (!(await isPromising(moves))) return undefined;
    let needed = moves;
    for (const move of moves) {
      const rest = needed.filter((each) => each !== move);
      if (rest.length > 0 && (await isPromising(rest))) needed = rest;
    }
    const pairs = new Pairs(target, [under(needed), experiment], 'making it likelier');
    const isLikelier = (await pairs.worse({ odds: 100, maxPairs: 30 })) === 0;
    return isLikelier ? { moves: needed, experiment: under(needed), rate: rateOf(pairs.tallies[0]) } : undefined;
  };

  // A seed that decides it does so every time.
  for (let seed = 1; seed <= MAX_SEEDS && !hasVaried; seed += 1) {
    const hash = hasRandomSeed(receipt) && !experiment.conditions.env?.PYTHONHASHSEED ? [seedMove(seed)] : [];
    const found = await proved([randomSeedMove(seed), ...hash], (moves) => reaches(moves, 5, 5));
    if (found) return found;
  }
  const wanted = Math.ceil(TRIAL_RUNS * Math.min(0.8, usual + 0.3));
  return proved(timingMoves(receipt, experiment), (moves) => reaches(moves, wanted, TRIAL_RUNS));
}

function timingMoves({ cpu_count: cpus = 1 }: Receipt, { conditions }: Experiment): Move[] {
  const move = (label: string, changes: Move['conditions']) => ({
    field: 'speed',
    label,
    conditions: changes,
    took: () => true,
  });
  return [
    ...(conditions.slow ? [] : [slowMove(SLOWING)]),
    ...(cpus === 1 && !conditions.cpus ? [move('two CPUs', { cpus: 2 })] : []),
    move('a switch between threads every microsecond', { switchInterval: SWITCH_SECONDS }),
  ];
}

function randomSeedMove(seed: number): Move {
  return {
    field: 'random_seed',
    label: `random.seed(${seed}) before each test`,
    conditions: { randomSeed: seed },
    took: () => true,
  };
}

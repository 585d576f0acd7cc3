import { type Move, slowMove } from '../../receipt/index.ts';
import { type Cause, experimentOf, search, type Target } from '../search/index.ts';
import type { Baseline, Baselines } from './baselines.ts';
import { spaceOf } from './moves.ts';
import { usesOf } from './traces.ts';

const TIMINGS = 3;
const CLEARLY_SLOWER = 1.5;
/** A test that fails sooner than this has missed no deadline. */
const SHORTEST_SECONDS = 0.005;

export interface Slowness {
  factor: number;
  /** The failing side had to wait for a CPU, rather than having a slow one. */
  isBusy: boolean;
  cause?: Cause;
}

/**
 * Enough slowing fails any test with a deadline. So the passing side is slowed only if the failing one was slower
 * each time, and only by about as much. `made` are the moves that changed nothing by themselves.
 */
export async function trySlowing(target: Target, baselines: Baselines, made: Move[]): Promise<Slowness | undefined> {
  const slowness = await measure(target, baselines);
  if (!slowness) return undefined;
  const space = { ...spaceOf(target, baselines, false), dearer: [] };
  const slow = slowMove(slowness.factor);
  const { cause } = await search(target, { ...space, moves: [slow] });
  return { ...slowness, cause: cause ?? (await search(target, { ...space, moves: [slow, ...made] })).cause };
}

/** Whether the test itself took clearly longer where it failed. */
export function tookLonger(target: Target, { failing, passing }: Baselines): boolean {
  const [bad, good] = [failing, passing].map(({ trial }) => usesOf(target, trial)?.wall);
  return bad !== undefined && good !== undefined && bad > CLEARLY_SLOWER * good;
}

export function describeSlowness({ factor, isBusy }: Slowness, { failing, passing }: Baselines): string {
  const times = Number(factor.toPrecision(2));
  return `${failing.side.name} ${isBusy ? 'is busy, and ' : ''}takes ${times} times as long as ${passing.side.name} for the same work`;
}

async function measure(target: Target, { failing, passing }: Baselines): Promise<Slowness | undefined> {
  const seconds = usesOf(target, failing.trial)?.wall;
  // A test that hung or crashed has no time.
  if (!failing.trial.trace || (seconds !== undefined && seconds < SHORTEST_SECONDS)) return undefined;
  const paceOf = async (side: Baseline, draw: number) => {
    const { conditions, ...experiment } = experimentOf(side, []);
    const trial = await target.runner.trial(
      {
        ...experiment,
        conditions: { ...conditions, select: { tests: [], ordered: true } },
        probe: { trace: 'pace' },
        label: 'timing a fixed piece of work',
      },
      draw,
    );
    return trial.trace?.pace;
  };
  const [slow, quick]: [{ wall: number; cpu: number }[], number[]] = [[], []];
  for (let draw = 0; draw < TIMINGS; draw += 1) {
    const [bad, good] = [await paceOf(failing, draw), await paceOf(passing, draw)];
    if (!bad || !good || !(good.wall > 0)) return undefined;
    slow.push(bad);
    quick.push(good.wall);
    if (bad.wall < CLEARLY_SLOWER * good.wall) return undefined;
  }
  const usual = slow.toSorted((a, b) => a.wall - b.wall)[TIMINGS >> 1] as (typeof slow)[number];
  // Other work on the passing side can only have made it look slower than it is.
  return { factor: usual.wall / Math.min(...quick), isBusy: usual.wall > CLEARLY_SLOWER * usual.cpu };
}

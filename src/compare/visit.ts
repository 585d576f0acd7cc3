import { TwinrunError } from '../error.ts';
import { addRepeat, countOutcomes, isFailure } from '../outcomes/index.ts';
import { type Receipt, storable } from '../receipt/index.ts';
import { asProblem, type SideResult, type Verdict } from '../result/index.ts';
import { failedOutsideTests, type Progress, type Run, type RunOptions, type Side } from '../side/index.ts';
import { plural } from '../text/words.ts';

/** What became of one side in a command, however far it got. */
export interface Visit {
  name: string;
  /** A connection was made, whatever came of it. */
  reached?: boolean;
  side?: Side;
  receipt?: Receipt;
  run?: Run;
  /** Why it has no run. */
  error?: TwinrunError;
}

/** Runs a side `repeat` times, in fresh processes, and gives the runs as one. `logFor` counts from 1. */
export async function runRepeatedly(
  side: Side,
  progress: Progress,
  { repeat = 1, logFor, ...options }: RunOptions & { repeat?: number; logFor(side: string, round: number): string },
): Promise<Run> {
  const once = (round: number) => {
    const which = repeat > 1 ? ` (${round} of ${repeat})` : '';
    if (!options.onOutput)
      progress.stage(side.name, options.probe?.receiptOnly ? 'reading the receipt' : `running${which}`);
    const onCount = (finished: number, selected: number, failed: number) =>
      progress.count(side.name, `${finished}/${selected}${failed > 0 ? `, ${failed} failed` : ''}${which}`);
    return side.run({ ...(!options.onOutput && { onCount }), ...options, log: logFor(side.name, round) });
  };
  const first = await once(1);
  for (let round = 2; round <= repeat && first.receipt && !['stopped', 'lost'].includes(first.ended); round += 1) {
    const next = await once(round);
    addRepeat(first, next, round - 1);
    first.problem ??= next.problem;
    first.exitCode ||= next.exitCode;
    first.seconds += next.seconds;
    if (next.ended !== 'exited') first.ended = next.ended;
  }
  if (!options.onOutput && first.ended !== 'stopped') {
    progress.stage(
      side.name,
      options.probe?.receiptOnly
        ? 'done'
        : `ended after ${plural(first.tests.size, 'test')} in ${first.seconds.toFixed(1)} s`,
    );
  }
  return first;
}

/** A side's own trouble is data, so that the other sides go on. Ctrl-C and bugs are not. */
export function asTrouble(error: unknown): TwinrunError {
  if (error instanceof TwinrunError && error.verdict !== 'interrupted') return error;
  throw error;
}

export function troubleOf({ error, run }: Visit): TwinrunError | undefined {
  return error ?? (run?.ended === 'stopped' ? undefined : run?.problem);
}

function runFailed(run: Run): boolean {
  return failedOutsideTests(run) || [...run.tests.values()].some((test) => isFailure(test.outcome));
}

/** The verdict on a run by itself. A failure is an answer, even if -x then kept other tests from running. */
export function verdictOfRun(run: Run): Verdict {
  if (run.problem && !(run.problem.code === 'tests-not-run' && runFailed(run))) return run.problem.verdict;
  return runFailed(run) ? 'fail' : 'pass';
}

/** `withheld` leaves out all that speaks of outcomes. */
export function sideResult(visit: Visit, withheld = false): SideResult {
  const { name, side, run } = visit;
  const receipt = run?.receipt ?? visit.receipt;
  const tests = run && !withheld ? [...run.tests.values()] : [];
  return {
    name,
    receipt: receipt ? storable(receipt) : null,
    exitCode: withheld ? null : (run?.exitCode ?? null),
    counts: countOutcomes(tests.map((test) => test.outcome)),
    error: asProblem(withheld && run?.receipt ? undefined : troubleOf(visit)),
    workspace: side?.place.root,
    sent: side?.place.sent,
    ...(run && {
      seconds: Math.round(run.seconds * 1000) / 1000,
      log: run.log,
      sessions: run.sessions.length,
      changed: run.changes,
      passedOnRerun: tests.filter((test) => test.reruns && test.outcome === 'passed').map(({ id }) => id),
      leftovers: run.leftovers,
    }),
  };
}

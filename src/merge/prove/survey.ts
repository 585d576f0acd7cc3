import { incomplete } from '../../error.ts';
import { Runner, watchEdits } from '../../experiment/index.ts';
import { type Result, withError } from '../../result/index.ts';
import type { Job, Side } from '../../side/index.ts';
import { fileExcuses } from './excuses.ts';
import { type Green, type GreenOptions, runGreen } from './green.ts';
import { fileOf, type Inventory, takeInventory } from './inventory.ts';
import type { Patch } from './patch.ts';
import { Breaker } from './reactions.ts';
import { type Halves, splitPatch } from './test-side.ts';
import type { Traces } from './traces.ts';

export interface SurveyOptions extends GreenOptions {
  /** Seconds for all runs after the green one. */
  budget?: number;
}

/** What is known of a patch once its tests have passed in a copy, traced. */
export interface Survey extends Green {
  side: Side;
  patch: Patch;
  halves: Halves;
  /** The halves again, given the files that the base has tests in. */
  splitWith(collected: string[]): Promise<Halves>;
  traces: Traces;
  inventory: Inventory;
  breaker: Breaker;
}

/** Without a green run there is no survey, and the result says why. */
export async function surveyPatch(
  job: Job,
  side: Side,
  patch: Patch,
  { budget, ...options }: SurveyOptions,
): Promise<Survey | Green> {
  const green = await runGreen(job, side, patch, options);
  if (green.result.verdict !== 'pass' || !('traces' in green)) return green;
  const { result, run, traces, open } = green;
  if (traces.sessions.length === 0) return { ...green, result: untraced(result, side, run.log) };

  const tests = [...run.tests.values()];
  const seen = [...traces.sessions, ...tests.flatMap((test) => traces.traceOf(test) ?? [])];
  const opened = {
    read: new Set(seen.flatMap(({ read }) => read)),
    used: new Set(traces.sessions.flatMap(({ used }) => used)),
  };
  const splitWith = (more: string[]) =>
    splitPatch(patch, new Set([...tests.map(({ id }) => fileOf(id, run)), ...more]), opened);
  const halves = await splitWith([]);
  const inventory = takeInventory(run, traces, patch, halves, await fileExcuses(job, patch));
  const timeout = job.settings.timeout ?? Number.POSITIVE_INFINITY;
  const edited = watchEdits(job.project.root, await job.tree(), (text) => job.progress.notice(text));
  const runner = new Runner({ progress: job.progress, budget, timeout, edited });
  runner.open = open;
  return {
    ...green,
    side,
    patch,
    halves,
    splitWith,
    traces,
    inventory,
    breaker: new Breaker(runner, side, run, timeout),
  };
}

function untraced(result: Result, { name }: Side, log: string | undefined): Result {
  const hint = `The whole output is in ${log}`;
  return withError(result, incomplete('not-traced', `pytest on ${name} did not report its calls.`, hint));
}

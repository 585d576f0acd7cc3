import { runAlone } from '../../compare/index.ts';
import { refused } from '../../error.ts';
import { isFailure } from '../../outcomes/index.ts';
import type { Opening, Rules } from '../../receipt/index.ts';
import { asProblem, makeResult, type Result, withError } from '../../result/index.ts';
import type { Job, Run, RunOptions, Side } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import { needsOfSuite, type SuiteNeeds } from './opening.ts';
import type { Patch } from './patch.ts';
import { Traces } from './traces.ts';

export interface GreenOptions {
  rules: Rules;
  logFor(side: string, round: number): string;
  /** The plain run, if the tests have just passed in one. */
  original?: Run;
}

export interface Green {
  result: Result;
  run: Run;
  /** The plain run, which is the one to report and to stamp. */
  original: Run;
  runs: number;
  /** Tests that passed in the plain run, and failed while traced. */
  unsteady: Set<string>;
}

/** Tracing is slow on older Pythons, so that run may take this many times as long as the plain one. */
const TRACING_SLACK = 30;

/** Runs the unbroken source as it is, and then in a copy, traced. That is the sandbox's control too. */
export async function runGreen(
  job: Job,
  side: Side,
  patch: Patch,
  { original: given, ...options }: GreenOptions,
): Promise<Green | (Green & { traces: Traces; open: Opening[] })> {
  const run = (more: RunOptions, round: number) =>
    runAlone(side, job.progress, {
      ...options,
      command: 'prove',
      logFor: (name) => options.logFor(name, round),
      ...more,
    });
  const plain = given
    ? undefined
    : await run({ conditions: { copy: {} }, isPlain: true, probe: { experiment: true } }, 1);
  const original = given ?? (plain?.run as Run);
  let runs = plain ? 1 : 0;
  if (plain && plain.result.verdict !== 'pass') return { ...plain, original, runs, unsteady: new Set() };

  const timeout = job.settings.timeout ?? job.patience + TRACING_SLACK * original.seconds;
  for (let needs: SuiteNeeds = { open: [], seen: '', runs: 0 }; ; ) {
    const { open, seen } = needs;
    if (!(await side.sandbox.permitsRisk(open))) {
      const result = withError(plain?.result ?? makeResult('prove', 'pass'), side.sandbox.refusal(open, seen));
      return { result, run: original, original, runs, unsteady: new Set() };
    }
    const traces = new Traces(patch);
    const { plugin, onNote } = traces;
    const how = { probe: { experiment: true, plugin }, onNote, timeout, stopsAtOutside: !open.includes('network') };
    const traced = await run({ conditions: { copy: {}, open }, ...how }, runs + 1);
    needs = await needsOfSuite(job, side, original, traced.run, open);
    runs += 1 + needs.runs;
    if (needs.open.length > open.length) continue;
    const green = { ...withoutUnsteady(traced), original, runs };
    if (plain && green.result.verdict === 'pass') green.result = plain.result;
    const result = green.result.verdict === 'pass' ? refuseOtherCopy(green, traces) : green.result;
    return { ...green, result, traces, open };
  }
}

/** The tests have just passed, so those that fail now count as unsteady, and stop nothing. */
function withoutUnsteady({ result, run }: Pick<Green, 'result' | 'run'>): Omit<Green, 'runs' | 'original'> {
  const failed = [...run.tests.values()].filter(({ outcome }) => isFailure(outcome));
  if (result.verdict !== 'fail' || failed.length === 0 || failed.some(({ module }) => module))
    return { result, run, unsteady: new Set() };
  for (const test of failed) run.tests.set(test.id, { ...test, outcome: 'passed' });
  return { result: makeResult('prove', 'pass', result), run, unsteady: new Set(failed.map(({ id }) => id)) };
}

/** Breaks would not reach code that is imported from elsewhere, so every test would look like theater. */
function refuseOtherCopy({ result, run }: Green, { sessions }: Traces): Result {
  const foreign = (run.receipt?.source?.foreign ?? []).map(({ module, path }) => [module, path]);
  const [found] = [...sessions.flatMap(({ shadowed }) => shadowed), ...foreign];
  if (!found) return result;
  const error = refused(
    'imported-elsewhere',
    oneLine(`The tests import ${found[0]} from ${found[1]}, where twinrun cannot break it.`),
    'Install the project with pip install -e ., or set pythonpath in the pytest settings.',
  );
  return makeResult('prove', 'refused', { ...result, error: asProblem(error) });
}

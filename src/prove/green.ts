import { runAlone } from '../compare/index.ts';
import { refused } from '../error.ts';
import { selectionOf } from '../experiment/index.ts';
import { hasFailure } from '../judge/index.ts';
import { isFailure } from '../outcomes/index.ts';
import type { Rules } from '../receipt/index.ts';
import { asProblem, makeResult, type Result } from '../result/index.ts';
import type { Job, Run, Side } from '../side/index.ts';
import { oneLine } from '../text/printable.ts';
import type { Traces } from './traces.ts';

export interface GreenOptions {
  rules: Rules;
  logFor(side: string, round: number): string;
  /** The tests have just passed in the checkout. Those that fail in the copy then count as unsteady, and stop nothing. */
  passed?: boolean;
}

export interface Green {
  result: Result;
  run: Run;
  runs: number;
  /** Tests that failed while traced, and passed after that. */
  unsteady: Set<string>;
}

/** Runs the unbroken source in a copy, traced. Tracing is slow on older Pythons, so a failure is checked without it. */
export async function runGreen(
  job: Job,
  side: Side,
  traces: Traces,
  { passed, ...options }: GreenOptions,
): Promise<Green> {
  const plain = { ...options, command: 'prove', conditions: { copy: {} }, probe: { experiment: true } };
  const { plugin, onNote } = traces;
  const traced = await runAlone(side, job.progress, { ...plain, probe: { ...plain.probe, plugin }, onNote });
  const failed = [...traced.run.tests.values()].filter(({ outcome }) => isFailure(outcome));
  let green: Green = { ...traced, runs: 1, unsteady: new Set() };
  if (traced.result.verdict === 'fail' && failed.length > 0 && !failed.some(({ module }) => module)) {
    const unsteady = new Set(failed.map(({ id }) => id));
    const select = selectionOf(failed, true);
    const alone = !passed && (await side.run({ conditions: { copy: {}, select }, probe: plain.probe }));
    if (!alone) {
      for (const test of failed) traced.run.tests.set(test.id, { ...test, outcome: 'passed' });
      green = { ...green, unsteady, result: makeResult('prove', 'pass', traced.result) };
    } else if (!alone.problem && !hasFailure(alone)) {
      const again = await runAlone(side, job.progress, { ...plain, logFor: (name) => options.logFor(name, 2) });
      green = { ...again, runs: 3, unsteady };
    } else green.runs += 1;
  }
  return green.result.verdict === 'pass' ? { ...green, result: refuseOtherCopy(green, traces) } : green;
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

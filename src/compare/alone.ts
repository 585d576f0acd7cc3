import { brief, isFailure, type TestResult, varies } from '../outcomes/index.ts';
import { type Receipt, type Rules, refuseSide } from '../receipt/index.ts';
import { asProblem, makeResult, type Result, type TestsBySide, verdictOf } from '../result/index.ts';
import type { Progress, Run, Side } from '../side/index.ts';
import { runRepeatedly } from './repeat.ts';
import { sideResult } from './side-record.ts';

type AloneOptions = Parameters<typeof runRepeatedly>[2] & { command: string; rules: Rules };

/** One side by itself, under the same rules as in a comparison. */
export async function runAlone(
  side: Side,
  progress: Progress,
  { command, rules, ...options }: AloneOptions,
): Promise<{ result: Result; run: Run; tests: TestsBySide }> {
  const stop = new AbortController();
  const onReceipt = (receipt: Receipt) => refuseSide(side.name, receipt, rules) && stop.abort();
  const run = await runRepeatedly(side, progress, { ...options, onReceipt, stop: stop.signal });
  const refusal = run.receipt ? refuseSide(side.name, run.receipt, rules) : undefined;
  const tests = refusal ? [] : [...run.tests.values()];
  const verdict = refusal?.verdict ?? verdictOf(run);
  const result = makeResult(command, verdict, {
    error: asProblem(refusal ?? (run.problem?.verdict === verdict ? run.problem : undefined)),
    sides: [{ ...sideResult({ name: side.name, side, run }, !!refusal), failures: failuresOf(tests) }],
    flaky: tests.filter(varies).map(({ id }) => id),
  });
  return { result, run, tests: { [side.name]: [...run.tests.values()] } };
}

export function failuresOf(tests: TestResult[]) {
  const failed = tests.filter(({ outcome }) => isFailure(outcome));
  return failed.map(({ id, outcome, failure }) => ({ id, outcome, failure: failure && brief(failure) }));
}

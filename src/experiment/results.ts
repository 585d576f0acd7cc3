import { EXIT_ROW } from '../compare/index.ts';
import { covers, missingResult, pairTests, type TestResult } from '../outcomes/index.ts';
import { failedOutsideTests, type Run } from '../side/index.ts';

/** What became of each watched test in a run. A test whose module was not collected has the module's result. */
export function readResults(watched: Pick<Run, 'tests' | 'root'>, run: Run): Map<string, TestResult> {
  const pairs = pairTests({ ...watched, sequence: [], collected: true }, run);
  const modules = [...run.tests.values()].filter((test) => test.module);
  const resultOf = (test: TestResult): TestResult => {
    if (test.id === EXIT_ROW)
      return { ...test, outcome: failedOutsideTests(run) ? 'failed' : run.exitCode === 0 ? 'passed' : 'not-run' };
    return pairs.get(test) ?? modules.find((module) => covers(module.id, test.id)) ?? missingResult(run, test);
  };
  return new Map(Array.from(watched.tests.values(), (test) => [test.id, resultOf(test)]));
}

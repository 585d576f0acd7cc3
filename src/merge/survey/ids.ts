import { posix } from 'node:path';
import { groupBy } from '../../group-by.ts';
import { fileOfTest, formatTestId, functionOfTest, parseTestId, type TestResult } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';

/** The file in a test's id, from the project root. */
export function fileOf(id: string, { rootdir }: Pick<Run, 'rootdir'>): string {
  return posix.join(rootdir, fileOfTest(id));
}

/** An id whose file starts at the project root. */
export function fromRoot(id: string, run: Pick<Run, 'rootdir'>): string {
  return formatTestId({ ...parseTestId(id), file: fileOf(id, run) });
}

/** Each function's id starts at the project root. */
export function casesByFunction(tests: Iterable<TestResult>, run: Run): Map<string, TestResult[]> {
  const keyOf = ({ id }: TestResult) => functionOfTest(fromRoot(id, run));
  return new Map(groupBy(tests, keyOf).map((cases) => [keyOf(cases[0]), cases]));
}

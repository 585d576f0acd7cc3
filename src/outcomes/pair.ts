import type { Outcomes } from './fold.ts';
import type { TestResult } from './outcome.ts';

const VOLATILE = new RegExp(
  [
    /0x[0-9a-f]{6,}/,
    /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/,
    /\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?/,
    /\d\d:\d\d:\d\d(?:\.\d+)?/,
    /(?<!\d)[12]\d{9,18}(?:\.\d+)?/,
    /\/tmp[a-z0-9_]{8}\b/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gi',
);
/** The folders of an absolute path. They may hold spaces; the last name stays. */
const FOLDERS = /(?<![\w./])(?:\/[^/[\]]{1,255}){1,64}\//g;

/** An id without the parts that change from run to run or machine to machine: paths, addresses and the clock. */
export function stableId(id: string, root?: string): string {
  const bracket = id.indexOf('[');
  if (bracket < 0) return id;
  const parameters = root && root !== '/' ? id.slice(bracket).replaceAll(root, '/root') : id.slice(bracket);
  return id.slice(0, bracket) + parameters.replace(VOLATILE, '~').replace(FOLDERS, '/');
}

export interface Located extends Outcomes {
  /** The side's project root, which ids may hold. */
  root?: string;
}

/** For each test of `one`, the same test in `other`. Equal ids pair first; the rest by stable id, in order. */
export function pairTests(one: Located, other: Located): Map<TestResult, TestResult> {
  const waiting = new Map<string, TestResult[]>();
  for (const test of other.tests.values()) {
    if (one.tests.has(test.id)) continue;
    const key = stableId(test.id, other.root);
    const alike = waiting.get(key);
    if (alike) alike.push(test);
    else waiting.set(key, [test]);
  }
  const pairs = new Map<TestResult, TestResult>();
  for (const test of one.tests.values()) {
    const twin =
      other.tests.get(test.id) ??
      (waiting.size > 0 ? takeTwin(waiting.get(stableId(test.id, one.root)), test) : undefined);
    if (twin) pairs.set(test, twin);
  }
  return pairs;
}

function takeTwin(candidates: TestResult[] | undefined, test: TestResult): TestResult | undefined {
  const samePlace = candidates?.findIndex((candidate) => candidate.ordinal === test.ordinal) ?? -1;
  return candidates?.splice(Math.max(samePlace, 0), 1)[0];
}

/** Whether a module's failure to be collected, or its skip, accounts for a test. */
export function covers(moduleId: string, id: string): boolean {
  const scope = moduleId.replace(/\/?conftest\.py$/, '');
  return (
    scope === '' ||
    scope === '.' ||
    id.startsWith(`${scope}::`) ||
    id.startsWith(`${scope}/`) ||
    id.startsWith(`${scope}[`)
  );
}

/** What stands for a test in a run that has no result under its id. */
export function missingResult(run: Outcomes, { id, ordinal, module }: TestResult): TestResult {
  const stand = (outcome: TestResult['outcome']): TestResult => ({ id, ordinal, outcome, seconds: 0 });
  if (module) for (const test of run.tests.values()) if (covers(id, test.id) && !test.module) return stand('passed');
  return stand(run.collected ? 'absent' : 'not-run');
}

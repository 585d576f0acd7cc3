import { posix } from 'node:path';
import type { Outcomes } from './fold.ts';
import { isFailure, type Outcome, type TestResult } from './outcome.ts';
import { fileOfTest } from './test-id.ts';
import { closeInTime, stableId } from './volatile.ts';

export interface Located extends Outcomes {
  /** The side's project root, which ids may hold. */
  root?: string;
  /** pytest's rootdir, which ids start from, relative to the project root. */
  rootdir?: string;
}

/** For each test of `one`, the same test in `other`. Equal ids pair first; the rest by stable id, in order. */
export function pairTests(one: Located, other: Located): Map<TestResult, TestResult> {
  const waiting = new Map<string, TestResult[]>();
  for (const test of other.tests.values()) {
    const id = translateId(test.id, other, one);
    if (one.tests.has(id)) continue;
    const key = stableId(id, other.root);
    const alike = waiting.get(key);
    if (alike) alike.push(test);
    else waiting.set(key, [test]);
  }
  const pairs = new Map<TestResult, TestResult>();
  for (const test of one.tests.values()) {
    const twin =
      other.tests.get(translateId(test.id, one, other)) ??
      (waiting.size > 0 ? takeTwin(waiting.get(stableId(test.id, one.root)), test) : undefined);
    if (twin) pairs.set(test, twin);
  }
  return pairs;
}

/** An id as another run spells it. A settings file that only one side has gives the two different rootdirs. */
export function translateId(id: string, from: Pick<Located, 'rootdir'>, to: Pick<Located, 'rootdir'>): string {
  if (from.rootdir === undefined || to.rootdir === undefined || from.rootdir === to.rootdir) return id;
  const file = fileOfTest(id);
  return (posix.relative(`/${to.rootdir}`, `/${from.rootdir}/${file}`) || '.') + id.slice(file.length);
}

function takeTwin(candidates: TestResult[] = [], test: TestResult): TestResult | undefined {
  const fits = (candidate: TestResult) => closeInTime(candidate.id, test.id);
  const samePlace = candidates.findIndex((candidate) => candidate.ordinal === test.ordinal && fits(candidate));
  // The search is bounded, so that thousands of cases that fit nothing stay quick.
  const found = samePlace >= 0 ? samePlace : candidates.slice(0, 20).findIndex(fits);
  return found < 0 ? undefined : candidates.splice(found, 1)[0];
}

/** Whether a module's failure to be collected, or its skip, accounts for a test. */
export function covers(moduleId: string, id: string): boolean {
  const scope = moduleId.replace(/(?:^|\/)conftest\.py$/, '');
  return (
    scope === '' ||
    scope === '.' ||
    id.startsWith(`${scope}::`) ||
    id.startsWith(`${scope}/`) ||
    id.startsWith(`${scope}[`)
  );
}

/** What stands for a test in a run that has no result under its id. For a module, that is its tests taken together. */
export function missingResult(run: Outcomes, { id, ordinal, module }: TestResult): TestResult {
  const stand = (outcome: Outcome): TestResult => ({ id, ordinal, outcome, seconds: 0 });
  const within = module ? [...run.tests.values()].filter((test) => covers(id, test.id)) : [];
  if (within.length === 0) return stand(run.collected ? 'absent' : 'not-run');
  const failed = within.find((test) => isFailure(test.outcome));
  if (failed) return { ...stand('failed'), ...(failed.failure && { failure: failed.failure }) };
  const selected = within.filter((test) => test.outcome !== 'deselected');
  if (selected.length === 0) return stand('deselected');
  return stand(selected.every((test) => test.outcome === 'skipped') ? 'skipped' : 'passed');
}

import { pairTests, type TestResult } from '../../outcomes/index.ts';
import { gaveUp, type Run } from '../../side/index.ts';
import { functionOf, type Survey } from '../prove/index.ts';
import type { BaseRuns } from './base-runs.ts';
import { faultOf } from './base-tests.ts';
import { casesByFunction, fromRoot } from './successors.ts';

/** The tests that pytest collects on the whole base, or why it cannot. With no changed source, neither is needed. */
export async function listBase(survey: Survey, runs: BaseRuns): Promise<{ listing?: Run; whyUnlisted?: string }> {
  const { runner } = survey.breaker;
  if (survey.halves.source.size === 0) return {};
  runner.watch([], survey.run);
  const run = await runner.run(runs.experiment(runs.wholeBase, "listing the base's tests", ['--collect-only']));
  if (typeof run === 'string') return { whyUnlisted: run };
  return gaveUp(run) ? { whyUnlisted: faultOf(run) } : { listing: run };
}

/** The cases of `now` that the new source adds to a function of the base, which keeps all that it had. */
export function addedCases(listing: Run, now: Run): Set<TestResult> {
  const pairs = pairTests(listing, now);
  const known = new Set(pairs.values());
  const had = casesByFunction(listing.tests.values(), listing);
  const keepsAll = ({ id }: TestResult) => had.get(functionOf(fromRoot(id, now)))?.every((each) => pairs.get(each));
  return new Set([...now.tests.values()].filter((test) => !known.has(test) && keepsAll(test)));
}

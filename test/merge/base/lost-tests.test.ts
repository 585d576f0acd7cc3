import { expect, test } from 'vitest';
import { lostTests } from '../../../src/merge/base/lost-tests.ts';
import type { Outcome, TestResult } from '../../../src/outcomes/index.ts';
import { aSurvey, aTest } from '../plain.ts';

/** The outcome of each case of one function. */
type Cases = Record<string, Outcome>;

function surveyOf(cases: Cases, listed?: Outcome) {
  const tests = Object.entries(cases).map(([id, outcome]) =>
    aTest('a', { id: `t.py::a[${id}]`, outcome: listed ?? outcome }),
  );
  return aSurvey(tests, [], { halves: { source: new Set() } });
}

test.for<[Cases, Cases, string[]]>([
  [{ 10: 'passed' }, { 11: 'passed' }, []],
  [{ 10: 'passed' }, { 10: 'skipped' }, []],
  [{ 10: 'passed' }, { NOTSET: 'skipped' }, ['t.py::a[10]']],
  [{ 10: 'passed' }, { n0: 'xfailed' }, ['t.py::a[10]']],
  [{ lite: 'passed', pg: 'skipped' }, { sqlite: 'passed', postgres: 'skipped' }, []],
  [{ lite: 'passed', pg: 'skipped' }, { sqlite: 'skipped', postgres: 'skipped' }, ['t.py::a[lite]']],
  [{ lite: 'passed', pg: 'skipped' }, { lite: 'passed' }, ['t.py::a[pg]']],
])('where the new source turns the cases %j into %j, these are lost: %j', async ([before, after, ids]) => {
  const survey = surveyOf(after);
  const onBase = surveyOf(before).run.tests;
  const rerunOnBase = async (tests: TestResult[]) => ({
    results: new Map(tests.map(({ id }) => [id, onBase.get(id)])),
  });
  const base = { run: survey.run, conditions: {}, failing: [], flaky: [] };

  const lost = await lostTests(survey, { rerunOnBase } as never, surveyOf(before, 'not-run').run, base);

  expect([...lost.keys()].map(({ id }) => id)).toEqual(ids);
});

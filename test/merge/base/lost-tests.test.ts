import { expect, test } from 'vitest';
import { lostTests } from '../../../src/merge/base/lost-tests.ts';
import type { Outcome } from '../../../src/outcomes/index.ts';
import { aSurvey, aTest } from '../plain.ts';

const surveyOf = (id: string, outcome: Outcome) =>
  aSurvey([aTest('a', { id: `t.py::a[${id}]`, outcome })], [], { halves: { source: new Set() } });

test.for<[string, Outcome, string[]]>([
  ['11', 'passed', []],
  ['10', 'skipped', []],
  ['NOTSET', 'skipped', ['t.py::a[10]']],
  ['n0', 'xfailed', ['t.py::a[10]']],
])(
  "if the new source turns the base's only case, [10], into [%s], which has %s, these are lost: %j",
  async ([id, outcome, ids]) => {
    const survey = surveyOf(id, outcome);
    const base = { run: survey.run, conditions: {}, failing: [], flaky: [] };

    const lost = await lostTests(survey, undefined as never, surveyOf('10', 'not-run').run, base);

    expect([...lost.keys()].map((each) => each.id)).toEqual(ids);
  },
);

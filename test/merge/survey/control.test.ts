import { expect, test } from 'vitest';
import { forgiveFailures } from '../../../src/merge/survey/control.ts';
import { aSurvey, aTest } from '../plain.ts';

test.for(['passed', 'skipped', 'xfailed'] as const)(
  "a test that fails only in the traced run ends as in the user's run, where it %s",
  (outcome) => {
    const failed = aTest('a', { outcome: 'failed' });
    const { run } = aSurvey([failed], []);
    const plain = aSurvey([aTest('a', { outcome })], []).run;

    const unsteady = forgiveFailures({ run, traces: { traceOf: () => failed.trace } } as never, plain);

    expect([[...unsteady], run.tests.get(failed.id)?.outcome]).toEqual([[failed.id], outcome]);
  },
);

test("it counts as skipped if the user's run skipped its whole module", () => {
  const { run } = aSurvey([aTest('a', { outcome: 'failed' })], []);
  const plain = aSurvey([aTest('a', { id: 't.py', module: true, outcome: 'skipped' })], []).run;

  forgiveFailures({ run, traces: { traceOf: () => undefined } } as never, plain);

  expect(run.tests.get('t.py::a')?.outcome).toBe('skipped');
});

test.for([
  ['has no case of its function', 't.py::b[81f2]', 'deselected'],
  ['passed it under another id', 't.py::a[07c4]', 'passed'],
])("if the user's run %s, it counts so", ([, id, outcome]) => {
  const { run } = aSurvey([aTest('a', { id: 't.py::a[81f2]', outcome: 'failed' })], []);
  const plain = aSurvey([aTest('a', { id })], []).run;

  forgiveFailures({ run, traces: { traceOf: () => undefined } } as never, plain);

  expect(run.tests.get('t.py::a[81f2]')?.outcome).toBe(outcome);
});

test('it does not get the pass of a case that both runs have', () => {
  const other = aTest('a', { id: 't.py::a[3]' });
  const { run } = aSurvey([aTest('a', { id: 't.py::a[10]', outcome: 'failed' }), { ...other, ordinal: 1 }], []);

  forgiveFailures({ run, traces: { traceOf: () => undefined } } as never, aSurvey([other], []).run);

  expect(run.tests.get('t.py::a[10]')?.outcome).toBe('deselected');
});

import { expect, test } from 'vitest';
import { outcomesOf } from '../../../src/merge/gate/outcomes.ts';
import { compareRerun } from '../../../src/merge/gate/rerun.ts';
import type { Run } from '../../../src/side/index.ts';

const passing = (...ids: string[]) =>
  ({ exitCode: 0, tests: new Map(ids.map((id) => [id, { id, outcome: 'passed' }])) }) as Run;

test('a rerun of as many tests, but other ones, differs', () => {
  const exact = outcomesOf(passing('t.py::a[1]', 't.py::b'));
  const claim = { args: [], subfolder: '', counts: exact.counts, exact, isCreated: () => false };
  expect(compareRerun(claim, passing('t.py::b', 't.py::a[2]'), true)).toBeUndefined();
  expect(compareRerun(claim, passing('t.py::a[1]', 't.py::c'), true)).toMatchObject({
    code: 'rerun-differs',
    totals: undefined,
    tests: [],
  });
});

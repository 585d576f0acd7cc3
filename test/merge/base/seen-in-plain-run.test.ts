import { expect, test } from 'vitest';
import { seenInPlainRun } from '../../../src/merge/base/seen-in-plain-run.ts';
import { Traces } from '../../../src/merge/survey/traces.ts';
import { aSurvey, aTest } from '../plain.ts';

const USUAL = {
  listed: ['a', 'b'],
  plain: ['a', 'b', 'new'],
  traced: undefined as string[] | undefined,
  started: undefined as string[] | undefined,
  skippedUntraced: '',
  added: ['new'],
  inheritsFixtures: false,
  paths: ['t.py'],
  read: [] as string[],
  processes: 1,
  otherFile: 'def test_new_and_old(): pass',
};
const ids = (names: string[]) => names.map((name) => `t.py::test_${name}`);

/** The ids that stand for the base's suite, if any do. */
function seen({ plain, traced = plain, started = traced, read, inheritsFixtures, ...given }: typeof USUAL) {
  const testOf = (name: string) => aTest(`test_${name}`, { trace: { read, inheritsFixtures } });
  const patch = {
    files: ['t.py', 'other.py'],
    touched: ['t.py'],
    changed: [],
    edits: [{ file: 't.py', units: [], onlyNewTests: given.added.map((name) => `test_${name}`) }],
    isTestCode: () => true,
    isSurelyTest: () => true,
    isNamedAsTest: () => true,
    text: (path: string) => (path === 't.py' ? 'def test_new(): pass' : given.otherFile),
  };
  const traces = new Traces(patch as never);
  for (const { id, trace } of started.map(testOf))
    traces.onNote({ id, data: { ...trace, ordinal: 0, file: 't.py', case: '', forced: false } } as never);
  traces.sessions.push(...Array(given.processes).fill({ read: [], used: [] }));
  const survey = aSurvey(traced.map(testOf), [], { traces, patch });
  survey.run.sequence = ids(traced);
  const untraced = plain.map((name) =>
    aTest(`test_${name}`, { outcome: name === given.skippedUntraced ? 'skipped' : 'passed' }),
  );
  survey.plain = { ...aSurvey(untraced, []).run, sequence: ids(plain) };
  const run = seenInPlainRun(given.paths, survey, { ...survey.run, sequence: ids(given.listed) });
  return run && [...run.tests.keys()];
}

test("the tests that ran before the new ones stand for the base's", () => {
  expect(seen(USUAL)).toEqual(ids(['a', 'b']));
});

test.for<[string, Partial<typeof USUAL>]>([
  ['a new test ran before an old one', { plain: ['a', 'new', 'b'] }],
  ['it did so only when not traced', { plain: ['a', 'new', 'b'], traced: ['a', 'b', 'new'] }],
  ['it did so though pytest listed it last', { started: ['a', 'new', 'b'] }],
  ['an old one was skipped when not traced', { skippedUntraced: 'b' }],
  ['a fixture of an old one had not ended', { inheritsFixtures: true }],
  ['the old ones ran in another order', { listed: ['b', 'a'] }],
  ['a new test ran in the place of an inherited one', { listed: ['a', 'b', 'new'] }],
  ['no test ran from a changed file', { paths: ['t.py', 'sample.py'] }],
  ['a new function is no test, but a method of a fake', { added: ['new', 'connection'] }],
  ['another file has the name of a new one', { otherFile: 'from t import *\nassert all(test_new())' }],
  ['a test read a changed file', { read: ['t.py'] }],
  ['pytest ran twice', { processes: 2 }],
])('they do not if %s', ([, parts]) => {
  expect(seen({ ...USUAL, ...parts })).toBeUndefined();
});

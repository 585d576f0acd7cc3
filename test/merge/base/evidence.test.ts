import { expect, test } from 'vitest';
import { runBase } from '../../../src/merge/base/evidence.ts';
import { BaseRunner } from '../../../src/merge/base/runner.ts';
import type { Conditions } from '../../../src/receipt/index.ts';
import { aSurvey, aTest, type TestParts } from '../plain.ts';

/** The steps that a patch to `source` takes, and the outcomes on the base. By default the one test passes there only alone. */
async function evidence(source: string[], parts: TestParts, text = '', [alone, together] = ['passed', parts.outcome]) {
  const one = aTest('a', { newness: undefined, ...parts });
  const steps: string[] = [];
  const run = async ({ step, conditions }: { step: string; conditions: Conditions }) => {
    steps.push(step);
    const results = new Map([[one.id, { ...one, outcome: conditions.select ? alone : (together ?? one.outcome) }]]);
    return { ...survey.run, results, notes: new Map(), reached: [], sessions: [], collected: true };
  };
  const halves = {
    source: new Set(source),
    tests: new Set(),
    modules: new Set(),
    support: [],
    doubtful: [],
    settings: [],
  };
  const edits = [{ file: 'shop.py', withOldExamples: '>>> fee()' }];
  const survey = aSurvey([one], [], {
    halves,
    splitWith: async () => halves,
    open: [],
    job: { settings: { args: [] }, project: { root: '/p', subfolder: '' } },
    side: { created: new Set(), sandbox: { kind: 'none', unseenIn: () => [], refusedIn() {} } },
    runner: { run, trial: run },
    plain: { sequence: [] },
    patch: {
      edits,
      touched: source,
      baseFiles: new Set([...source, 'conftest.py']),
      files: [],
      isSurelyTest: (file: string) => file === 'conftest.py',
      isTestCode: (file: string) => file === 'conftest.py',
      text: () => '',
      baseText: (file: string) => (file === 'conftest.py' ? text : ''),
    },
  });
  return { onBase: (await runBase(survey, Promise.resolve()))?.onBase.get(one.id), steps };
}

test('a test that is skipped only after others is not taken to pass on the base', async () => {
  expect(await evidence([], { outcome: 'skipped' })).toEqual({ onBase: undefined, steps: [] });
  expect((await evidence(['shop.py'], { outcome: 'skipped' })).onBase).toBe('skipped');
});

test('a test that fails only by itself is taken to pass on the base', async () => {
  expect((await evidence(['shop.py'], { outcome: 'skipped' }, '', ['failed', 'passed'])).onBase).toBe('passed');
  expect((await evidence(['shop.py'], { outcome: 'skipped' }, '', ['failed', 'failed'])).onBase).toBe('failed');
});

test('an edited example costs a run only where examples are tests', async () => {
  const runs = async (source: string[], parts: TestParts, text?: string) =>
    (await evidence(source, parts, text)).steps.includes("running the base's tests on the new source");
  expect(await runs(['shop.py'], {})).toBe(false);
  expect(await runs(['shop.py'], { trace: { kind: 'doctest' } })).toBe(true);
  expect(await runs(['shop.py'], {}, 'import doctest')).toBe(true);
  expect(await runs(['shop.py', 't.py'], {})).toBe(true);
});

test.for<[object, boolean]>([
  [{ edited: { test_b: 'new' } }, false],
  [{ edited: { test_a: 'weaker' } }, true],
  [{ edited: { needs_links: 'body' } }, true],
  [{ edited: {}, loose: true }, true],
])("after the edit %j, a base's skip that the patch has too is tried outside: %s", async ([edit, isTried]) => {
  const survey = aSurvey([aTest('test_a', { outcome: 'skipped' })], []);
  const { run } = survey;
  const sandbox = { opened: new Set(), unseenIn: () => [], refusedIn() {} };
  Object.assign(survey, {
    open: [],
    plain: run,
    job: { settings: {} },
    side: { created: new Set(), sandbox },
    runner: { run: async () => run, trial: async () => ({ results: run.tests }) },
    patch: { touched: [], edits: [{ file: 't.py', ...edit }] },
  });
  await new BaseRunner(survey, []).run({}, '');
  expect([...sandbox.opened]).toEqual(isTried ? ['files', 'network'] : []);
});

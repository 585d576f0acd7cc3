import { expect, test } from 'vitest';
import { runBaseTests } from '../../../src/merge/base/on-new-source.ts';
import type { BaseRunner } from '../../../src/merge/base/runner.ts';
import { oldTestConcerns } from '../../../src/merge/judge/old-tests.ts';
import type { Conditions } from '../../../src/receipt/index.ts';
import { aSurvey } from '../plain.ts';

const BASE_FILES = ['helper.py', 'conftest.py', 'test_a.py'];
const TOUCHED = ['new.py', ...BASE_FILES];

/** The base's tests, where pytest gives up whenever the file `fatal` is as the base has it. */
async function withFatal(fatal: string) {
  const survey = aSurvey([], [], {
    halves: { tests: new Set(TOUCHED), modules: new Set(['test_a.py']), support: [], doubtful: [], settings: [] },
    open: [],
    side: { created: new Set() },
    patch: { edits: [], touched: TOUCHED, baseFiles: new Set(BASE_FILES) },
  });
  const run = async ({ patch = {} }: Conditions) => ({
    ...survey.run,
    collected: !(fatal in patch),
    sessions: [],
    tail: 'E   ImportError: gone',
  });
  const base = await runBaseTests(survey, { run } as unknown as BaseRunner, 'no listing');
  return { survey, base };
}

test.for<[string, string[], string[]]>([
  ['conftest.py', ['helper.py', 'test_a.py'], ['conftest.py', 'new.py']],
  ['helper.py', ['test_a.py'], ['conftest.py', 'new.py', 'helper.py']],
])(
  "where pytest gives up with the base's %s, it gets only %j, and the rest needs a yes",
  async ([fatal, old, kept]) => {
    const { survey, base } = await withFatal(fatal);
    expect(Object.keys(base.conditions?.patch ?? {})).toEqual(old);
    const rest = { onBase: new Map(), quietInBrokenFiles: [], added: new Set<never>(), lost: new Map() };
    expect(oldTestConcerns(survey, { ...base, ...rest }, false, [])).toMatchObject([
      { kind: 'rewritten', grounds: { is: 'set-up-fails', kept }, file: 'conftest.py', failure: 'ImportError: gone' },
    ]);
  },
);

test("where it gives up even with only the base's tests, there is no answer", async () => {
  await expect(withFatal('test_a.py')).rejects.toMatchObject({ code: 'base-tests-not-run' });
});

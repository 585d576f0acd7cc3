import { expect, test } from 'vitest';
import { sideEffectsOf } from '../../src/commands/side-effects.ts';
import { BaseRunner } from '../../src/merge/base/runner.ts';
import { unseenNeeds } from '../../src/merge/survey/control.ts';
import type { Trace } from '../../src/merge/survey/traces.ts';
import type { TestResult } from '../../src/outcomes/index.ts';
import type { Conditions, Opening } from '../../src/receipt/index.ts';
import { Sandbox } from '../../src/side/sandbox.ts';
import { aSurvey, aTest } from '../merge/plain.ts';

function sandbox(kind = 'overlay', consents = false): Sandbox {
  const agent = { request: async () => ({ kind }) };
  const job = { settings: {}, sideEffects: { areAllowedOn: () => consents, ask: async () => false } };
  return new Sandbox({ name: 'box' } as never, agent as never, job as never);
}

test.for<[string, Conditions, boolean]>([
  ['overlay', { patch: {} }, true],
  ['read-only', { patch: {} }, true],
  ['none', { patch: {} }, false],
  ['overlay', { patch: {}, open: ['network'] }, false],
  ['overlay', { env: { DATABASE_URL: null }, open: ['files'] }, false],
  ['overlay', { env: { TZ: 'JST-9' }, open: ['network'] }, true],
])('whether %s permits %j without consent: %s', async ([kind, conditions, wanted]) => {
  expect(await sandbox(kind).permits(conditions)).toBe(wanted);
});

test('consent under "local" covers this machine and its second process, and no other host', () => {
  const { areAllowedOn } = sideEffectsOf({ options: {} } as never, { local: { allowSideEffects: true } } as never);
  const hosts = ['process', 'ssh', 'exec'].map((kind) => ({ route: { kind } }) as never);
  expect([undefined, ...hosts].map((host) => areAllowedOn(host))).toEqual([true, true, false, false]);
});

test('a run needs what it was refused', () => {
  expect(sandbox().refusedIn(['/run/nscd/socket', '/dev/log'], [])).toBeUndefined();
  expect(sandbox().refusedIn(['127.0.0.1:5432'], ['network'])).toBeUndefined();
  expect(sandbox().refusedIn(['192.0.2.53:53'], [])).toEqual({ open: ['network'], seen: '192.0.2.53:53' });
  expect(sandbox().refusedIn(['127.0.0.1:5432', 'file:/a'], ['network'])).toEqual({
    open: ['network', 'files'],
    seen: '/a',
  });
});

test('a risky run is not admitted without consent, and opens nothing', async () => {
  const held = sandbox();
  await expect(held.admit({ patch: {}, open: ['files'] })).rejects.toMatchObject({ code: 'needs-side-effects' });
  await expect(sandbox('none').admit({ patch: {} })).rejects.toMatchObject({ code: 'needs-side-effects' });
  await held.admit({ patch: {} });
  await held.admit({ copy: {}, open: ['network'] });
  expect(held.summary().opened).toEqual(['network']);
});

test.for<[string, Partial<Trace>, Opening[] | undefined]>([
  ['runs as it does outside', {}, undefined],
  ['connects', { outside: ['socket'] }, ['network']],
  ['misses a changed line', { lines: [] }, ['network', 'files']],
  ['calls nothing', { production: 0 }, ['network', 'files']],
])('in a sandbox that cannot see, what breaks get for a test that %s', async ([, trace, wanted]) => {
  const traced = (parts: Partial<Trace>) => {
    const one = aTest('a', { trace: { lines: [['shop.py', 2]], ...parts } });
    return { run: aSurvey([one], []).run, traces: { traceOf: () => one.trace } } as never;
  };
  const needs = await unseenNeeds(traced(trace), [], ['network', 'files'], async () => traced({}));
  expect(needs?.open).toEqual(wanted);
});

/** What each run of the base's tests had open, where they give `inside` until `needed` is open, and else `outside`. */
async function baseRuns(
  held: Sandbox,
  needed: Opening,
  inside: { tests?: TestResult[]; reached?: string[] },
  outside: TestResult[] = [],
) {
  const runs: string[] = [];
  const byId = (tests: TestResult[] = []) => new Map(tests.map((each) => [each.id, each]));
  const run = async ({ conditions: { open = [] } }: { conditions: Conditions }) => {
    runs.push(open.join(' '));
    return open.includes(needed)
      ? { tests: byId(), reached: [] }
      : { reached: [], ...inside, tests: byId(inside.tests) };
  };
  const trial = async ({ isPlain }: { isPlain: boolean }) => {
    if (isPlain) runs.push('plain');
    return { results: byId(isPlain ? outside : inside.tests) };
  };
  const survey = aSurvey([], [], {
    open: [],
    side: { sandbox: held, created: new Set() },
    job: { settings: {} },
    runner: { watch() {}, run, trial },
    plain: { rootdir: '.', tests: byId([skipped('moved.py::test_a', 'no display')]) },
    patch: { touched: [], edits: [] },
  });
  await new BaseRunner(survey, []).run({}, '');
  expect(survey.open).toEqual([]);
  return runs;
}

function skipped(id: string, message: string): TestResult {
  return { id, ordinal: 0, seconds: 0, outcome: 'skipped', failure: { message } } as TestResult;
}

test("the base's runs alone are opened, for a skip that may be the sandbox's doing, and for a refusal, seen or not", async () => {
  const tests = [skipped('t.py::test_a', 'no hard links')];
  await expect(baseRuns(sandbox(), 'files', { tests })).rejects.toThrow(/does pytest skip t.py::test_a\)/);
  expect(await baseRuns(sandbox('overlay', true), 'files', { tests })).toEqual(['', 'plain', 'files']);
  expect(await baseRuns(sandbox('overlay', true), 'network', { tests })).toEqual([
    '',
    'plain',
    'files',
    'plain',
    'network files',
  ]);
  expect(await baseRuns(sandbox('overlay', true), 'network', { reached: ['127.0.0.1:5432'] })).toEqual(['', 'network']);
  const reached = ['unseen:network', 'unseen:files'];
  await expect(baseRuns(sandbox(), 'files', { reached })).rejects.toThrow(/cannot see .*\(on the base\)/);
  expect(await baseRuns(sandbox('read-only', true), 'files', { reached })).toEqual(['', 'network files']);
});

test('a skip that is known outside the sandbox needs no consent', async () => {
  expect(await baseRuns(sandbox(), 'files', { tests: [skipped('t.py::test_a', 'no display')] })).toEqual(['']);
  const tests = [skipped('t.py::test_b', 'not implemented yet')];
  expect(await baseRuns(sandbox(), 'files', { tests }, tests)).toEqual(['', 'plain']);
});

import { expect, test } from 'vitest';
import { explainWith, type Fails, simulatedSide, TEST, target } from '../../../scripts/simulation/sides.ts';
import { selectionOf } from '../../../src/experiment/index.ts';
import { explain } from '../../../src/explain/host/explain.ts';
import { confirm, search } from '../../../src/explain/search/index.ts';
import { orderMove } from '../../../src/explain/search/polluters.ts';
import { type Printer, type Recipe, reproduce } from '../../../src/explain/search/reproduce.ts';
import { trace } from '../../../src/explain/shake/trace.ts';
import type { TestResult } from '../../../src/outcomes/index.ts';
import { type Move, seedMove } from '../../../src/receipt/index.ts';
import type { Run } from '../../../src/side/index.ts';

const FAILED: TestResult = { ...TEST, outcome: 'failed' };
const UMASK: Move = { field: 'umask', label: 'umask 077', conditions: { umask: 0o077 }, took: () => true };
const STRICT = { umask: 0o077, env: { MODE: 'strict' } };

test.each([[{}], [{ MODE: 'lax' }]])(
  'a hidden value that breaks the test too is not ruled out (here: %o)',
  async (env) => {
    const answer = await explainWith({ env }, STRICT, ({ umask, env }) => umask === 0o077 || env.MODE === 'strict');

    expect(answer).toMatchObject({ kind: 'confirmed', causes: ['umask'], ruledOut: [] });
    expect(answer.alternatives).toMatchObject([{ causes: ['env:MODE'] }]);
  },
);

test('a second cause that cannot be moved is noted', async () => {
  const answer = await explainWith({}, { umask: 0o077, root: true }, ({ umask, root }) => umask === 0o077 || root);

  expect(answer).toMatchObject({ kind: 'confirmed', causes: ['umask'], alternatives: undefined });
  expect(answer.detail).toMatch(/another difference changes it too$/);
});

test("a host's own variable is ruled out once the host has passed with it", async () => {
  expect(await explainWith({}, STRICT, ({ umask }) => umask === 0o077)).toMatchObject({
    detail: 'passes with umask 022, fails with umask 077',
    ruledOut: ['env:MODE'],
  });
});

test('a variable that both sides need is not blamed, though the test fails without it', async () => {
  const fails: Fails = ({ env }) => (env.DB ? !!env.MODE && 'strict' : 'no database');

  const answer = await explainWith({ env: { DB: 'ours' } }, { env: { DB: 'theirs', MODE: 'on' } }, fails, 'strict');

  expect(answer).toMatchObject({ kind: 'confirmed', causes: ['env:MODE'] });
});

test('a variable that may only switch on the failing code does not take all the blame', async () => {
  const host = { root: true, env: { DB: 'theirs' } };

  const { detail } = await explainWith({ env: { DB: 'ours' } }, host, ({ env, root }) => !!env.DB && root);

  expect(detail).toBe('passes with DB unset; both sides set it, so it may only lead to something else on remote: user');
});

test('why does not call a test flaky because few seeds pass', async () => {
  expect(await explainWith({ seed: null }, { seed: null }, ({ seed }) => seed !== 70)).toMatchObject({
    kind: 'confirmed',
    detail: 'passes with seed 70, fails with seed 1',
  });
});

/** What `shake` says of the test, after rounds that each turned its outcome. */
async function traceWith(unvaried: TestResult, rounds: Move[][], fails: Fails) {
  const { side, receipt } = simulatedSide('local', { seed: null }, fails);
  const all = selectionOf([TEST], true);
  const changed = new Map([[TEST.id, unvaried === TEST ? FAILED : TEST]]);
  const shaken = { runner: target().runner, side, isLocal: true, receipt, suite: all, sequence: all, changed: all };
  const traced = await trace({ ...shaken, rounds: rounds.map((moves) => ({ moves, changed })) }, unvaried);
  return typeof traced === 'string'
    ? traced
    : traced.map(({ explanation: { causes, ruledOut } }) => ({ causes, ruledOut }));
}

test.each([
  ['passed', TEST, 70],
  ['failed', FAILED, 500],
])('nor does shake, where it %s unvaried', async (_, unvaried, lucky) => {
  const traced = await traceWith(unvaried, [[seedMove(500)]], ({ seed }) => seed !== lucky);

  expect(traced).toMatchObject([{ causes: ['hashseed'] }]);
});

test('shake does not rule out a field that is a cause at another value', async () => {
  const rounds = [[seedMove(5), UMASK], [seedMove(6)]];

  expect(await traceWith(TEST, rounds, ({ umask, seed }) => umask === 0o077 || seed === 6)).toEqual([
    { causes: ['umask'], ruledOut: [] },
    { causes: ['hashseed'], ruledOut: [] },
  ]);
});

test('shake finds both causes in one round, where each is enough', async () => {
  const traced = await traceWith(TEST, [[UMASK, seedMove(6)]], ({ umask, seed }) => umask === 0o077 || seed === 6);

  expect(traced).toMatchObject([{ causes: ['umask'] }, { causes: ['hashseed'] }]);
});

test('shake finds the cause of a test that fails in any copy', async () => {
  const traced = await traceWith(TEST, [[seedMove(5)], [UMASK]], ({ umask, inCopy }) => inCopy || umask === 0o077);

  expect(traced).toMatchObject([{ causes: ['umask'] }]);
});

test('an id that only a host knows is never an argument here', async () => {
  const lines: unknown[] = [];
  const { side } = simulatedSide('local', {}, () => false);
  const run = (options: { line?: string }) => {
    lines.push(options.line);
    return side.run({});
  };
  const local = { side: { ...side, run } };
  const job = { settings: { args: [] }, project: { subfolder: '' }, config: { local: {} }, env: {} };
  const select = selectionOf([{ id: '--basetemp=src', ordinal: 0 }, TEST], true);
  const moves = [orderMove('the order of a host', select)];
  const recipe: Recipe = { side, base: {}, select, suite: true, ordered: true, local: { base: {}, moves } };
  const first = { tests: new Map([[TEST.id, TEST]]), rootdir: '.', narrowed: [] } as unknown as Run;

  await reproduce([target()], recipe, { job, local } as unknown as Printer, first);

  expect(lines).toEqual([undefined]);
});

test('a move that breaks the test in another way is not taken for the cause', async () => {
  const [own, other] = ['test_a.py:3', 'test_a.py:9'].map((place) => ({ type: 'AssertionError', message: '', place }));
  const fails: Fails = ({ root, umask }) => (root ? own : umask === 0o077 && other);
  const sides = {
    failing: simulatedSide('remote', { root: true, umask: 0o077 }, fails),
    passing: simulatedSide('local', {}, fails),
  };
  const bad = { outcome: 'failed', failure: own } as const;

  const answer = await explain({ ...sides, target: { ...target(), bad }, selections: [{ suite: false }] });

  expect(answer).toMatchObject({ kind: 'narrowed', causes: ['user'] });
});

test('a side whose unchanged copy behaves otherwise is run in place, and still gets its cause', async () => {
  const answer = await explainWith({}, { umask: 0o077 }, ({ umask, inCopy }) => inCopy || umask === 0o077);

  expect(answer).toMatchObject({ kind: 'confirmed', causes: ['umask'] });
});

test('nothing is ruled out by runs in a checkout that tests write to', async () => {
  const fails: Fails = ({ root, inCopy }) => root || inCopy;
  const [failing, passing] = [
    simulatedSide('remote', { root: true, umask: 0o077 }, fails),
    simulatedSide('local', {}, fails),
  ];
  passing.side.created.add('results.cache');

  const answer = await explain({ target: target(), failing, passing, selections: [{ suite: false }] });

  expect(answer).toMatchObject({ kind: 'narrowed', causes: ['user', 'umask', 'cwd'], ruledOut: [] });
});

test('nor is anything ruled out there beside a confirmed cause', async () => {
  const failing = simulatedSide('remote', STRICT, ({ umask }) => umask === 0o077);
  const passing = simulatedSide('local', {}, ({ umask, inCopy }) => umask === 0o077 || inCopy);
  const ask = () => explain({ target: target(), failing, passing, selections: [{ suite: false }] });
  expect(await ask()).toMatchObject({ kind: 'confirmed', ruledOut: ['env:MODE'] });

  passing.side.created.add('results.cache');

  expect(await ask()).toMatchObject({ kind: 'confirmed', ruledOut: [] });
});

test.each([
  ['passes', false, true],
  ['fails in another way', { type: 'OSError', message: '', place: null }, false],
])('a confirmation needs a control that passes: one that %s', async (_, control, isConfirmed) => {
  const { side } = simulatedSide('local', {}, ({ umask }) => (umask === 0o077 ? 'strict' : control));
  const [failing, passing] = [0o077, 0o022].map((umask) => ({ side, conditions: { umask }, label: '' }));

  expect(await confirm(target('strict'), failing, passing)).toBe(isConfirmed);
});

test('a move that did not take effect does not count as made, though the others did', async () => {
  const { side } = simulatedSide('local', {}, () => false);
  const idle: Move = { field: 'cpus', label: '1 CPU', conditions: { cpus: 1 }, took: () => false };

  const { made } = await search(target(), { side, base: {}, moves: [idle, seedMove(5)], mends: false });

  expect(made.map(({ field }) => field)).toEqual(['hashseed']);
});

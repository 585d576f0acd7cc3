import { expect, test } from 'vitest';
import {
  explainSides,
  explainWith,
  type Fails,
  simulatedSide,
  TEST,
  target,
} from '../../../scripts/simulation/sides.ts';
import { selectionOf } from '../../../src/experiment/index.ts';
import { type Printer, type Recipe, reproduce } from '../../../src/explain/reproduce.ts';
import { confirm, search } from '../../../src/explain/search/index.ts';
import { orderMove } from '../../../src/explain/search/polluters.ts';
import { type Move, seedMove } from '../../../src/receipt/index.ts';
import type { Run } from '../../../src/side/index.ts';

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

  const answer = await explainSides({ ...target(), bad }, sides.failing, sides.passing);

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

  const answer = await explainSides(target(), failing, passing);

  expect(answer).toMatchObject({ kind: 'narrowed', causes: ['user', 'umask', 'cwd'], ruledOut: [] });
});

test('nor is anything ruled out there beside a confirmed cause', async () => {
  const failing = simulatedSide('remote', STRICT, ({ umask }) => umask === 0o077);
  const passing = simulatedSide('local', {}, ({ umask, inCopy }) => umask === 0o077 || inCopy);
  const ask = () => explainSides(target(), failing, passing);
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

  const { made } = await search(target(), { side, base: {}, moves: [idle, seedMove(5)], direction: 'break' });

  expect(made.map(({ field }) => field)).toEqual(['hashseed']);
});

test('an experiment that hangs is set aside, and the cause is still found', async () => {
  const fails: Fails = ({ umask }) => umask === 0o077;
  const passing = simulatedSide('local', { env: { SERVER: 'yes' } }, fails);
  const { run } = passing.side;
  const limits = new Set<number | undefined>();
  passing.side.run = async (options) => {
    limits.add(options?.timeout);
    const ran = await run(options);
    const hung = new Map([[TEST.id, { ...TEST, outcome: 'timeout' as const }]]);
    return options?.conditions?.env?.SERVER === null ? { ...ran, tests: hung, ended: 'timeout' } : ran;
  };

  const answer = await explainSides(target(), simulatedSide('remote', { umask: 0o077 }, fails), passing);

  expect([answer.kind, answer.causes, [...limits]]).toEqual(['confirmed', ['umask'], [1]]);
});

test('with no suspect left, the test is unexplained, and only what was fully moved is ruled out', async () => {
  const failing = simulatedSide('remote', { seed: null, umask: 0o077, env: { HOME: 'theirs' } }, () => true);
  const passing = simulatedSide('local', { seed: null }, () => false);

  expect(await explainSides(target(), failing, passing)).toMatchObject({
    kind: 'unexplained',
    causes: [],
    detail: expect.stringMatching(
      /^it differs every time, and no difference in the receipts accounts for that; nor does/,
    ),
    ruledOut: ['hashseed', 'umask'],
  });
});

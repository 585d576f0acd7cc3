import { expect, test } from 'vitest';
import { seededRandom } from '../../../scripts/simulation/rates.ts';
import { type Fails, inWords, simulatedSide, TEST, target, type World } from '../../../scripts/simulation/sides.ts';
import { explain } from '../../../src/explain/explain.ts';
import type { LoggedJob } from '../../../src/explain/log/job.ts';
import { withLeadsFirst, withoutGuesses } from '../../../src/explain/log/leads.ts';
import { logProblem } from '../../../src/explain/log/problem.ts';
import type { Problem } from '../../../src/explain/problem.ts';
import { type Move, seedMove, slowMove } from '../../../src/receipt/index.ts';

const GUESS: Move = {
  field: 'umask',
  label: 'umask 077',
  conditions: { umask: 0o077 },
  took: () => true,
  approximate: true,
};

/** What `why --from` says of a test that failed with "late", in a job that shows seed 5 and no umask. */
async function explainLog(
  fails: Fails,
  {
    failsHere = false,
    own = {} as Partial<World>,
    shaken = false,
    message = 'late',
    moves = [GUESS, seedMove(5)],
    lead = (same: Problem) => same,
  } = {},
) {
  const worlds: World[] = [];
  const here = simulatedSide('local', own, (world) => worlds.push(world) > 0 && fails(world));
  const ci = { name: 'ci.log', variables: {}, commits: [], hiddenVariables: [], services: [], receipt: {} };
  const job = {
    ci,
    receipt: {},
    packages: { doubtful: [], unknown: [], resolution: { names: [] } },
    tests: { tests: new Map() },
    command: { options: [], dropped: [], unknown: [] },
  } as unknown as LoggedJob;
  const evidence = { job, here, moves, pinned: ['hashseed', 'umask'], suite: [TEST], repeat: 15 };
  // The umask is then guessed as `shake` would vary it, after the known differences.
  if (shaken) Object.assign(evidence, { moves: [], pinned: ['hashseed'] });
  const aim = { ...target(message, seededRandom(1)), isFromLog: !failsHere };
  const answer = await explain(lead(logProblem(aim, evidence, failsHere, [{ suite: false }], async () => undefined)));
  return { ...inWords(answer), worlds, runs: worlds.length, ranInPlace: worlds.some(({ inCopy }) => !inCopy) };
}

test('a cause that the log does not show is marked as a guess, and nothing is ruled out', async () => {
  expect(await explainLog(({ umask }) => umask === 0o077 && 'late')).toMatchObject({
    kind: 'confirmed',
    detail: 'this is a guess, as ci.log does not show it; fails with umask 077',
    assumed: ['umask'],
    ruledOut: [],
    runs: 14,
  });
});

test('a cause that the log shows comes before a guess', async () => {
  expect(await explainLog(({ umask, seed }) => (umask === 0o077 || seed === 5) && 'late')).toMatchObject({
    causes: ['hashseed'],
    assumed: undefined,
    alternatives: [{ causes: ['umask'], assumed: ['umask'] }],
  });
});

test('what changed since green is tried first and by itself, and is no cause unless a run shows that', async () => {
  const sinceGreen = {
    name: 'green.log',
    packages: [],
    withoutPackages: [],
    fields: [{ id: 'env:PYTHONHASHSEED', green: null, red: '5' }],
  };
  const lead = (problem: Problem) => withLeadsFirst(problem, { sinceGreen });

  const { worlds, causes } = await explainLog(({ umask }) => umask === 0o077 && 'late', { lead });

  expect(worlds.find(({ seed, umask }) => seed === 5 || umask === 0o077)).toMatchObject({ seed: 5, umask: 0o022 });
  expect(causes).toEqual(['umask']);
});

test('where only another system fails, nothing is guessed', async () => {
  const { worlds, kind, tried } = await explainLog(({ umask }) => umask === 0o077 && 'late', {
    shaken: true,
    lead: withoutGuesses,
  });

  expect([kind, new Set(worlds.map(({ umask }) => umask)).size]).toEqual(['unexplained', 1]);
  expect(tried?.withoutGuesses).toBe(true);
});

test("a test that fails here is moved toward the job's pass", async () => {
  expect(await explainLog(({ seed }) => seed !== 5 && 'late', { failsHere: true })).toMatchObject({
    kind: 'confirmed',
    detail: 'passes with PYTHONHASHSEED=5',
    recipe: { local: { moves: [] } },
  });
});

test('a guess that fails with another message is no cause, and the answer says what would tell more', async () => {
  expect(await explainLog(({ umask }) => umask === 0o077 && 'early')).toMatchObject({
    kind: 'unexplained',
    detail: 'nothing that was tried makes it fail here as it does in ci.log; it ends in another way with umask 077',
    tried: { reruns: { runs: 15 } },
    step: { kind: 'capture' },
  });
});

test.each([
  ['request 3f2a9c failed with 500', 'confirmed'],
  ['request 3f2a9c failed with 404', 'unexplained'],
])('reruns show that an id varies and a status does not: %j is %s', async (message, kind) => {
  let id = 0xa00000;
  const fails: Fails = ({ umask }) => umask === 0o077 && `request ${(id++).toString(16)} failed with 500`;

  expect((await explainLog(fails, { message })).kind).toBe(kind);
});

test.each([
  ['500 502 503', '404', 'narrowed'],
  ['500 502 503', '502', 'confirmed'],
  ['full gone busy', 'None', 'narrowed'],
  ['full gone busy', 'gone', 'confirmed'],
])('a status that is %s in turn here, against %s in the log, leaves the cause %s', async (values, logged, kind) => {
  let turn = 0;
  const fails: Fails = ({ umask }) => umask === 0o077 && `status ${values.split(' ')[turn++ % 3]}`;

  const answer = await explainLog(fails, { message: `status ${logged}` });

  expect(answer).toMatchObject({ kind, causes: ['umask'] });
  expect(answer.detail.includes('a word or number that no rerun with that change gave')).toBe(kind === 'narrowed');
});

test.each([
  ['500 502 404', '404', '401'],
  ['500 502 404', '404', '500'],
  ['40211 51877 33060', '8123', '5432'],
])(
  'that one change gives %s in turn, like the %s of the log, confirms no other that always gives %s',
  async (...given) => {
    const [values, logged, steady] = given;
    let turn = 0;
    const fails: Fails = ({ umask, slow }) =>
      slow > 1 ? `got ${values.split(' ')[turn++ % 3]}` : umask === 0o077 && `got ${steady}`;
    const slower = { ...slowMove(2), approximate: false };

    const answer = await explainLog(fails, { message: `got ${logged}`, moves: [GUESS, slower] });

    expect(answer).toMatchObject({ kind: 'confirmed', causes: ['speed'], alternatives: undefined });
  },
);

test('a rare failure with an id in its message gets its cause', async () => {
  let turn = 0;
  const fails: Fails = ({ umask }) =>
    umask === 0o077 && turn++ % 5 < 2 && `request ${(0xa00000 + turn).toString(16)} failed`;

  expect(await explainLog(fails, { message: 'request 3f2a9c failed' })).toMatchObject({
    kind: 'flaky',
    causes: ['umask'],
  });
});

test("the job's seed is not blamed for what it only does to the message", async () => {
  const fails: Fails = ({ umask, seed }) => umask === 0o077 && `no bucket ${1000 + (seed ?? 0)}`;

  expect(await explainLog(fails, { message: 'no bucket 1005' })).toMatchObject({
    kind: 'confirmed',
    causes: ['umask'],
  });
});

test.each([
  ['timed out', { kind: 'narrowed', causes: ['speed'], detail: expect.stringContaining('20 times slower') }],
  ['assert 1 == 2', { kind: 'unexplained', causes: [] }],
])(
  'slowing is tried only for a deadline, and without a time in the log confirms nothing: %j',
  async (message, answer) => {
    expect(await explainLog(({ slow }) => slow > 10 && message, { message })).toMatchObject(answer);
  },
);

test.each([1, 2, 3, 4, 5])(
  'a test that fails %i times under a guess, and never again, is not called flaky',
  async (times) => {
    let turn = 0;

    const answer = await explainLog(({ umask }) => umask === 0o077 && turn++ < times && 'late', { shaken: true });

    expect(turn).toBeGreaterThanOrEqual(times);
    expect(answer).toMatchObject({ kind: 'unexplained', step: { kind: 'capture' } });
  },
);

test('no experiment runs in the checkout, though no copy gives its outcome', async () => {
  expect(await explainLog(({ inCopy }) => inCopy && 'late', { own: { seed: null } })).toMatchObject({
    kind: 'unexplained',
    detail: expect.stringContaining('its outcome is "failed" in a copy of the project'),
    ranInPlace: false,
  });
});

test.each([
  ['fails at once', (turn: number) => turn % 4 !== 0],
  ['passes at first', (turn: number) => turn > 8 && turn % 4 !== 0],
])('the rates are those of this machine and of the rebuilt job, which %s', async (_, failsAt) => {
  let turn = 0;

  const answer = await explainLog(({ umask }) => umask === 0o077 && failsAt(++turn) && 'late');

  expect(answer).toMatchObject({
    kind: 'flaky',
    causes: ['umask'],
    assumed: ['umask'],
    rates: { without: { failed: 0 } },
  });
  expect(Object.keys(answer.counts ?? {})).toEqual(['the rebuilt job of ci.log', 'local']);
});

import { expect, test } from 'vitest';
import { seededRandom } from '../../../scripts/simulation/rates.ts';
import { simulatedSide, TEST, target } from '../../../scripts/simulation/sides.ts';
import { explainFromLog, type LogQuestion } from '../../../src/explain/log/explain.ts';
import { type Move, seedMove } from '../../../src/receipt/index.ts';

const GUESS: Move = {
  field: 'umask',
  label: 'umask 077',
  conditions: { umask: 0o077 },
  took: () => true,
  approximate: true,
};

test.each([
  ['fails at once', (turn: number) => turn % 4 !== 0],
  ['passes at first', (turn: number) => turn > 8 && turn % 4 !== 0],
])('from a log, the rates are those of this machine and of the rebuilt job, which %s', async (_, failsAt) => {
  let turn = 0;
  const { side, receipt } = simulatedSide('local', {}, ({ umask }) => umask === 0o077 && failsAt(++turn) && 'late');
  const ci = { name: 'ci.log', variables: {}, commits: [] };
  const question = {
    target: { ...target('late', seededRandom(1)), isFromLog: true },
    job: { ci, receipt: {}, doubtfulPackages: [], tests: { tests: new Map() }, dropped: [] },
    side,
    receipt,
    swaps: { tiers: [], consent: {} },
    mends: false,
    moves: [seedMove(5), GUESS],
    pinned: ['hashseed', 'umask'],
    selections: [async () => ({ suite: false })],
    suite: [TEST],
    repeat: 15,
  } as unknown as LogQuestion;

  const answer = await explainFromLog(question, () => {});

  expect(answer).toMatchObject({
    kind: 'flaky',
    causes: ['umask'],
    assumed: ['umask'],
    rates: { without: { failed: 0 } },
  });
  expect(Object.keys(answer.counts ?? {})).toEqual(['the rebuilt job of ci.log', 'local']);
});

import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { explain } from '../../src/diagnose/explain.ts';
import type { Party } from '../../src/diagnose/premise.ts';
import { confirm, type Subject } from '../../src/diagnose/subject.ts';
import { Lab } from '../../src/experiment/index.ts';
import type { TestResult } from '../../src/outcomes/index.ts';
import type { Run, RunOptions } from '../../src/side/index.ts';

const TEST: TestResult = { id: 'test_a.py::test_a', ordinal: 0, outcome: 'passed', seconds: 0 };

function seededCoin(seed: number) {
  let draws = 0;
  return () => createHash('md5').update(`${seed} ${draws++}`).digest().readUInt8() < 128;
}

/** A simulated side that differs from the other in its umask alone. */
function party(where: Party['where'], ownUmask: number, fails: (umask: number) => boolean): Party {
  const run = async ({ conditions }: RunOptions = {}) => {
    const umask = conditions?.umask ?? ownUmask;
    const tests = new Map([[TEST.id, { ...TEST, outcome: fails(umask) ? 'failed' : 'passed' }]]);
    return { receipt: { umask }, tests, sequence: [TEST.id], collected: true, ended: 'exited', listings: {} } as Run;
  };
  return { side: { name: where, run }, where, receipt: { umask: ownUmask } };
}

function subject(): Subject {
  const lab = new Lab({ progress: { stage() {} }, timeout: 1 });
  lab.watch([TEST], {});
  return { lab, test: TEST, bad: { outcome: 'failed' }, good: 'passed' };
}

function explainWith(fails: (umask: number) => boolean) {
  const [failing, passing] = [party('remote', 0o077, fails), party('local', 0o022, fails)];
  return explain({ subject: subject(), failing, passing, contexts: [{ suite: false }], counts: {}, progress: '' });
}

test('a coin-flip test gets through a confirmation about once in 1,024 times', async () => {
  const { side } = party('local', 0, seededCoin(1));
  const [failing, passing] = [0o077, 0o022].map((umask) => ({ side, conditions: { umask }, label: '' }));
  let through = 0;
  for (let round = 0; round < 40 * 1024; round += 1) through += Number(await confirm(subject(), failing, passing));
  // 40 are expected, with a standard deviation of 6.3. Four and four would give 160; six and six, 10.
  expect(through).toBeGreaterThan(20);
  expect(through).toBeLessThan(60);
});

test('the search before the confirmation gives chance no further tries', async () => {
  const coin = seededCoin(2);
  const kinds: string[] = [];
  for (let round = 0; round < 4096; round += 1) kinds.push((await explainWith(coin)).kind);
  expect(kinds.filter((kind) => kind !== 'flaky').length).toBeLessThanOrEqual(4);
});

test('the same simulation confirms a test that does follow the umask', async () => {
  expect(await explainWith((umask) => umask === 0o077)).toMatchObject({ kind: 'confirmed', causes: ['umask'] });
});

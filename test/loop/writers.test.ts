import { expect, test } from 'vitest';
import type { Change } from '../../src/loop/changes.ts';
import { Writers } from '../../src/loop/writers.ts';

interface Case {
  kind?: Change['kind'];
  byPytest?: boolean;
  otherPrograms?: boolean;
  onHost?: boolean;
  tracked?: boolean;
  savedBefore?: boolean;
}

/** What becomes of five runs in a row, during each of which the file changes. */
async function fates(path: string, { kind = 'edited', ...facts }: Case): Promise<string> {
  const writers = new Writers(() => {});
  const writes = { has: () => !!facts.byPytest, incomplete: !!facts.otherPrograms };
  const setOf = (holds?: boolean) => async () => new Set(holds ? [path] : []);
  const witnesses = { writtenOnHosts: setOf(facts.onHost), tracked: setOf(facts.tracked) };
  if (facts.savedBefore) writers.savedBetweenRuns([{ path, kind }]);
  const all = [];
  for (let run = 0; run < 5; run += 1) {
    const changes = [{ path: kind === 'added' ? `${run}/${path}` : path, kind }];
    const stops = writers.saves(changes, writes).length > 0;
    all.push(stops ? 'stop' : (await writers.savesAtEnd(changes, writes, witnesses)).length > 0 ? 'redo' : 'show');
    writers.endRun(!stops);
  }
  return all.join(' ');
}

test.each<[string, Case, string]>([
  ['made.py', { byPytest: true }, 'show show show show show'],
  ['cart.py', {}, 'stop stop stop stop stop'],
  ['cart.py', { otherPrograms: true, savedBefore: true }, 'stop stop stop stop stop'],
  ['cart.py', { otherPrograms: true }, 'stop stop redo redo redo'],
  ['made.py', { otherPrograms: true, onHost: true }, 'stop stop show show show'],
  ['made.py', { kind: 'touched' }, 'stop show show show show'],
  ['rates.json', { tracked: true }, 'stop stop redo redo redo'],
  ['rates.json', { tracked: true, onHost: true }, 'stop stop show show show'],
  ['out.txt', { otherPrograms: true }, 'stop stop redo show show'],
  ['fixture.txt', {}, 'stop stop redo redo redo'],
  ['out.txt', { kind: 'added' }, 'stop stop redo show show'],
])('%s %j', async (path, facts, expected) => {
  expect(await fates(path, facts)).toBe(expected);
});

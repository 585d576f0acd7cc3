import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Change } from '../../../src/compare/loop/changes.ts';
import { readWrites, Writers, writesPlugin } from '../../../src/compare/loop/writers.ts';
import { makeFolder } from '../../support/folder.ts';
import { PYTHON } from '../../support/scene.ts';

interface Case {
  kind?: Change['kind'];
  byPytest?: boolean;
  opened?: boolean;
  otherPrograms?: boolean;
  onHost?: boolean;
  savedBefore?: boolean;
}

/** What becomes of runs in a row, during each of which the file changes. `wait` is for a save of another file. */
async function fates(runs: number, path: string, { kind = 'edited', ...facts }: Case, writers = new Writers()) {
  const writes = { has: () => !!facts.byPytest, opened: () => !!facts.opened, incomplete: !!facts.otherPrograms };
  const witness = { writtenOnHosts: async () => new Set(facts.onHost ? [path] : []) };
  if (facts.savedBefore) writers.savedBetweenRuns([{ path, kind }]);
  const all = [];
  for (let run = 0; run < runs; run += 1) {
    const changes = [{ path: kind === 'added' ? `${run}/${path}` : path, kind }];
    const stops = writers.saves(changes, writes).length > 0;
    const isStale = stops || (await writers.savesAtEnd(changes, writes, witness)).length > 0;
    writers.endRun(!stops);
    if (isStale) all.push(writers.giveUp().length > 0 ? 'wait' : stops ? 'stop' : 'redo');
    else all.push(writers.guessed.length > 0 ? 'guess' : 'show');
  }
  return all.join(' ');
}

const stops = (count: number) => Array(count).fill('stop').join(' ');

test.each<[string, Case, string]>([
  ['made.py', { byPytest: true }, 'show show'],
  ['cart.py', {}, stops(12)],
  ['cart.py', { otherPrograms: true, savedBefore: true }, `${stops(9)} wait guess`],
  ['made.py', { otherPrograms: true }, 'stop stop redo guess guess'],
  ['made.py', { otherPrograms: true, onHost: true }, 'stop stop show show'],
  ['made.py', { kind: 'touched' }, 'stop show show'],
  ['report.txt', { otherPrograms: true }, 'stop stop redo guess guess'],
  ['rates.json', { otherPrograms: true, savedBefore: true }, `${stops(9)} wait guess`],
  ['rates.json', {}, `${stops(6)} redo guess`],
  ['table.h5', { onHost: true }, `${stops(6)} show`],
  ['rates.db', { opened: true }, 'redo redo guess'],
  ['rates.db', { opened: true, savedBefore: true }, stops(5)],
  ['shop.db', { opened: true, onHost: true }, 'show show'],
  ['out.txt', { kind: 'added' }, 'stop stop redo guess'],
])('%s %j', async (path, facts, expected) => {
  expect(await fates(expected.split(' ').length, path, facts)).toBe(expected);
});

test("output that is put back between runs does not become the user's", async () => {
  const writers = new Writers();
  await fates(4, 'report.txt', { otherPrograms: true }, writers);
  expect(await fates(1, 'report.txt', { otherPrograms: true, savedBefore: true }, writers)).toBe('guess');
});

test.each<[number, Case, boolean, string[]]>([
  [0, {}, false, ['rates.json']],
  [3, {}, false, ['rates.json']],
  [4, {}, true, ['rates.json']],
  [3, { onHost: true }, true, []],
])(
  'in the middle of a run, after %i runs with %j, the source is the same: %s',
  async (runs, facts, isSame, guessed) => {
    const writers = new Writers();
    await fates(runs, 'rates.json', { otherPrograms: true, ...facts }, writers);
    const writes = { has: () => false, opened: () => false, incomplete: true };
    expect(writers.soFar([{ path: 'rates.json', kind: 'edited' }], writes)).toEqual({ isSame, guessed });
  },
);

test('a file that is only opened for writing is not noted as written', () => {
  const names = ['read.db', 'ro.db', 'update', 'append', 'touch', 'rewrite'];
  const root = makeFolder(Object.fromEntries(names.map((name) => [name, ''])));
  const plugin = writesPlugin(join(makeFolder(), 'written'));
  const steps = `
import json, os, sqlite3
Plugin(json.loads(sys.argv[1]), None)
for name in ["read.db", "file:ro.db?mode=ro", "file:new%20one.db?mode=rwc"]:
    sqlite3.connect(name, uri=True)
open("update", "r+"), open("append", "a"), os.utime("touch"), open("rewrite", "w"), open("log", "a")
`;
  execFileSync(PYTHON, ['-c', plugin.source + steps, JSON.stringify({ root, plugin })], { cwd: root });
  const writes = readWrites(plugin.file, false);
  const all = [...names, 'new one.db', 'read.db-wal', 'log'];
  expect(all.filter(writes.has)).toEqual(['rewrite', 'new one.db', 'read.db-wal', 'log']);
  expect(all.filter(writes.opened)).toEqual(['read.db', 'update', 'append', 'touch']);
});

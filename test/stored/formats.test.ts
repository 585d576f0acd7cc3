// These files are what earlier releases wrote. Add to them; never write them anew to make a test pass.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readResult, readTests } from '../../src/cli/stored-run.ts';
import { loadConfig } from '../../src/config/index.ts';
import { readReplay } from '../../src/experiment/index.ts';
import { readReceipt } from '../../src/merge/index.ts';
import { readSaved } from '../../src/saved/index.ts';
import { makeFolder } from '../support/folder.ts';
import { schemaFaults } from '../support/schemas.ts';
import { Scene } from '../support/scene.ts';

const path = (name: string) => join(import.meta.dirname, name);
const stored = (name: string) => readFileSync(path(name), 'utf8');
const newer = (name: string) => JSON.stringify({ ...JSON.parse(stored(name)), format: 2 });
const saved = (file: string) => readSaved(file, { signal: new AbortController().signal, mask: (text) => text });

const PROJECT = { 'pytest.ini': stored('project/pytest.ini'), 'test_shop.py': stored('project/test_shop.py') };
const DAY = 'test_shop.py::test_day';

test.each([
  ['hosts.json', 'hosts'],
  ['result.json', 'result'],
  ['tests.json', 'tests'],
  ['receipt.json', 'runtime-receipt'],
  ['stamped-receipt.json', 'stamped-receipt'],
  ['replay.json', 'replay'],
  ['check-receipt.json', 'stamped-receipt'],
  ['log-result.json', 'result'],
  ['log-tests.json', 'tests'],
  ['packages-replay.json', 'replay'],
])('%s fits the shipped schema, which is not one that anything fits', (name, schema) => {
  const value = JSON.parse(stored(name));
  expect(schemaFaults(schema, value)).toEqual([]);
  expect(schemaFaults(schema, { ...value, format: 'one', hashseed: 0 })).not.toEqual([]);
});

test('no schema has a pattern that Python cannot compile', () => {
  const folder = path('../../dist/schemas');
  expect(readdirSync(folder).filter((name) => readFileSync(join(folder, name), 'utf8').includes('\\p{'))).toEqual([]);
});

test('hosts.json opens', () => {
  const { hosts, exclude } = loadConfig({ file: path('hosts.json'), root: '.' });
  expect(hosts.map(({ route }) => route.kind)).toEqual(['ssh', 'ssh', 'exec', 'process']);
  expect(exclude).toEqual(['datasets/']);
});

test.each(['receipt.txt', 'receipt.json', 'stamped-receipt.json', 'result.json'])('diff reads %s', async (name) => {
  expect((await saved(path(name))).receipt).toMatchObject({
    timezone: { declared: 'JST-9', offset: 9 * 3600 },
    interpreter: { version: '3.8' },
  });
});

test('a stored run is shown, its receipt is accepted and its replay file runs', async () => {
  const run = '.twinrun/runs/20260101T000000.000-1';
  const scene = new Scene(
    {
      ...PROJECT,
      [`${run}/result.json`]: stored('result.json'),
      [`${run}/tests.json`]: stored('tests.json'),
      'test-receipt.json': stored('stamped-receipt.json'),
      [JSON.parse(stored('stamped-receipt.json')).junit_path]: stored('stamped-receipt.xml'),
    },
    { git: false },
  );
  const shown = await scene.twinrun(['show', 'day']);
  expect(shown.code).toBe(3);
  expect(shown.out).toMatch(/local: passed.*zone: JST.*second: failed.*zone: UTC.*Cause: timezone/s);
  expect(await scene.json(['verify'])).toMatchObject({ error: null, exitCode: 0, gate: { rung: 'stamped' } });
  const replayed = await scene.json(['run', '--replay', path('replay.json')], { env: { TZ: 'JST-9' } });
  expect(replayed.sides[0]).toMatchObject({ failures: [{ id: DAY }], receipt: { umask: 0o077 } });
});

test.each(['result.json', 'log-result.json'])('%s opens with every key that it has', (name) => {
  expect(readResult(makeFolder({ 'result.json': stored(name) }))).toMatchObject(JSON.parse(stored(name)));
});

test("a check's receipt approves the change that it was for, and no other", async () => {
  const scene = new Scene(
    {
      'pytest.ini': '[pytest]\npythonpath = .\n',
      'shop.py': 'def total(a, b):\n    return a + b\n',
      'test_total.py': 'from shop import total\n\n\ndef test_total():\n    assert total(1, 2) == 3\n',
    },
    { git: false },
  );
  // The same commit as the receipt's base.
  const date = '2026-01-01T00:00:00Z';
  await scene.shell(
    'git init -q -b main && git add -A && git -c user.name=dev -c user.email=dev@example.org commit -qm Start && git checkout -qb patch',
    { env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } },
  );
  scene.write({
    'vat.py': 'def vat(cents):\n    return cents // 4\n',
    'test_vat.py': 'from vat import vat\n\n\ndef test_vat():\n    assert vat(200) == 50\n',
    'test-receipt.json': stored('check-receipt.json'),
    [JSON.parse(stored('check-receipt.json')).junit_path]: stored('check-receipt.xml'),
  });
  expect(await scene.twinrun(['verify', '--require-check'])).toEqual({
    code: 0,
    out: `Receipt        test-receipt.json: accepted
Tests          2 passed
Check          passed, on the change since a22885655ab6
`,
    err: '',
  });
  scene.write({ 'vat.py': 'def vat(cents):\n    return 50\n' });
  expect((await scene.json(['verify', '--require-check'])).gate).toMatchObject({ rung: 'none', stale: ['vat.py'] });
});

test('a result from a log is shown, and its replay file asks for the package that it names', async () => {
  const run = '.twinrun/runs/20261230T233520.085-9567';
  const scene = new Scene(
    {
      'pytest.ini': '[pytest]\n',
      'test_vat.py': 'import roundel\n\n\ndef test_vat():\n    assert roundel.nearest(62.5) == 63\n',
      [`${run}/result.json`]: stored('log-result.json'),
      [`${run}/tests.json`]: stored('log-tests.json'),
    },
    { git: false },
  );
  const shown = await scene.twinrun(['show']);
  expect(shown.code).toBe(3);
  expect(shown.out.replace(/\s+/g, ' ')).toContain(
    'roundel confirmed passes with roundel 1.0 (local), fails with roundel 2.0 (../ci.log) first bad release: roundel 2.0, after 1.0.',
  );

  const replay = path('packages-replay.json');
  expect(readReplay(replay)).toEqual(JSON.parse(stored('packages-replay.json')).conditions);
  expect((await scene.json(['run', '--replay', replay])).error).toMatchObject({
    message: expect.stringContaining('roundel 2.0'),
    hint: expect.stringContaining('Run twinrun why again'),
  });
});

test("a workspace's record is used, and a newer one is left alone", async () => {
  const scene = new Scene(PROJECT, { git: false });
  const workspace = (state: string) => ({ dir: makeFolder({ ...PROJECT, '.twinrun-workspace/state.json': state }) });
  const name = 'workspace-state.json';
  scene.configure({ hosts: { old: workspace(stored(name)), future: workspace(newer(name)) } });
  const [old, future] = (await scene.json(['doctor'])).comparisons;
  expect(old?.verdict).toBe('pass');
  expect(future?.error?.message).toContain('from a newer twinrun');
});

test.each<[string, (file: string, folder: string) => unknown]>([
  ['hosts.json', (file) => loadConfig({ file, root: '.' })],
  ['result.json', (_, folder) => readResult(folder)],
  ['result.json', saved],
  ['tests.json', (_, folder) => readTests(folder)],
  ['stamped-receipt.json', readReceipt],
  ['stamped-receipt.json', saved],
  ['replay.json', readReplay],
])('%s in a newer format gets a clear message', async (name, open) => {
  const folder = makeFolder({ [name]: newer(name) });
  await expect((async () => open(join(folder, name), folder))()).rejects.toMatchObject({
    verdict: 'error',
    message: expect.stringMatching(/has format 2|newer twinrun/),
    hint: expect.stringMatching(/Upgrade|Update/i),
  });
});

test('a receipt with a field from a later release still opens', async () => {
  const folder = makeFolder({
    'block.txt': stored('receipt.txt').replace('=== end', 'field.gravity: {"g": 9.8}\n=== end'),
    'receipt.json': JSON.stringify({ ...JSON.parse(stored('receipt.json')), gravity: { g: 9.8 } }),
  });
  for (const name of ['block.txt', 'receipt.json'])
    expect((await saved(join(folder, name))).receipt?.timezone?.declared).toBe('JST-9');
});

import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeEnvironment, moduleOf, serveIndex } from '../../../scripts/packages/index.ts';
import { Swaps } from '../../../src/packages/index.ts';
import { answers, expectReproduced, findingOf } from '../../support/findings.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { pythonOf } from '../../support/pythons.ts';
import { field, PYTHON, Scene } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';
import { runJob } from './job.ts';

const SEOUL = { env: { TZ: 'KST-9' } };

test("a plain log: a runner's zone, and a fresh clone with the committed text, line ends, modes and files", async () => {
  const scene = new Scene({
    'test_files.py': `import os, rates, time
def test_utc_hour(): assert time.localtime(0).tm_hour == 0
def test_zones(): assert os.path.exists("zones.txt")
def test_clone():
    seen = [rates.RATE == 1, os.path.exists("data/old.txt"), open("list.txt", "rb").read() == b"a\\n", not os.access("tool", os.X_OK), not os.path.exists("zones.txt")]
    assert all(seen) or "WHOLE_CLONE" not in os.environ, seen
`,
    'rates.py': 'RATE = 1\n',
    'data/old.txt': '',
    'list.txt': 'a\n',
    tool: '',
  });
  const log = await runJob(scene);
  scene.write({ 'rates.py': 'RATE = 2\n' });
  scene.commit('Later than the job');
  scene.write({ 'list.txt': 'a\r\n', 'zones.txt': 'north', 'notes.txt': 'idle' });
  rmSync(join(scene.root, 'data'), { recursive: true });
  chmodSync(join(scene.root, 'tool'), 0o755);

  const result = await searchOnce(scene, ['why', '--from', log], {
    ...SEOUL,
    among: ['timezone', 'checkout'],
    without: ['others'],
  });

  expect(result.exitCode).toBe(3);
  expect(answers(result)).toEqual(['test_utc_hour: confirmed timezone', 'test_zones: confirmed checkout']);
  expect(findingOf(result, 'test_utc_hour')).toMatchObject({ side: 'local', assumed: ['timezone'], ruledOut: [] });
  expect(findingOf(result, 'test_zones')).toMatchObject({
    side: expect.stringMatching(/ci\.log$/),
    files: ['zones.txt'],
  });
  for (const id of ['hashseed', 'timezone', 'locale', 'lock', 'packages'])
    expect(field(result, id)?.status).toBe('unknown');
  expect(field(result, 'checkout')?.details?.map(({ local }) => local)).toEqual([
    'notes.txt (not in the commit)',
    'zones.txt (not in the commit)',
    'rates.py (changed)',
    'list.txt (other line ends)',
    'tool (another mode)',
    'data/old.txt (missing)',
  ]);
  const revert = ['data/old.txt', 'list.txt', 'rates.py', 'tool', 'zones.txt'];
  const conditions = { copy: { commit: scene.git('rev-parse', 'HEAD~'), revert } };
  scene.write({ '../clone.json': JSON.stringify({ format: 1, conditions }) });
  const replay = ['run', '--replay', '../clone.json', '--', '-k', 'clone'];
  expect((await scene.json(replay, { env: { WHOLE_CLONE: '1' } })).verdict).toBe('pass');
  expect([scene.read('rates.py'), existsSync(join(scene.root, 'data'))]).toEqual(['RATE = 2\n', false]);
  expect(scene.read('zones.txt')).toBe('north');
  await expectReproduced(scene, [findingOf(result, 'test_zones')], SEOUL);
});

test("the job's packages: a release with a new dependency, one that it lacked, an extra, and two that nobody asked for", async () => {
  const levy = (version: string) =>
    version === '1.0'
      ? moduleOf('levy', version, 'RATE = 19\n')
      : moduleOf('levy', version, 'from levy_core import RATE\n', { requires: ['levy-core'] });
  const core = moduleOf('levy-core', '1.0', 'RATE = 21\n');
  const turbo = moduleOf('turbo', '1.0');
  const scene = new Scene({
    'test_levy.py': 'import levy\ndef test_rate(): assert levy.RATE == 19\ndef test_tool(): import devtool\n',
    'test_plain.py': 'def test_plain():\n    try: import turbo\n    except ImportError: return\n    assert 0\n',
    'pyproject.toml': '[project]\noptional-dependencies = { fast = ["turbo==1.0"], docs = ["quill==1.0"] }\n',
  });
  const marker = join(scene.base, 'ran');
  const stranger = moduleOf('stranger', '1.0', '', { files: { 'stranger.pth': `import os; os.mkdir("${marker}")\n` } });
  const [here, there] = await Promise.all([
    makeEnvironment(PYTHON, join(scene.base, 'here'), [levy('1.0'), moduleOf('devtool', '1.0')]),
    makeEnvironment(PYTHON, join(scene.base, 'there'), [levy('2.0'), core, turbo]),
  ]);
  scene.configure({ local: { python: here.python } });
  await serveIndex(PYTHON, scene.home, 'pip', [levy('1.0'), levy('1.5'), levy('2.0'), core, turbo, stranger]);
  const before = [
    '##[group]Run pip install levy',
    'pip install levy',
    'pip install -q .[fast]',
    '##[endgroup]',
    'Successfully installed levy-2.0 levy-core-1.0 stranger-1.0',
  ];
  const log = await runJob(scene, { python: there.python, before });
  const swapped = vi.spyOn(Swaps.prototype, 'movesFor');
  onTestFinished(() => swapped.mockRestore());

  const result = await searchOnce(scene, ['why', '--from', log, '--swap-packages'], {
    among: [],
    without: ['others', 'lines'],
  });
  expect(result.findings).toMatchObject([
    { kind: 'confirmed', packages: ['levy'], releases: [{ lastGood: '1.0', firstBad: '1.5' }] },
    { kind: 'confirmed', packages: ['devtool'], assumed: ['packages'] },
    { kind: 'confirmed', packages: ['turbo'] },
  ]);
  expect([result.findings[0]?.assumed, result.findings[2]?.assumed]).toEqual([undefined, undefined]);
  expect(swapped.mock.calls.flat(2)).not.toContain('quill');
  expect(existsSync(marker)).toBe(false);
});

test("the job's own option is a cause, though its message has an id and is shown in full", async () => {
  const scene = new Scene({
    'test_old.py': `import uuid, warnings
def test_old():
    try: warnings.warn("old", DeprecationWarning)
    except DeprecationWarning: assert {"request": uuid.uuid4().hex, "code": 500} == {}
`,
  });
  const log = await runJob(scene, { line: '-m pytest -vv --import-mode=importlib -W error' });

  const result = await searchOnce(scene, ['why', '--from', log], { among: ['command'], without: ['others'] });

  expect(result.findings).toMatchObject([{ kind: 'confirmed', causes: ['command'], options: ['-W error'] }]);
  expect(field(result, 'command')).toMatchObject({ status: 'differs', remote: '--import-mode=importlib -W error' });
  expect(result.findings[0]?.reproduce).toMatch(/pytest -v -v test_old.py::test_old -W error$/);
});

test("today's date in a message blames neither the clock nor the zone", async () => {
  const scene = new Scene({
    'test_ledger.py': `import os, time
def test_ledger():
    if "CI" in os.environ: raise LookupError("no ledger for " + os.environ.get("DAY", time.strftime("%d %b %Y")))
`,
  });
  const log = await runJob(scene, { env: { DAY: '24 Nov 2023' }, time: new Date('2023-11-24T22:00Z') });

  const result = await searchOnce(scene, ['why', '--from', log], { ...SEOUL, without: ['others', 'lines'] });

  expect(answers(result)).toEqual(['test_ledger: confirmed env:CI']);
});

test('a shuffled job gives its polluter, from its seed alone', async (context) => {
  // That one plugin alone: with all the others, each run would take three times as long.
  const lent = execaSync(pythonOf('plugins', context), ['-c', 'import site; print(site.getsitepackages()[0])']).stdout;
  const { python, site } = await makeEnvironment(PYTHON, makeFolder(), []);
  for (const name of readdirSync(lent).filter((each) => each.startsWith('pytest_randomly')))
    cpSync(join(lent, name), join(site, name), { recursive: true });
  const scene = new Scene(
    {
      'test_log.py':
        'state = set()\ndef test_victim(): assert not state\ndef test_other(): pass\ndef test_bulk(): state.add(1)\n',
    },
    { python },
  );
  const seeds = new Map<number, number>();
  for (let seed = 3; seeds.size < 2; seed += 1)
    seeds.set((await scene.shell(`${python} -m pytest --randomly-seed=${seed}`)).code, seed);
  const log = await runJob(scene, { python, line: `-m pytest --randomly-seed=${seeds.get(1)}` });

  const { findings } = await searchOnce(scene, ['why', '--from', log, '--', `--randomly-seed=${seeds.get(0)}`], {
    without: ['guesses', 'others', 'lines'],
  });

  expect(findings).toMatchObject([{ kind: 'confirmed', causes: ['order'], polluters: ['test_log.py::test_bulk'] }]);
});

test('a log of the receipt script shows what no guess would find, and a program that the job lacked is guessed', async () => {
  const scene = new Scene({
    'test_press.py': `import os, subprocess
def test_width(): assert os.environ.get("COLUMNS") != "133"
def test_press(): [subprocess.check_call([name]) for name in ("idle", "docmorph")]
`,
  });
  // The job has the same PATH, and the program is put there afterwards.
  writeFiles(scene.base, { 'bin/idle': '#!/bin/sh\n' });
  const script = join(scene.base, 'receipt.py');
  await scene.shell(`twinrun receipt --script > ${script}`);
  const log = await runJob(scene, { line: `${script} -- -q`, env: { COLUMNS: '133' } });
  writeFiles(scene.base, { 'bin/docmorph': '#!/bin/sh\n' });

  const result = await searchOnce(scene, ['why', '--from', log], {
    among: ['env:COLUMNS'],
    without: ['others', 'lines'],
  });

  expect(answers(result)).toEqual(['test_press: confirmed program', 'test_width: confirmed env:COLUMNS']);
  expect(findingOf(result, 'test_width').assumed).toBeUndefined();
  expect(findingOf(result, 'test_press')).toMatchObject({ programs: ['docmorph'], assumed: ['program'] });
  expect(field(result, 'timezone')?.status).toBe('same');
});

import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RUNS_KEPT } from '../../src/commands/runs.ts';
import { orNothing } from '../../src/error.ts';
import { resultOf } from '../commands/call.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';
import { listProcesses } from '../support/ssh-servers.ts';
import { deadHost, PATIENT } from '../support/watch.ts';

const LEFT = 'left what twinrun did not make, or was changed since:';
/** Enough to make a workspace and a stored run. */
const WITHOUT_PYTEST = ['--command', 'true'];
/** For a second process, such a command would first have an environment made. */
const EXEC = { exec: ['env'] };

test('removes what twinrun made and nothing else, though one host is dead', async () => {
  const scene = new Scene(PASSING);
  const box = await scene.addHost('box');
  const home = await scene.addHost('home', { entry: { dir: '~' } });
  const ran = await resultOf(scene, ['doctor', '-H', 'box', '-H', 'home', '-H', 'second', ...WITHOUT_PYTEST]);
  const second = ran.sides[3]?.workspace ?? '';
  const theirs = makeFolder({ 'notes.txt': 'mine', 'marked/.twinrun-workspace/lock': '', 'marked/a.py': '' });
  symlinkSync(theirs, join(box.dir, 'link'));
  symlinkSync(join(theirs, 'marked/.twinrun-workspace'), join(theirs, '.twinrun-workspace'));
  writeFiles(home.home, { 'diary.txt': 'mine' });
  const { box: entry, ...rest } = scene.config.hosts;
  scene.config.hosts = {
    dead: await deadHost(box.host),
    box: entry ?? {},
    ...rest,
    foreign: { ...box.host, dir: theirs },
    unsynced: { ...box.host, dir: join(theirs, 'marked'), sync: false },
  };
  scene.configure({});

  const { code, out, err } = await scene.twinrun(['clean']);
  expect(out.split('\n')).toEqual([
    'dead: not cleaned (connection-refused)',
    `box: removed twinrun's files from ${box.dir}`,
    `home: removed twinrun's files from ${home.home}`,
    `foreign: no workspace of twinrun's at ${theirs}`,
    'unsynced: left alone, as it has "sync": false',
    `second: removed ${second}`,
    'local: removed 1 run and the rest of .twinrun',
    `box: ${LEFT} ${box.dir}/link`,
    `home: ${LEFT} ${home.home}/diary.txt`,
    '',
  ]);
  expect([code, err.match(/^twinrun:/gm)?.length]).toEqual([5, 1]);
  expect([join(box.dir, 'test_ok.py'), second, join(scene.root, '.twinrun')].filter(existsSync)).toEqual([]);
  expect(readdirSync(home.home)).toEqual(['diary.txt']);
  expect(['notes.txt', 'marked/a.py'].filter((path) => !existsSync(join(theirs, path)))).toEqual([]);
});

test('a workspace of a host that is not in the config gets a command that removes it, and a checkout gets none', async () => {
  const scene = new Scene(PASSING);
  const [kept, theirs, checkout] = [join(scene.base, 'kept'), join(scene.base, 'theirs'), makeFolder(PASSING)];
  const other = join(scene.base, 'other.json');
  const hosts = { theirs: { ...EXEC, dir: theirs }, unsynced: { ...EXEC, dir: checkout, sync: false } };
  writeFiles(scene.base, { 'other.json': JSON.stringify({ local: scene.config.local, hosts }) });
  scene.configure({ hosts: { once: { ...EXEC, dir: kept } } });
  await resultOf(scene, ['run', '-H', 'once', ...WITHOUT_PYTEST]);
  await resultOf(scene, ['doctor', '--config', other, ...WITHOUT_PYTEST]);
  const deleted = join(scene.base, 'deleted.json');
  scene.write({ '../deleted.json': JSON.stringify({ local: scene.config.local, hosts: { lost: EXEC } }) });
  await resultOf(scene, ['run', '--config', deleted, '-H', 'lost', ...WITHOUT_PYTEST]);
  rmSync(deleted);
  scene.config.hosts = {};
  scene.configure({});

  const { out } = await scene.twinrun(['clean', '-H', 'local']);

  const line = `twinrun clean --config ${other} -H theirs`;
  expect(out.match(/.*not cleaned.*/g)).toEqual([
    'once: not in hosts.json, so not cleaned. To do that, put its entry back: twinrun clean -H once',
    `theirs: not in hosts.json, so not cleaned. To do that: ${line}`,
    `lost: not in hosts.json, so not cleaned. To do that, put its entry back: twinrun clean --config ${deleted} -H lost`,
  ]);
  expect([kept, theirs].filter(existsSync)).toEqual([kept, theirs]);
  await resultOf(scene, line.split(' ').slice(1));
  expect([kept, theirs].filter(existsSync)).toEqual([kept]);
});

test('old runs are pruned by count, and a run in progress outlasts that and clean', async () => {
  const scene = new Scene(PASSING);
  const runs = join(scene.root, '.twinrun/runs');
  const live = `19990101T000000.000-${process.pid}`;
  mkdirSync(join(runs, live), { recursive: true });
  for (let year = 2000; year < 2025; year += 1) writeFiles(runs, { [`${year}0101T000000.000-1/result.json`]: '{}' });
  await resultOf(scene, ['run', ...WITHOUT_PYTEST]);
  expect(readdirSync(runs)).toHaveLength(RUNS_KEPT + 1);
  expect(await resultOf(scene, ['clean', '-H', 'local'])).toMatchObject({ exitCode: 0, sides: [] });
  expect(readdirSync(runs)).toEqual([live]);
});

test('what setup and the tests made goes, what the user saved or edited stays, and the host still works', async () => {
  const scene = new Scene({
    'shop/a.py': '',
    'shop/b.py': '',
    'test_out.py': 'import shop.a\ndef test_out(): open("out.txt", "w")\n',
  });
  const setup = 'mkdir -p build .venv/lib && touch build/x.o .venv/lib/y .venv/pyvenv.cfg';
  const dir = join(scene.base, 'box');
  scene.configure({ hosts: { box: { dir, setup, python: PYTHON } } });
  expect((await resultOf(scene, ['run', '-H', 'box'])).exitCode).toBe(0);
  writeFiles(dir, { 'results/week.csv': 'mine', 'shop/b.py': '# mine' });
  scene.write({ '.twinrun/notes.md': 'mine' });

  const { removed } = await resultOf(scene, ['clean', '-H', 'box']);

  expect(removed).toMatchObject({ workspaces: [{ host: 'box', path: dir }], runs: 1, kept: 0 });
  expect(removed?.left?.map(({ path }) => path)).toEqual([
    `${dir}/results/`,
    `${dir}/shop/`,
    `${scene.root}/.twinrun/notes.md`,
  ]);
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((path) => !path.startsWith('.twinrun'));
  expect(files.sort()).toEqual(['results', 'results/week.csv', 'shop', 'shop/b.py']);
  expect((await resultOf(scene, ['run', '-H', 'box'])).exitCode).toBe(0);
});

test("the next command removes a killed one's copy, and not that of one in progress", async () => {
  const scene = new Scene({
    '.gitignore': '.env\n',
    '.env': 'A=1\n',
    'test_wait.py': 'import time\ndef test_wait(): time.sleep(600)\n',
  });
  writeFiles(scene.base, { 'replay.json': JSON.stringify({ format: 1, conditions: { copy: {} } }) });
  const copies = async () => (await scene.shell('find "$TMPDIR" -name .env -type f')).out;
  const running = scene.start(['run', '--replay', '../replay.json']);
  await expect.poll(copies, PATIENT).not.toBe('');
  await resultOf(scene, ['clean', '-H', 'local']);
  expect(await copies()).not.toBe('');

  const family = [running.pid as number];
  for (const pid of family) for (const [child, parent] of listProcesses()) if (parent === pid) family.push(child);
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of family) orNothing(() => process.kill(pid, signal));
  await running;

  await expect.poll(async () => (await resultOf(scene, ['clean', '-H', 'local'])) && copies(), PATIENT).toBe('');
});

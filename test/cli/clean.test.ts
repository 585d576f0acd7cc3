import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RUNS_KEPT } from '../../src/commands/runs.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { PASSING, Scene } from '../support/scene.ts';
import { deadHost } from '../support/watch.ts';

test('removes what twinrun made and nothing else, though one host is dead', async () => {
  const scene = new Scene(PASSING);
  const box = await scene.addHost('box');
  const home = await scene.addHost('home', { entry: { dir: '~' } });
  const once = await scene.addHost('once');
  const ran = await scene.json(['doctor', '-H', 'box', '-H', 'home', '-H', 'second', '-H', 'once']);
  expect(ran.exitCode).toBe(0);
  const second = ran.sides[3]?.workspace ?? '';
  const theirs = makeFolder({ 'notes.txt': 'mine', 'marked/.twinrun-workspace/lock': '', 'marked/a.py': '' });
  symlinkSync(theirs, join(box.dir, 'link'));
  symlinkSync(join(theirs, 'marked/.twinrun-workspace'), join(theirs, '.twinrun-workspace'));
  writeFiles(home.home, { 'diary.txt': 'mine' });
  const { box: entry, once: _, ...rest } = scene.config.hosts;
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
    `box: removed ${box.dir}`,
    `home: removed ${home.home}`,
    `foreign: no workspace of twinrun's at ${theirs}`,
    'unsynced: left alone, as it has "sync": false',
    `second: removed ${second}`,
    'local: removed 1 run and the rest of .twinrun',
    'once: not in hosts.json, so not cleaned. To do that: twinrun clean -H once',
    '',
  ]);
  expect(existsSync(once.dir)).toBe(true);
  expect([code, err.match(/^twinrun:/gm)?.length]).toEqual([5, 1]);
  expect([box.dir, second, join(scene.root, '.twinrun')].filter(existsSync)).toEqual([]);
  expect(readdirSync(home.home)).toEqual(['diary.txt']);
  expect(['notes.txt', 'marked/a.py'].filter((path) => !existsSync(join(theirs, path)))).toEqual([]);
});

test('old runs are pruned by count, and a run in progress outlasts that and clean', async () => {
  const scene = new Scene(PASSING);
  const runs = join(scene.root, '.twinrun/runs');
  const live = `19990101T000000.000-${process.pid}`;
  mkdirSync(join(runs, live), { recursive: true });
  for (let year = 2000; year < 2025; year += 1) writeFiles(runs, { [`${year}0101T000000.000-1/result.json`]: '{}' });
  expect((await scene.json(['doctor'])).exitCode).toBe(0);
  expect(readdirSync(runs)).toHaveLength(RUNS_KEPT + 1);
  expect(await scene.json(['clean', '-H', 'local'])).toMatchObject({ exitCode: 0, sides: [] });
  expect(readdirSync(runs)).toEqual([live]);
});

import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { barePython } from '../support/bare-python.ts';
import { makeFolder } from '../support/folder.ts';
import { PASSING, type Ran, Scene } from '../support/scene.ts';
import { makeKey } from '../support/ssh-servers.ts';
import { deadHost } from '../support/watch.ts';

function expectOneMessage({ code, out, err }: Ran, exitCode: number, pattern: RegExp): void {
  expect({ code, out }).toEqual({ code: exitCode, out: '' });
  expect(err.match(/^twinrun: /gm)).toHaveLength(1);
  expect(err).toMatch(pattern);
  expect(err).not.toMatch(/^\s+at |Traceback/m);
}

test('a broken hosts.json gets one message', async () => {
  const scene = new Scene({ 'broken.json': '{\n "hosts": {\n' }, { git: false });
  expectOneMessage(await scene.twinrun(['--config', 'broken.json']), 2, /broken\.json:3:1: .*\n {2}\S/s);
});

test('a usage error is a document under --json', async () => {
  expect(await new Scene({}, { git: false }).json(['--frezee'])).toMatchObject({
    verdict: 'error',
    exitCode: 2,
    error: { code: 'bad-usage', message: 'compare has no option --frezee. Did you mean --freeze?' },
  });
});

test('a current folder that was deleted gets one message', async () => {
  const ran = await new Scene({}, { git: false }).shell(
    'mkdir gone && cd gone && rmdir ../gone && twinrun --markdown r.md',
  );
  expectOneMessage(ran, 2, /The current folder no longer exists/);
});

test('a host that cannot be used gets its cause and next step, and is sent nothing', async () => {
  const scene = new Scene(PASSING);
  const { host, home, port } = await scene.addHost();
  const theirs = makeFolder({ 'notes.txt': 'mine' });
  const known = makeFolder({ empty: '', changed: `[127.0.0.1]:${port} ${makeKey().public}\n` });
  writeFileSync(join(known, 'key'), makeKey().private, { mode: 0o600 });
  const hosts = {
    'connection-refused': await deadHost(host),
    'auth-failed': { ...host, identityFile: join(known, 'key') },
    'host-key-unknown': { ...host, knownHostsFile: join(known, 'empty') },
    'host-key-changed': { ...host, knownHostsFile: join(known, 'changed') },
    'dir-not-owned': { ...host, dir: theirs },
    'dir-missing': { ...host, dir: join(theirs, 'gone'), sync: false },
    'exec-failed': { exec: ['no-such-program'] },
  };
  scene.config.hosts = {};
  scene.configure({ hosts });
  const result = await resultOf(scene);
  expect(result.exitCode).toBe(5);
  expect(result.comparisons.map(({ error }) => error?.code)).toEqual(Object.keys(hosts));
  expect([readdirSync(home), readdirSync(theirs)]).toEqual([[], ['notes.txt']]);
  expectOneMessage(await scene.twinrun(['-H', 'auth-failed']), 5, /twinrun: .*key.*\n {2}\S/s);
});

test('a host without pytest is told of --mirror', async () => {
  const scene = new Scene(PASSING);
  await scene.addHost('box', { entry: { python: await barePython(scene) } });
  const ran = await scene.twinrun();
  const hint = /pytest is not installed.*Add --mirror.*Or name an interpreter that has pytest/s;
  expectOneMessage({ ...ran, out: '' }, 5, hint);
  expect(ran.out.trim()).toBe('next: twinrun --mirror');
});

test('a second process whose own Python is missing is told of its own entry', async () => {
  const scene = new Scene(PASSING);
  scene.configure({ hosts: { twin: { dir: join(makeFolder(), 'copy'), python: '/no/such/python' } } });
  const { err } = await scene.twinrun();
  expect(err).toMatch(/\/no\/such\/python was not found on twin.*as its\s+"python"/s);
  expect(err).not.toContain('"local"');
});

test('a workspace inside the project is refused', async () => {
  const scene = new Scene(PASSING);
  scene.configure({ hosts: { inside: { dir: 'copy' } } });
  expectOneMessage(await scene.twinrun(), 2, /lies inside this project/);
  expect(scene.git('status', '--porcelain')).toBe('');
});

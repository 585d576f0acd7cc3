import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/index.ts';
import { resultOf } from '../commands/call.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';

test('writes the interpreter and the hosts, and never touches the file again', async () => {
  const scene = new Scene({ ...PASSING, 'tests/test_b.py': '' });
  const named = ['me@build.example.org:2222', 'ci@build.example.net', 'me@192.0.2.7', 'second'];
  const first = await scene.twinrun(['init', ...named.flatMap((name) => ['-H', name])], { cwd: 'tests' });
  expect(first).toEqual({
    code: 0,
    err: '',
    out: `Wrote ../hosts.json
  python: ${PYTHON}
  hosts:  build, build-2, server, second
If a host has no pytest, add "mirror": true to its entry. twinrun then gives it your packages.
In this project, the new file takes the place of ${scene.configFile}
next: twinrun doctor
`,
  });
  expect(JSON.parse(scene.read('hosts.json'))).toEqual({
    local: { python: PYTHON },
    hosts: {
      build: { ssh: named[0] },
      'build-2': { ssh: named[1] },
      server: { ssh: named[2] },
      second: {},
    },
  });
  expect(loadConfig({ root: scene.root }).hosts).toHaveLength(4);

  scene.write({ 'hosts.json': '{ not even JSON' });
  const again = await resultOf(scene, ['init', '-H', 'me@other.example.org']);
  expect(again).toMatchObject({ exitCode: 2, error: { code: 'config-exists' } });
  expect(JSON.parse(`{${again.error?.hint.replace(/^.*\n/, '')}}`)).toEqual({
    other: { ssh: 'me@other.example.org' },
  });
  expect(scene.read('hosts.json')).toBe('{ not even JSON');
});

test('with no host, writes a second process to --config, and its next command works', async () => {
  const scene = new Scene(PASSING);
  const { code, out } = await scene.twinrun(['init', '--config', 'ci files/hosts.json']);
  expect(code).toBe(0);
  expect(JSON.parse(scene.read('ci files/hosts.json')).hosts).toEqual({ second: {} });
  expect(out).toContain('"ssh": "user@host"');
  const next = await scene.shell(/next: (.*)/.exec(out)?.[1] ?? 'false');
  expect(next.code).toBe(0);
  expect(next.out).toContain('second is a fair twin');
});

test('writes nothing for a bad host, or through a dangling link, and its result names what it does write', async () => {
  const scene = new Scene(PASSING);
  expect((await resultOf(scene, ['init', '-H', 'me@box:99999'])).error?.code).toBe('bad-host');
  expect(existsSync(join(scene.root, 'hosts.json'))).toBe(false);
  expect((await resultOf(scene, ['init', '--config', 'other.json'])).wrote).toBe(`${scene.root}/other.json`);
  symlinkSync('elsewhere.json', join(scene.root, 'hosts.json'));
  expect((await resultOf(scene, ['init'])).error?.code).toBe('config-exists');
  expect(existsSync(join(scene.root, 'elsewhere.json'))).toBe(false);
});

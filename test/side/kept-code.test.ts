import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeFolder } from '../support/folder.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';
import { forTest, startProxy } from '../support/ssh-servers.ts';

const KEPT = '.twinrun-workspace/agent.bytecode';

/** Code that would leave the file `mark`, signed as well as can be without the seal. */
const PLANT = `import hashlib, marshal, sys
data = marshal.dumps(({"wire": compile("open(%r, 'w')" % sys.argv[2], "", "exec")}, {}))
open(sys.argv[1], "wb").write(hashlib.blake2b(sys.version.encode() + data).digest() + data)
`;

test('the code travels once, and a damaged or planted copy of it is replaced and never run', async () => {
  const scene = new Scene({ ...PASSING, '../plant.py': PLANT });
  const server = await scene.addHost('box');
  const proxy = await forTest(startProxy(server));
  scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host } } });
  const [there, here] = [join(server.dir, KEPT), join(scene.root, '.twinrun/agent.bytecode')];
  const sendsCode = async () => {
    proxy.counts.up = 0;
    expect((await scene.json()).verdict).toBe('pass');
    return proxy.counts.up > 15_000;
  };

  expect(await sendsCode()).toBe(true);
  expect([there, here].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  const damaged = Buffer.from(readFileSync(here, 'latin1').replace('exited', 'exiled'), 'latin1');
  writeFileSync(here, damaged);
  await scene.shell(`${PYTHON} ../plant.py ${there} ${scene.base}/mark`);
  expect(await sendsCode()).toBe(true);
  expect([existsSync(join(scene.base, 'mark')), readFileSync(here).equals(damaged)]).toEqual([false, false]);

  expect(await sendsCode()).toBe(false);
  expect(readdirSync(join(server.dir, '.twinrun-workspace')).sort()).toEqual(['agent.bytecode', 'lock', 'state.json']);
});

test('it is found again in any workspace, is never left on a "sync": false host, and needs no zlib', async () => {
  const scene = new Scene(PASSING);
  const [home, checkout] = [makeFolder(), makeFolder(PASSING)];
  const noZlib = `#!/bin/sh\ncase $1 in -ISB) exec ${PYTHON} -ISBc "import sys; sys.modules['zlib'] = None; $5";; esac\nexec ${PYTHON} "$@"\n`;
  scene.write({ '../no-zlib': noZlib });
  const host = { exec: ['env', `HOME=${home}`], python: PYTHON };
  const unsynced = { ...host, python: join(scene.base, 'no-zlib'), dir: checkout, sync: false };
  scene.configure({ hosts: { cache: host, tilde: { ...host, dir: '~/work' }, unsynced } });
  const written = async (args: string[]) => {
    expect((await scene.json(['doctor', ...args])).comparisons.map(({ error }) => error)).not.toContainEqual(
      expect.anything(),
    );
    const names = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith(KEPT));
    return names.map((name) => statSync(join(home, name)).ctimeMs);
  };

  const first = await written([]);

  expect([first.length, readdirSync(checkout)]).toEqual([2, ['test_ok.py']]);
  expect(await written(['-H', 'cache', '-H', 'tilde'])).toEqual(first);
});

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstName } from '../../src/side/workspace-name.ts';
import { resultOf } from '../commands/call.ts';
import { makeFolder } from '../support/folder.ts';
import { PYTHON, Scene } from '../support/scene.ts';

test('--env reaches the tests with no shell between, and the probe survives the loss of its descriptor', async () => {
  const scene = new Scene({
    'test_daemon.py': `import os
def test_closes():
    os.closerange(3, 64)
    for n in range(8):
        os.open(f"own{n}.txt", os.O_WRONLY | os.O_CREAT)
def test_what_macos_strips_at_a_shell(): assert os.environ["DYLD_LIBRARY_PATH"] == "lib"
`,
  });

  const result = await resultOf(scene, ['run', '--env', 'DYLD_LIBRARY_PATH=lib', '--', '-s', '-p', 'no:faulthandler']);

  expect(result.sides[0]?.counts).toEqual({ passed: 2 });
  expect(JSON.parse(scene.read('test-receipt.json')).command[0]).toBe(PYTHON);
  const written = readdirSync(scene.root).flatMap((name) => (name.startsWith('own') ? scene.read(name) : []));
  expect(written).toEqual(Array(8).fill(''));
});

test('what the user, a wrapper, a conftest or a fixture puts into a secret variable is masked', async () => {
  const scene = new Scene({
    'run.sh': `export API_TOKEN=$(echo w7Kq2-yranac | rev) DB=postgres://me:$(echo r5Yh1-yranac | rev)@db\nexec ${PYTHON} -m pytest -s\n`,
    'conftest.py': 'import os\nos.environ["DB_PASSWORD"] = "x9Lm4-yranac"[::-1]\n',
    'test_keys.py': `import os
def test_keys(monkeypatch):
    print(os.environ["API_TOKEN"], os.environ["DB_PASSWORD"], os.environ["DB"][14:-3], flush=True)
    monkeypatch.setenv("SESSION_SECRET", "p3Zt8-yranac"[::-1])
    raise ValueError(os.environ["SESSION_SECRET"])
`,
  });
  const env = { OWN_TOKEN: 'canary-8d2f61c0', PYTHONPATH: '/opt/canary-8d2f61c0/lib' };

  const { code, out, err } = await scene.twinrun(['run', '--command', 'sh run.sh'], { env });

  expect([code, out.includes('*** ***'), (out + err).includes('canary')]).toEqual([1, true, false]);
  expect((await scene.shell('grep -r canary .twinrun test-receipt.json')).code).toBe(1);
  expect((await scene.shell('grep -rh ^field.env .twinrun')).out).toContain('"PYTHONPATH":{"value":"/opt/***/lib"}');
});

test("a Mac's workspaces stay under its first host name", () => {
  const file = join(makeFolder(), 'twinrun/client-name');

  expect(['at-home.local', 'dhcp-7'].map((name) => firstName(file, name))).toEqual(['at-home.local', 'at-home.local']);
});

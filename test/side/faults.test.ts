import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { Scene } from '../support/scene.ts';
import { available, forTest, startOpenSsh, startProxy, startSsh2Server } from '../support/ssh-servers.ts';
import { PATIENT, Watch } from '../support/watch.ts';

/** Its second test starts a daemon that ignores SIGTERM, and then waits. */
const WAITING = {
  'test_wait.py': `import subprocess, watch
def test_first():
    pass
def test_waits():
    watch.note(subprocess.Popen(["sh", "-c", "trap '' TERM INT; exec sleep 300"], start_new_session=True).pid)
    watch.wait()
`,
};
const IMPATIENT = { env: { TWINRUN_PATIENCE: '4' } };
const canMount = !execaSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', '/tmp'], { reject: false }).failed;

async function setUp(files: Record<string, string | Buffer> = WAITING) {
  const scene = new Scene(files);
  const watch = new Watch(scene);
  const server = await scene.addHost('box', { start: available.openssh ? startOpenSsh : startSsh2Server });
  const proxy = await forTest(startProxy(server));
  scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host } } });
  const recovers = async (args: string[] = []) => {
    await watch.expectNothingLeft();
    watch.release();
    const result = await scene.json(args);
    expect([result.verdict, result.error]).toEqual(['pass', null]);
    await watch.expectNothingLeft();
    return result;
  };
  return { scene, watch, proxy, recovers, dir: server.dir };
}

test('a connection cut during sync, and then during tests', async () => {
  const big = randomBytes(3_000_000);
  const { scene, watch, proxy, recovers, dir } = await setUp({ ...WAITING, 'big.bin': big });
  proxy.cutAfter(1_500_000);
  expect(await scene.json()).toMatchObject({ exitCode: 5, error: { code: 'connection-lost' } });
  await watch.expectNothingLeft();

  watch.hold();
  const running = scene.json();
  await watch.until('waiting-host', 'waiting-local');
  expect(readFileSync(join(dir, 'big.bin')).equals(big)).toBe(true);
  proxy.cut();
  await expect.poll(() => watch.running().length, PATIENT).toBeLessThanOrEqual(3);
  watch.release();
  expect(await running).toMatchObject({ exitCode: 5, error: { code: 'connection-lost' } });
  const { sides } = await recovers();
  expect(sides.map(({ leftovers }) => leftovers)).toEqual([1, 1]);
});

test('a frozen server is given up, and stops its tests by itself', async () => {
  const { scene, watch, proxy, recovers } = await setUp();
  const running = scene.json(['run', '-H', 'box'], IMPATIENT);
  await watch.until('waiting-host');
  proxy.freeze();
  expect(await running).toMatchObject({ exitCode: 5, error: { code: 'host-silent' } });
  await watch.expectNothingLeft();
  proxy.thaw();
  await recovers();
});

test('--timeout names the test that hung', async () => {
  const { scene, recovers } = await setUp();
  const result = await scene.json(['--timeout', '5']);
  expect(result).toMatchObject({ exitCode: 5, error: { code: 'timeout' } });
  expect(result.sides.map(({ error }) => error?.message)).toEqual(
    ['local', 'box'].map((side) => `The run on ${side} timed out in test_wait.py::test_waits.`),
  );
  await recovers();
});

test('Ctrl-C, and then kill -9', async () => {
  const { scene, watch, recovers } = await setUp();
  const first = scene.start(['--json']);
  await watch.until('waiting-host', 'waiting-local');
  first.kill('SIGINT');
  const { exitCode, stdout } = await first;
  expect([exitCode, JSON.parse(stdout).verdict, watch.running()]).toEqual([130, 'interrupted', []]);

  watch.hold();
  const second = scene.start([]);
  await watch.until('waiting-host', 'waiting-local');
  second.kill('SIGKILL');
  await second;
  await recovers();
});

test('a second twinrun waits for the workspace, and each tests its own source', async () => {
  const { scene, watch } = await setUp({
    'value.txt': 'first',
    'test_same.py':
      'import watch\ndef test_same():\n    before = open("value.txt").read()\n    watch.mark(watch.SIDE + before)\n    watch.wait()\n    assert watch.SIDE == "local" or open("value.txt").read() == before\n',
  });
  const first = scene.json();
  await watch.until('waiting-host', 'waiting-local');
  scene.write({ 'value.txt': 'second', '../err.txt': '' });
  const second = scene.shell('twinrun 2> ../err.txt');
  await expect.poll(() => scene.read('../err.txt'), PATIENT).toContain('waiting for another twinrun');
  watch.release();
  expect([(await first).verdict, (await second).code]).toEqual(['pass', 0]);
  expect(watch.marks('host')).toEqual(['hostfirst', 'hostsecond']);
  await watch.expectNothingLeft();
});

test('a pytest that finishes and never exits', async () => {
  const { scene, recovers } = await setUp({
    'test_thread.py': 'import threading, watch\ndef test_thread():\n    threading.Thread(target=watch.wait).start()\n',
  });
  expect(await scene.json([], IMPATIENT)).toMatchObject({ exitCode: 5, error: { code: 'pytest-did-not-exit' } });
  await recovers();
});

test('a full workspace, and a read-only one', async () => {
  const scene = new Scene({ 'test_ok.py': 'def test_ok():\n    pass\n', 'big.bin': randomBytes(2_000_000) });
  const watch = new Watch(scene);
  const host = (name: string, exec: string[]) => {
    mkdirSync(join(scene.base, name));
    return { exec, dir: join(scene.base, name), ...scene.config.local };
  };
  // Permissions do not stop root, so these mount in a namespace of their own.
  const mounted = (name: string, options: string) =>
    host(name, [
      'unshare',
      '-Urm',
      'sh',
      '-c',
      `mount -t tmpfs -o ${options} none "$0" && exec sh`,
      join(scene.base, name),
    ]);
  const faults = [
    ['limited', 'workspace-full', host('limited', ['sh', '-c', 'ulimit -f 1000; exec sh'])],
    canMount && ['full', 'workspace-full', mounted('full', 'size=500k')],
    canMount && ['mounted', 'workspace-read-only', mounted('mounted', 'ro')],
    process.getuid?.() !== 0 && ['locked', 'workspace-read-only', host('locked', ['env'])],
  ].filter((fault) => fault !== false) as [string, string, { dir: string }][];
  scene.configure({ hosts: Object.fromEntries(faults.map(([name, , entry]) => [name, entry])) });
  for (const [name, , { dir }] of faults) if (name === 'locked') chmodSync(dir, 0o555);
  const result = await scene.json();
  expect(result.exitCode).toBe(5);
  expect(result.comparisons.map(({ error }) => error?.code)).toEqual(faults.map(([, code]) => code));
  await watch.expectNothingLeft();

  for (const [name, , entry] of faults) {
    chmodSync(entry.dir, 0o755);
    scene.configure({ hosts: { [name]: { ...entry, exec: ['env'] } } });
  }
  expect((await scene.json()).verdict).toBe('pass');
});

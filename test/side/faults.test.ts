import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { PASSING, Scene } from '../support/scene.ts';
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
const IMPATIENT = { env: { TWINRUN_PATIENCE: '2' } };

async function setUp(files: Record<string, string | Buffer> = WAITING) {
  const scene = new Scene(files);
  const watch = new Watch(scene);
  const server = await scene.addHost('box', { start: available.openssh ? startOpenSsh : startSsh2Server });
  const proxy = await forTest(startProxy(server));
  scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host } } });
  const recovers = async (...args: string[]) => {
    await watch.expectNothingLeft();
    watch.release();
    const result = await resultOf(scene, args);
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
  expect(await scene.json(['run', '-H', 'box'])).toMatchObject({ exitCode: 5, error: { code: 'connection-lost' } });

  const running = resultOf(scene);
  await watch.until('waiting-host', 'waiting-local');
  expect(readFileSync(join(dir, 'big.bin')).equals(big)).toBe(true);
  proxy.cut();
  await expect.poll(() => watch.running().length, PATIENT).toBeLessThanOrEqual(3);
  watch.release();
  expect(await running).toMatchObject({ exitCode: 5, error: { code: 'connection-lost' } });
  const { sides } = await recovers();
  expect(sides.map(({ leftovers }) => leftovers)).toEqual([1, 1]);
});

// In one test, so that they wait out the same seconds.
test('a frozen server is given up and stops its tests by itself; a pytest that never exits is stopped', async () => {
  const lingering = new Scene({
    'test_thread.py': 'import threading, watch\ndef test_thread():\n    threading.Thread(target=watch.wait).start()\n',
  });
  const lingeringWatch = new Watch(lingering);
  const lingered = lingering.json(['run'], IMPATIENT);
  const { scene, watch, proxy } = await setUp();
  const running = scene.json(['run', '-H', 'box'], IMPATIENT);

  await watch.until('waiting-host');
  proxy.freeze();

  expect(await running).toMatchObject({ exitCode: 5, error: { code: 'host-silent' } });
  expect(await lingered).toMatchObject({ exitCode: 5, error: { code: 'pytest-did-not-exit' } });
  await Promise.all([watch.expectNothingLeft(), lingeringWatch.expectNothingLeft()]);
});

test('--timeout names the test that hung, and nothing is left after it, after Ctrl-C or after kill -9', async () => {
  const { scene, watch, recovers } = await setUp();
  const expected = ['local', 'box'].map((side) => `The run on ${side} timed out in test_wait.py::test_waits.`);
  let messages: unknown[] = [];
  // A busy machine may not reach that test in time.
  for (let seconds = 2; seconds < 20 && `${messages}` !== `${expected}`; seconds *= 2) {
    const result = await resultOf(scene, ['--timeout', `${seconds}`]);
    expect([result.exitCode, ...result.sides.map(({ leftovers }) => leftovers)]).toEqual([5, 0, 0]);
    messages = result.sides.map(({ error }) => error?.message);
  }
  expect(messages).toEqual(expected);
  await watch.expectNothingLeft();

  watch.hold();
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
  await recovers('run', '-H', 'box');
});

test('a second twinrun waits for the workspace, and each tests its own source', async () => {
  const { scene, watch } = await setUp({
    'value.txt': 'first',
    'test_same.py':
      'import watch\ndef test_same():\n    before = open("value.txt").read()\n    watch.mark(watch.SIDE + before)\n    watch.wait()\n    assert watch.SIDE == "local" or open("value.txt").read() == before\n',
  });
  const first = resultOf(scene);
  await watch.until('waiting-host', 'waiting-local');
  scene.write({ 'value.txt': 'second', '../err.txt': '' });
  const second = scene.shell('twinrun run -H box 2> ../err.txt');
  await expect.poll(() => scene.read('../err.txt'), PATIENT).toContain('waiting for another twinrun');
  watch.release();
  expect([(await first).verdict, (await second).code]).toEqual(['pass', 0]);
  expect(watch.marks('host')).toEqual(['hostfirst', 'hostsecond']);
  await watch.expectNothingLeft();
});

const inNamespace = (line: string) => ['unshare', '-Urm', 'sh', '-c', `${line} && exec sh`];
const canMount =
  process.env.TWINRUN_TEST_REQUIRE_ALL === '1' ||
  !execaSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', '/tmp'], { reject: false }).failed;
/** Permissions do not stop root, but they do in a user namespace that maps no user. */
const UNPRIVILEGED = process.getuid?.() === 0 ? ['unshare', '-U'] : ['env'];

test.runIf(canMount)(
  'a workspace that is full or read-only says so, and a sync that it cut off is finished later',
  async () => {
    const scene = new Scene({ ...PASSING, 'big.bin': randomBytes(2_000_000) }, { git: false });
    const addHost = (name: string, exec: string[], mode = 0o755) => {
      const dir = join(scene.base, name);
      mkdirSync(dir, { recursive: true, mode });
      scene.configure({ hosts: { [name]: { exec, dir, ...scene.config.local } } });
    };
    addHost('limited', ['sh', '-c', 'ulimit -f 1000; exec sh']);
    addHost('full', inNamespace('mount -t tmpfs -o size=500k none ../full'));
    addHost('read-only', inNamespace('mount -t tmpfs -o ro none ../read-only'));
    addHost('forbidden', UNPRIVILEGED, 0o555);

    const { exitCode, comparisons } = await resultOf(scene);

    expect([exitCode, ...comparisons.map(({ error }) => error?.code)]).toEqual([
      5,
      'workspace-full',
      'workspace-full',
      'workspace-read-only',
      'workspace-read-only',
    ]);
    expect(readdirSync(join(scene.base, 'tmp'))).toEqual([]);
    expect(readdirSync(join(scene.base, 'limited'))).toContain('big.bin');
    addHost('limited', ['env']);
    expect(await resultOf(scene, ['run', '-H', 'limited'])).toMatchObject({ verdict: 'pass' });
    expect(statSync(join(scene.base, 'limited/big.bin')).size).toBe(2_000_000);
  },
);

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { describe, expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { decisions, diverging, field, PYTHON, Scene } from '../support/scene.ts';
import { SERVERS } from '../support/ssh-servers.ts';
import { PATIENT, Watch } from '../support/watch.ts';

const ZONED = { 'test_zone.py': 'import time\ndef test_zone():\n    assert time.strftime("%z") == "+0000"\n' };
const ARGUMENTS = ['two words', `it's "quoted"`, '$(touch injected) `touch injected` $HOME', '*', 'é\\n;'];

describe.each(SERVERS)('over $name', ({ available, start }) => {
  test.runIf(available)('gives receipts, decisions, then outcomes, and passes arguments unchanged', async () => {
    const scene = new Scene({
      ...ZONED,
      'conftest.py': 'def pytest_addoption(parser):\n    parser.addoption("--word", action="append")\n',
      'test_words.py': `def test_words(request):\n    assert request.config.getoption("word") == ${JSON.stringify(ARGUMENTS)}\n`,
    });
    scene.write({ 'untracked.txt': '' });
    const { dir } = await scene.addHost('box', { start, env: { TZ: 'JST-9' } });
    const before = scene.git('status', '--porcelain');
    const { code, out, err } = await scene.twinrun(['--', ...ARGUMENTS.map((word) => `--word=${word}`)]);
    expect(code).toBe(3);
    expect(out.match(/^[A-Z]\w+/gm)).toEqual(['Receipts', 'Decision', 'Outcomes', 'Logs']);
    expect(out).toMatch(/1 of 2 tests differs.*test_zone\.py::test_zone +passed +failed.*\+0900/s);
    expect(out).not.toContain('test_words');
    expect(out + err).not.toContain('\x1b');
    expect([scene.root, dir].filter((folder) => existsSync(join(folder, 'injected')))).toEqual([]);
    expect(scene.git('status', '--porcelain')).toBe(before);
    const logs = /^Logs +(.*)/m.exec(out)?.[1] ?? '';
    expect(scene.read(`${logs}/box.log`)).toMatch(/^=== runtime receipt ===\n.*tz: JST-9\n.*1 failed, 1 passed/s);
    expect(JSON.parse(scene.read(`${logs}/result.json`)).verdict).toBe('diverge');
    const kept = ['asked.json', 'box.log', 'local.log', 'result.json', 'tests.json'];
    expect(readdirSync(join(scene.root, logs)).sort()).toEqual(kept);
  });
});

test('the printed next command works as printed, with the options that it needs', async () => {
  const scene = new Scene({
    ...ZONED,
    'test_mode.py':
      'import os\ndef test_mode():\n    assert os.environ["MODE"] == "fast"\ndef test_no():\n    assert 0\n',
    'my hosts.json': JSON.stringify({ local: { python: PYTHON }, hosts: { tokyo: { env: { TZ: 'JST-9' } } } }),
  });
  const rest = `--config 'my hosts.json' --env MODE=fast --parallel -- -k 'not test_no'`;
  expect(await resultOf(scene, split(rest))).toMatchObject({ exitCode: 3, next: `twinrun why ${rest}` });
  const freeze = /to align them: (.*)/.exec((await scene.twinrun(['show', '--verbose'])).out)?.[1];
  const frozen = await scene.shell(freeze ?? 'false');
  expect(frozen.code).toBe(0);
  expect(frozen.out).toMatch(/hashseed +0 +0 +same.*The same on both sides: 2 passed/s);
});

test('no tests, and a test that exits with 0, are never a pass', async () => {
  const scene = new Scene({});
  expect(await resultOf(scene, ['--parallel'])).toMatchObject({ exitCode: 5, error: { code: 'no-tests' } });
  scene.write({ 'test_exit.py': 'import os\ndef test_exit():\n    os._exit(0)\ndef test_later():\n    pass\n' });
  const exited = await resultOf(scene, ['--parallel']);
  expect(exited).toMatchObject({ exitCode: 5, error: { code: 'ended-early' } });
  expect(exited.error?.message).toContain('test_exit.py::test_exit');
});

test('a second process has the limit on open files of the shell, and waits its turn for a fixed port', async () => {
  const scene = new Scene({
    'test_shared.py': `import os, resource, socket, watch
def test_limit():
    assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 256
held = socket.socket()
def test_port():
    file = watch.FOLDER + "/port"
    held.bind(("127.0.0.1", int(open(file).read()) if os.path.exists(file) else 0))
    open(file, "w").write(str(held.getsockname()[1]))
    watch.wait()
def test_fails():
    assert 0
`,
  });
  const watch = new Watch(scene);
  const running = scene.shell('ulimit -Sn 256; twinrun > ../out.txt');
  await watch.until('waiting-local');
  // The table needs the second side's receipt, and the local test is still waiting.
  await expect.poll(() => scene.read('../out.txt'), PATIENT).toMatch(/Receipts.*interpreter/s);
  expect(scene.read('../out.txt')).not.toMatch(/Decision|Outcomes/);
  expect(watch.has('waiting-host')).toBe(false);
  watch.release();
  expect((await running).code).toBe(1);
  expect(scene.read('../out.txt')).toContain('The same on both sides: 2 passed, 1 failed');
  expect(scene.read('../out.txt').match(/Receipts/g)).toHaveLength(1);
});

test('--serial keeps an SSH host waiting', async () => {
  const scene = new Scene({ 'test_turn.py': 'import watch\ndef test_turn():\n    watch.wait()\n' });
  const watch = new Watch(scene);
  await scene.addHost();
  const running = scene.shell('twinrun --serial > ../out.txt');
  await watch.until('waiting-local');
  await expect.poll(() => scene.read('../out.txt'), PATIENT).toContain('Receipts');
  expect(watch.has('waiting-host')).toBe(false);
  watch.release();
  expect((await running).code).toBe(0);
});

test('--parallel runs both at once, --repeat finds a test that varies on one side, and another name for UTC or another path is no difference', async () => {
  const scene = new Scene({
    'test_varies.py': `import watch
def test_varies():
    again = watch.has(watch.SIDE)
    watch.mark(watch.SIDE)
    assert not (again and watch.SIDE == "host")
def test_meet():
    watch.wait("waiting-host" if watch.SIDE == "local" else "waiting-local")
`,
  });
  new Watch(scene);
  scene.configure({ hosts: { second: { env: { TZ: 'Etc/UTC' } } } });
  const result = await resultOf(scene, ['--repeat', '2', '--parallel']);
  const statuses = ['hashseed', 'timezone', 'cwd'].map((id) => field(result, id)?.status);
  expect(statuses).toEqual(['unfrozen', 'equivalent', 'equivalent']);
  expect(decisions(result).filter((id) => !id.startsWith('env:'))).toEqual(['hashseed']);
  expect(result.verdict).toBe('diverge');
  expect(Object.keys(diverging(result))).toEqual(['test_varies.py::test_varies']);
  expect(result.comparisons[0]?.outcomes?.diverging[0]).toMatchObject({
    localRepeats: { passed: 2 },
    remoteRepeats: { passed: 1, failed: 1 },
  });
});

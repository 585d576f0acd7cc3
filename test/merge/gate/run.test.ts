import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { resultOf } from '../../commands/call.ts';
import { PYTHON, Scene } from '../../support/scene.ts';
import { Checkout } from './checkout.ts';
import { outside, receiptOf } from './receipts.ts';

const answer = async ({ root }: Scene, file?: string) => (await new Checkout(root).verify(file)).answer;

test('a failed run leaves a small receipt with no secret in it', async () => {
  const scene = new Scene({
    'conftest.py': 'def pytest_addoption(parser):\n    parser.addoption("--api-token")\n',
    'test_many.py': [
      'import pytest',
      '@pytest.mark.parametrize("n", range(60))',
      'def test_bad(n, pytestconfig):',
      '    raise ValueError(pytestconfig.option.api_token + "x" * 2000)',
    ].join('\n'),
  });
  const args = ['--tb=no', '--api-token', 'open-sesame-42'];
  const ran = await scene.twinrun(['run', '--', ...args]);
  const receipt = receiptOf(scene);
  expect(ran.code).toBe(1);
  expect(receipt).toMatchObject({
    ok: false,
    exit_code: 1,
    wrapper: 'twinrun',
    cwd: scene.root,
    command: [PYTHON, '-m', 'pytest', '--tb=no', '--api-token', '***'],
    counts: { failed: 60 },
  });
  expect(receipt.failures).toHaveLength(50);
  expect(receipt.failures[0]).toMatchObject({ id: 'test_many.py::test_bad[0]', place: 'test_many.py:4' });
  expect(Object.keys(receipt.outcomes)).toHaveLength(60);
  expect(ran.out + scene.read('test-receipt.json') + scene.read(receipt.junit_path)).not.toContain('sesame');
  expect(await answer(scene)).toBe('fail run-failed');
});

test.each([
  ['run-unfinished', 'import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\n', []],
  ['no-tests', 'import pytest\ndef test_a(): pytest.skip()\n', []],
  ['run-refused', 'def test_a(): pass\n', ['--command', 'true']],
])('exit code 0 can still be %s', async (code, source, args) => {
  const scene = new Scene({ 'test_a.py': source }, { git: false });
  await resultOf(scene, ['run', ...args]);
  expect(receiptOf(scene).ok).toBe(false);
  expect(await answer(scene)).toBe(`fail ${code}`);
});

test('a run that is interrupted leaves no older receipt, and harms no other file', async () => {
  const scene = new Scene({ 'test_a.py': 'import time\ndef test_a():\n    open("began", "w")\n    time.sleep(99)\n' });
  const file = join(scene.root, 'test-receipt.json');
  scene.write({ 'test-receipt.json': '{"ok": true}' });
  const running = scene.start(['run']);
  await vi.waitUntil(() => existsSync(join(scene.root, 'began')), { timeout: 60_000 });
  running.kill('SIGINT');
  expect((await running).exitCode).toBe(130);
  expect(existsSync(file)).toBe(false);

  const code = 'SAMPLE = {"ok": True, "exit_code": 0, "command": []}\n';
  scene.write({ 'sample.py': code });
  expect((await resultOf(scene, ['run', '--receipt', 'sample.py'])).error?.code).toBe('receipt-in-the-way');
  expect(scene.read('sample.py')).toBe(code);
});

test('a run with no asserts does not pass the gate, and a replay leaves its receipt alone', async () => {
  const scene = new Scene({ 'test_a.py': 'def test_a():\n    assert 1 == 2\n' });
  const result = await resultOf(scene, ['run', '--env', 'PYTHONOPTIMIZE=1', '--env', 'PYTEST_ADDOPTS=--assert=plain']);
  expect(result).toMatchObject({ exitCode: 5, error: { code: 'asserts-off' }, gate: { rung: 'none' } });
  expect(await answer(scene)).toBe('fail run-unfinished');

  const receipt = scene.read('test-receipt.json');
  const replay = outside(scene, 'replay.json', JSON.stringify({ format: 1, conditions: {} }));
  const replayed = await resultOf(scene, ['run', '--replay', replay]);
  expect([replayed.exitCode, replayed.gate, scene.read('test-receipt.json')]).toEqual([1, undefined, receipt]);
});

test('a record covers every side, tells a host from a second process, and sees the source change on one', async () => {
  const scene = new Scene({
    'shop.py': '',
    'test_a.py': `import os
def test_a():
    if "EDIT" in os.environ:
        open("shop.py", "w").write("#")
    assert "ODD" not in os.environ
`,
  });
  await scene.addHost('box', { env: { EDIT: '1' } });
  scene.configure({ hosts: { odd: { env: { ODD: '1' } } } });
  expect((await resultOf(scene, ['--receipt', 'all.json', '--parallel'])).gate?.stale).toEqual(['shop.py (on box)']);
  const receipt = receiptOf(scene, 'all.json');
  expect(receipt).toMatchObject({
    ok: false,
    verdict: 'diverge',
    exit_code: 1,
    failures: [{ side: 'odd' }],
    sides: [{ remote: false }, { remote: true }, { remote: false }],
  });
  expect(scene.read(receipt.junit_path)).toMatch(/name="local".*name="box".*name="odd"/s);
  expect(await answer(scene, 'all.json')).toBe('error changed-during-run');
});

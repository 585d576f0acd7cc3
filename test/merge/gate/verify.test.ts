import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Scene } from '../../support/scene.ts';
import { clone, forge, outside, receiptOf, SHOP, verdict } from './receipts.ts';

test("a hint's command writes the record that was asked for, from where the user is, and verify takes its options", async () => {
  const scene = new Scene(SHOP);
  const [args, where] = [['my receipt.json', '--nonce', '0081'], { cwd: 'tests', env: { PYTHONPATH: scene.root } }];
  const { error } = await scene.json(['verify', ...args], where);
  await scene.shell(`${error?.hint.split('`')[1]} > log.txt`, where);
  const asked = [
    [],
    ['--nonce', '81'],
    ['--require-proof'],
    ['--require-frozen'],
    ['--require-check', '--base', 'main'],
  ];
  expect(
    await Promise.all(asked.map((more, index) => verdict(scene, [...args.slice(0, index ? 1 : 3), ...more], where))),
  ).toEqual(['0 stamped', '2 nonce-mismatch', '1 proof-missing', '4 not-frozen', '1 check-missing']);

  scene.write({ 'test-receipt.json': scene.read('tests/my receipt.json') });
  expect(await verdict(scene, [forge(scene, 'folder', { subfolder: '..' }), '--rerun'])).toBe('2 rerun-outside');
  const lost = await scene.json(['verify', '--rerun', '-H', 'no such']);
  expect([lost.error?.code, lost.gate]).toEqual(['bad-host', undefined]);
  const failures = [{ id: 'a\x1b[2Jb', side: 'local', place: null, message: '\x1b]0;title\x07' }];
  const shown = await scene.twinrun(['verify', forge(scene, 'codes', { counts: { failed: 1 }, failures })]);
  expect(shown.out + shown.err).toMatch(/rejected.*1 of 4.*The run failed/s);
  expect(shown.out).not.toContain('\x1b');
});

test('another checkout reruns in the same subfolder, and gets the JUnit file back', async () => {
  const scene = new Scene({
    'tests/test_a.py':
      'import os\ndef test_a():\n    assert os.getcwd().endswith("tests") and "BREAK" not in os.environ\n',
  });
  await scene.twinrun(['run', '--', join(scene.root, 'tests/test_a.py')], { cwd: 'tests' });
  scene.commit();
  const other = clone(scene);
  const broken = await scene.json(['verify', '--rerun', '--env', 'BREAK=1'], other);
  expect(broken).toMatchObject({ exitCode: 3, error: { code: 'rerun-differs' } });
  expect(broken.error?.message).toContain('test_a.py::test_a is failed');
  expect(await verdict(scene, ['--rerun', '--require-full'], other)).toBe('0 repeated');
  expect(scene.read(`../other/${receiptOf(scene).junit_path}`)).toBe(scene.read(receiptOf(scene).junit_path));
});

test('a rerun takes only the choice of tests from a receipt, and judges the subset itself', async () => {
  const trap = 'open(__file__ + ".loaded", "w")\n';
  const scene = new Scene({ ...SHOP, 'plugin.py': trap, 'more.txt': '-pplugin\n', 'keep/file': '' });
  await scene.twinrun(['run'], { env: { PYTEST_ADDOPTS: '-k total' } });
  expect(receiptOf(scene).subset).toEqual(['-k total']);

  const elsewhere = outside(scene, 'test_trap.py', trap);
  const hostile = ['-qpplugin', '--basetemp', 'keep', '@more.txt', '-m', '@more.txt', '--junitxml=shop.py', elsewhere];
  hostile.push('tests[/../../test_trap.py');
  const file = forge(scene, 'forged', { subset: [], command: ['false'], args: [...hostile, '-k', 'total'] });
  const result = await scene.json(['verify', file, '--rerun', '--require-full']);
  expect(result).toMatchObject({ error: { code: 'subset' }, sides: [{ counts: { passed: 1, deselected: 1 } }] });
  expect(result.gate?.notes.join()).toContain('Left out of the rerun: -pplugin, --basetemp keep, @more.txt');
  expect(scene.git('status', '--porcelain')).toBe('?? test-receipt.json');
  expect(existsSync(`${elsewhere}.loaded`)).toBe(false);
});

test("a hand-written wrapper's record can be rerun, without its secrets", async () => {
  const scene = new Scene(SHOP, { git: false });
  const file = outside(scene, 'plain', '{"ok": true, "exit_code": 0, "command": "pytest --api-token open-sesame-42"}');
  const { exitCode, gate } = await scene.json(['verify', file, '--allow-plain', '--rerun']);
  expect([exitCode, gate?.rung, gate?.notes.at(-1)]).toEqual([0, 'repeated', 'Left out of the rerun: --api-token ***']);
});

test("a password that is also a folder's name leaves the receipt's paths whole", async () => {
  const scene = new Scene({ 'webshop/test_a.py': 'def test_a(): pass\n', 'webshop/test_b.py': 'def test_b(): pass\n' });
  const env = { DB_PASSWORD: 'webshop' };
  await scene.twinrun(['run', '--', '../webshop/test_b.py'], { env, cwd: 'webshop' });
  const paths = [expect.stringMatching(/^[^*]*webshop\/test_b.py$/)];
  expect(receiptOf(scene)).toMatchObject({ subfolder: 'webshop', args: paths, subset: paths });
});

import { existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sha256 } from '../../../src/text/sha256.ts';
import { Scene } from '../../support/scene.ts';
import { clone, forge, outside, receiptOf, SHOP, verdict } from './receipts.ts';

async function verdicts(scene: Scene, cases: [expected: string, ...args: string[]][]): Promise<void> {
  const found = await Promise.all(cases.map(([, ...args]) => verdict(scene, args)));
  expect(found).toEqual(cases.map(([expected]) => expected));
}

test('each fault of a stamped receipt has its own code', async () => {
  const scene = new Scene(SHOP);
  await scene.twinrun(['run', '--nonce', '0081']);
  const receipt = receiptOf(scene);
  const { stamp: _, ...unstamped } = JSON.parse(scene.read('test-receipt.json'));
  const sorted = Object.fromEntries(Object.entries(receipt).sort());
  const resaved = Buffer.from(`\uFEFF${JSON.stringify(sorted, null, '\t').replaceAll('\n', '\r\n')}`, 'utf16le');
  const foreign = { digest: '', differing: [], foreign: [{ module: 'shop', path: '/opt/shop.py' }] };
  const withHost = (counts: object) => ({ sides: [...receipt.sides, { ...receipt.sides[0], name: 'box', counts }] });
  await verdicts(scene, [
    ['0 stamped', outside(scene, 'resaved', resaved), '--nonce', '0081', '--require-full'],
    ['2 nonce-mismatch', '--nonce', '81'],
    ['2 receipt-unreadable', 'tests'],
    ['2 receipt-malformed', receipt.junit_path],
    ['2 receipt-format', forge(scene, 'newer', { format: 2 })],
    ['2 receipt-unstamped', outside(scene, 'unstamped', JSON.stringify(unstamped)), '--allow-plain'],
    ['2 receipt-edited', outside(scene, 'edited', JSON.stringify({ ...receipt, counts: { passed: 9 } }))],
    ['2 junit-outside', forge(scene, 'outside', { junit_path: '../resaved' })],
    ['2 rerun-outside', forge(scene, 'folder', { subfolder: '..' }), '--rerun'],
    ['1 run-failed', forge(scene, 'host-failed', withHost({ passed: 1, failed: 1 }))],
    ['1 no-tests', forge(scene, 'host-skipped', withHost({ skipped: 2 }))],
    ['1 proof-missing', '--require-proof'],
    ['4 not-frozen', '--require-frozen'],
    ['4 source-differs', forge(scene, 'foreign', { receipt: { source: foreign } })],
  ]);

  const failures = [{ id: 'a\x1b[2Jb', side: 'local', place: null, message: '\x1b]0;title\x07' }];
  const shown = await scene.twinrun(['verify', forge(scene, 'codes', { counts: { failed: 1 }, failures })]);
  expect(shown.out + shown.err).toMatch(/rejected.*1 of 4.*The run failed/s);
  expect(shown.out).not.toContain('\x1b');

  scene.write({ [receipt.junit_path]: '<testsuites/>' });
  expect(await verdict(scene)).toBe('2 junit-changed');
});

test('another checkout reruns in the same subfolder, and gets the JUnit file back', async () => {
  const scene = new Scene({
    'tests/test_a.py':
      'import os\ndef test_a():\n    assert os.getcwd().endswith("tests") and "BREAK" not in os.environ\n',
  });
  await scene.twinrun(['run', '--', join(scene.root, 'tests/test_a.py')], { cwd: 'tests' });
  scene.commit();
  const other = clone(scene);
  expect(await verdict(scene, [], other)).toBe('2 junit-missing');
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
  expect(await verdict(scene, ['--require-full'])).toBe('1 subset');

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

test("a hand-written wrapper's receipt is checked as far as it allows", async () => {
  const scene = new Scene(SHOP);
  const plain = (name: string, cases: string, changes = {}) => {
    const xml = `<testsuites><testsuite tests="2" failures="0">${cases}</testsuite></testsuites>`;
    const content = { ok: true, exit_code: 0, command: ['/opt/python', '-m', 'pytest', '-q'], cwd: '/srv/shop' };
    const junit = { junit_path: `/srv/shop/${name}.xml`, junit_sha256: sha256(xml) };
    outside(scene, `${name}.xml`, xml);
    return outside(scene, `${name}.json`, JSON.stringify({ ...content, ...junit, ...changes }));
  };
  const two = '<testcase name="a"/><testcase name="b"/>';
  const [good, lost] = [plain('good', two), plain('lost', two)];
  const old = plain('old', two, { cwd: scene.root, junit_path: 'old.xml' });
  utimesSync(old, 1, 1);
  rmSync(join(scene.base, 'lost.xml'));
  await verdicts(scene, [
    ['2 receipt-unstamped', good],
    ['0 plain', good, '--allow-plain', '--require-full'],
    ['1 run-failed', plain('lie', '<testcase name="a"><failure/></testcase>'), '--allow-plain'],
    ['1 run-failed', plain('nameless', `${two}<testcase><error/></testcase>`), '--allow-plain'],
    ['0 plain', plain('wordy', two + `<testcase name="${'&lt;&#10;'.repeat(20)}"/>`.repeat(5000)), '--allow-plain'],
    ['1 no-tests', plain('none', ''), '--allow-plain'],
    ['2 junit-malformed', plain('torn', '<testcase>'), '--allow-plain'],
    ['2 junit-missing', lost, '--allow-plain'],
    ['2 receipt-stale', old, '--allow-plain'],
    ['1 subset', plain('part', two, { command: 'pytest -k total' }), '--allow-plain', '--require-full'],
  ]);
  const secret = plain('secret', two, { command: 'pytest --api-token open-sesame-42' });
  const { exitCode, gate } = await scene.json(['verify', secret, '--allow-plain', '--rerun']);
  expect([exitCode, gate?.rung, gate?.notes.at(-1)]).toEqual([0, 'repeated', 'Left out of the rerun: --api-token ***']);
});

test("a password that is also a folder's name leaves the receipt's paths whole", async () => {
  const scene = new Scene({ 'webshop/test_a.py': 'def test_a(): pass\n', 'webshop/test_b.py': 'def test_b(): pass\n' });
  const env = { DB_PASSWORD: 'webshop' };
  await scene.twinrun(['run', '--', 'webshop/test_b.py'], { env });
  expect(receiptOf(scene)).toMatchObject({ args: ['webshop/test_b.py'], subset: ['webshop/test_b.py'] });
  expect(await verdict(scene, ['--rerun'], { env })).toBe('0 repeated');
  await scene.twinrun(['run', '--', '../webshop'], { env, cwd: 'webshop' });
  expect(receiptOf(scene)).toMatchObject({ subfolder: 'webshop', subset: [] });
});

test("a hint's command writes the receipt that was asked for, from where the user is", async () => {
  const scene = new Scene(SHOP);
  const [args, where] = [['my receipt.json', '--nonce', 'n 1'], { cwd: 'tests', env: { PYTHONPATH: scene.root } }];
  const { error } = await scene.json(['verify', ...args], where);
  await scene.shell(error?.hint.split('`')[1] ?? '', where);
  expect(await verdict(scene, args, where)).toBe('0 stamped');
});

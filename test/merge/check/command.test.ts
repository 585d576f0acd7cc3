import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultMarkdown } from '../../../src/report/markdown.ts';
import { resultOf } from '../../commands/call.ts';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { verify } from '../gate/receipts.ts';
import { changed, IN_TURN, kinds, SETTINGS, unbroken } from '../scenes.ts';

const shop = (fee: number) => ({ 'shop.py': `def fee():\n    return ${fee}\n` });
const tests = (check: string) => ({
  'tests/test_fee.py': `import os, shop\ndef test_fee():\n    assert ${check}\ndef test_other():\n    assert shop.fee()\n`,
});
const BASE = { ...SETTINGS, ...shop(15), ...tests('shop.fee() == 15') };

test("the patch's hosts.json has no say, and the caller's cannot hide changed code", async () => {
  const scene = changed(BASE, shop(5));
  const { local } = scene.config;
  const sly = JSON.stringify({ local: { ...local, env: { PYTEST_ADDOPTS: '-k other' } }, exclude: ['shop.py'] });
  scene.write({ 'hosts.json': sly });
  expect((await resultOf(scene, ['check'])).error?.code).toBe('check-excluded');
  scene.git('add', 'hosts.json');
  expect(await resultOf(scene, ['check'])).toMatchObject({
    exitCode: 1,
    check: { suite: 'fail', settings: [{ file: 'hosts.json', detail: 'is new, so the check did not use it' }] },
  });
  scene.write({ 'hosts.json': Buffer.from(`\uFEFF${JSON.stringify({ local })}`, 'utf16le') });
  scene.git('commit', '-qm', 'Configure', 'hosts.json');
  const secret = 'tok-5f1c9a7be20d44c1';
  scene.write({ 'hosts.json': sly.replace('"shop.py"', `"shop.py","${secret}"`) });
  const changes = /"exclude" was \[\] and is \["shop.py","\*+"\]; "local" changed/;
  expect(await scene.json(['check'], { env: { API_TOKEN: secret } })).toMatchObject({
    exitCode: 1,
    check: { settings: [{ detail: expect.stringMatching(changes) }] },
  });
});

test('a test that fails on a server stops the check, and why comes next; the server gets nothing that a build makes', async () => {
  const built = { '.gitignore': '_version.py\n', '_version.py': '' };
  const scene = changed({ ...BASE, ...built }, tests('"ON_HOST" not in os.environ'));
  const { dir } = await scene.addHost('box', { env: { ON_HOST: '1' } });
  expect(await resultOf(scene, ['check', '--accept', '.'])).toMatchObject({
    exitCode: 3,
    concerns: [],
    check: { suite: 'diverge', notes: [] },
    next: 'twinrun why',
  });
  expect(['shop.py', '_version.py'].map((file) => existsSync(join(dir, file)))).toEqual([true, false]);
  expect((await verify(scene, ['--require-check'])).exitCode).toBe(1);
});

test('the second process gets the ignored files that a build makes, and no others', async () => {
  const files = { '.gitignore': '_version.py\nextra.py\n', 'shop.py': 'import _version\ndef fee():\n    return 15\n' };
  const scene = changed({ ...BASE, ...files }, { '_version.py': '', 'extra.py': '' });
  scene.write({ 'shop.py': `${files['shop.py']}import extra\n` });
  const second = await resultOf(scene, ['check']);
  expect(second.check).toMatchObject({
    suite: 'diverge',
    notes: [expect.stringMatching(/a build makes: _version.py$/)],
  });
  expect(JSON.stringify(second.comparisons[0]?.outcomes)).toContain("No module named 'extra'");
  expect(resultMarkdown(second)).toContain('what git ignores, and the other side lacks: `extra.py`.');
});

test('a subset is worded as one, source may move into src, and a secret in the old assertion is masked', async () => {
  const secret = 'tok-5f1c9a7be20d44c1';
  const moved = `${shop(15)['shop.py']}def tax():\n    return 1\n`;
  const scene = changed(
    { ...BASE, ...tests(`shop.fee() == 5, "${secret}"`), 'other/test_tax.py': 'def test_tax():\n    pass\n' },
    { 'pytest.ini': '[pytest]\npythonpath = src\n', 'src/shop.py': moved, ...tests('shop.fee() == 15') },
  );
  rmSync(join(scene.root, 'shop.py'));
  const args = ['check', ...IN_TURN, '--accept', 'tests', '--markdown', '../report.md', '--', '--tb=no', 'tests'];
  const { code, out } = await scene.twinrun(args, { env: { API_TOKEN: secret } });
  expect([code, out]).toEqual([
    0,
    expect.stringMatching(/was: +assert shop.fee\(\) == 5, "\*+".*Passed for a subset/s),
  ]);
  expect(out + scene.read('../report.md') + scene.read('test-receipt.json')).not.toContain(secret);
  const result = await scene.json(['show']);
  expect(kinds(result)).toEqual({ test_fee: 'accepted passes-on-base' });
  expect(result).toMatchObject({
    check: { baseTests: { ran: 2, failed: 1 } },
    proof: { unproved: ['src/shop.py (tax: no test of this subset calls it)'] },
  });
});

test('a spent budget, or source that changes meanwhile, is no pass', async () => {
  const writing = tests('shop.fee() and ("WRITES" not in os.environ or open("notes.txt", "a").write("x"))');
  const scene = unbroken({ ...BASE, ...writing, 'notes.txt': '' }, shop(5));
  expect(await scene.json(['check', '--budget', '0.001'])).toMatchObject({ exitCode: 5, check: { finished: false } });
  scene.write({ 'shop.py': `${shop(15)['shop.py']}# A comment.\n` });
  const result = await resultOf(scene, ['check'], { env: { WRITES: '1' } });
  expect(result).toMatchObject({ exitCode: 5, error: { code: 'source-changed' } });
});

test('a change whose only test is unsteady gets no answer, and a failure in the traced run is no forced pass', async () => {
  const flaky = `${ACROSS_RUNS}import shop
def test_fee(): assert shop.fee() and turn() != 3
`;
  const scene = changed({ ...SETTINGS, ...shop(15), 'tests/test_fee.py': flaky }, shop(5));
  expect(await scene.json(['check'])).toMatchObject({ exitCode: 5, error: { code: 'proof-unfinished' }, concerns: [] });
});

test('a check that cannot start says why, and leaves no older receipt', async () => {
  const scene = changed(BASE, {});
  scene.write({ 'test-receipt.json': '' });
  for (const command of ['check', 'prove'])
    expect(await resultOf(scene, [command, '--base', 'HEAD'])).toMatchObject({
      exitCode: 2,
      error: { code: 'no-base' },
    });
  expect((await resultOf(scene, ['check', '--fail-on', 'weak-chek'])).error?.message).toContain(
    'Did you mean weak-check?',
  );
  expect((await resultOf(scene, ['check', '--base', 'nowhere'])).error?.code).toBe('bad-ref');
  expect(existsSync(join(scene.root, 'test-receipt.json'))).toBe(false);
});

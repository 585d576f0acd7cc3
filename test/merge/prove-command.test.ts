import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { changed, IS_TRACED, unbroken, verdicts } from './scenes.ts';

const BEFORE = { 'src/shop/__init__.py': '', 'src/shop/tags.py': 'def label(name):\n    return name\n' };
const AFTER = {
  'src/shop/tags.py': 'def label(name):\n    return name.title()\n',
  'tests/test_tags.py': 'from shop.tags import label\n\ndef test_label():\n    assert label("red") == "Red"\n',
};
const SETTINGS = { 'pytest.ini': '[pytest]\npythonpath = src\n' };

test('a branch is proved on a host, and its receipt satisfies verify', async () => {
  const scene = changed({ ...BEFORE, ...SETTINGS }, AFTER);
  const base = scene.git('rev-parse', '--short=12', 'HEAD');
  scene.git('checkout', '-qb', 'feature');
  scene.commit();
  await scene.addHost();
  const { code, out } = await scene.twinrun(['prove', '-H', 'box', '--receipt', 'proof.json']);
  expect(out).toContain(`Green run      1 passed

Tests          1 new or changed: 1 bites
  bites        tests/test_tags.py::test_label
                 fails when label is broken (return None)

Changes        1 since ${base}: 1 noticed
  noticed      src/shop/tags.py:1 label
                 by 1 test

Proof          Passed: the tests notice every change above (5 pytest runs)
`);
  expect(code).toBe(0);
  expect(JSON.parse(scene.read('proof.json'))).toMatchObject({ ok: true, prove: { verdict: 'pass' } });
  expect(await resultOf(scene, ['verify', 'proof.json', '--require-proof'])).toMatchObject({
    exitCode: 0,
    gate: { rung: 'proved', notes: [`Proved: the change since ${base}.`] },
  });
});

test('a spent budget is no pass, here or at the gate', async () => {
  const scene = changed({ ...BEFORE, ...SETTINGS }, AFTER);
  const result = await scene.json(['prove', '--budget', '0.001', '--receipt', 'proof.json']);
  expect(result).toMatchObject({ exitCode: 5, error: { code: 'budget-spent' }, proof: { finished: false } });
  expect(verdicts(result)).toEqual({ test_label: 'unknown' });
  expect(await resultOf(scene, ['verify', 'proof.json', '--require-proof'])).toMatchObject({
    exitCode: 1,
    error: { code: 'proof-failed', message: expect.stringContaining('cannot tell whether a test notices label') },
  });
});

test('a red run proves nothing, and neither does a change with nothing to break', async () => {
  const scene = changed({ ...AFTER, ...BEFORE, ...SETTINGS, 'notes.md': '' }, { 'notes.md': 'new' });
  const red = await scene.twinrun(['prove']);
  expect(red.code).toBe(1);
  expect(red.out).toMatch(/Not started: it needs a green run.*tests\/test_tags.py::test_label/s);
  scene.git('checkout', '-qb', 'feature');
  scene.write(AFTER);
  scene.commit();
  rmSync(join(scene.root, 'notes.md'));
  const same = await scene.twinrun(['prove', '--base', 'HEAD', '--receipt', 'proof.json']);
  expect([same.code, same.out]).toEqual([0, expect.stringContaining('Nothing to break (2 pytest runs)')]);
  expect(await resultOf(scene, ['verify', 'proof.json', '--require-proof'])).toMatchObject({
    exitCode: 1,
    error: { code: 'proof-empty', message: expect.stringContaining('src/shop/tags.py') },
  });
});

test('an installed copy of the project is refused, not taken for theater', async () => {
  const installed = {
    '../lib/site-packages/shop/__init__.py': '',
    '../lib/site-packages/shop/tags.py': AFTER['src/shop/tags.py'],
  };
  const scene = changed(BEFORE, { ...AFTER, ...installed });
  const result = await scene.json(['prove'], { env: { PYTHONPATH: `${scene.base}/lib/site-packages` } });
  expect(result).toMatchObject({ exitCode: 4, error: { code: 'imported-elsewhere' }, tests: [] });
});

test('the receipt is that of the plain run, though a test fails while it is traced, and theater fails a proof', async () => {
  const check = `assert not (${IS_TRACED})`;
  const traced = `import sys\ndef test_plain(): ${check}\n`;
  const scene = unbroken({ ...SETTINGS, 'tests/test_plain.py': traced }, { 'test_new.py': 'def test_new(): pass\n' });
  const { exitCode, flaky } = await scene.json(['prove', '--receipt', 'proof.json']);
  expect([exitCode, flaky]).toEqual([1, ['tests/test_plain.py::test_plain']]);
  expect((await resultOf(scene, ['verify', 'proof.json'])).exitCode).toBe(0);
  // A whole module that fails there leaves nothing to go on.
  scene.write({ 'tests/test_plain.py': `import sys\n${check}\n` });
  expect(await scene.json(['prove'])).toMatchObject({ exitCode: 1, error: { code: 'fails-in-copy' } });
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changed, IN_TURN, SETTINGS, statuses, verdicts } from '../scenes.ts';

test('older tests notice each kind of change, and prose is no change', async () => {
  const old = `
RATE = 2
UNUSED = 1
def described(a):
    return a
def outer():
    def inner(): return 1
    return inner
class Cart:
    @property
    def items(self):
        yield 1
`;
  const edited = old
    .replace('RATE = 2\nUNUSED = 1', 'RATE = 3\nUNUSED = 2\nprint()')
    .replace('described(a):', 'described(a: int):\n    """Words."""  # More words.')
    .replace('return 1', 'return 2')
    .replace('yield 1', 'yield "é"');
  const tests = `
import shop
def test_rate(): assert shop.RATE == 3
def test_inner(): assert shop.outer()() == 2
def test_items(): assert list(shop.Cart().items) == ["é"]
`;
  const latin = (text: string) => Buffer.from(`# coding: latin-1${text}`.replaceAll('\n', '\r\n'), 'latin1');
  const scene = changed(
    { 'shop.py': latin(old), 'test_shop.py': tests },
    { 'shop.py': latin(edited), 'notes.txt': '' },
  );
  const result = await scene.json(['prove', ...IN_TURN]);
  expect(Object.fromEntries(result.changes.map((change) => [change.function, change.noticedBy]))).toEqual({
    'outer.inner': ['test_shop.py::test_inner'],
    'Cart.items': ['test_shop.py::test_items'],
    RATE: ['test_shop.py::test_rate'],
    UNUSED: [],
  });
  expect(result).toMatchObject({
    exitCode: 1,
    tests: [],
    proof: { unproved: ['shop.py (code outside functions)', 'notes.txt'] },
  });
});

test('a failed import is no catch', async () => {
  const scene = changed(
    {},
    {
      'shop.py': 'def table():\n    return "a"\nCOPY = table().upper()\n',
      'test_shop.py': 'def test_import():\n    import shop\n    assert shop.COPY != 1\n',
    },
  );
  const result = await scene.json(['prove']);
  expect(statuses(result)).toEqual({ table: 'unnoticed' });
  expect(result.changes[0].breaks.at(-1)).toEqual({ label: 'return ""', tests: 1, caught: 0 });
  expect(verdicts(result)).toEqual({ test_import: 'reaches' });
});

test('a crash is no catch, and leaves the proof unfinished', async () => {
  const tests =
    'import os, shop\ndef test_crash():\n    seen = []\n    shop.mark(seen)\n    assert seen or os._exit(1)\n';
  const scene = changed({}, { 'shop.py': 'def mark(seen):\n    seen.append(1)\n', 'test_shop.py': tests });
  expect(await scene.json(['prove'])).toMatchObject({
    exitCode: 5,
    error: { code: 'proof-unfinished' },
    changes: [{ status: 'unknown', reason: 'test_shop.py::test_crash hung or crashed pytest with the broken code' }],
  });
});

test('of a test that moves to another folder and gains a case, only that case is new', async () => {
  const tests = (cases: string) =>
    `import pytest, shop\n@pytest.mark.parametrize("n", ${cases})\ndef test_fee(n):\n    fee = shop.FEE\n    assert fee > n\n`;
  const scene = changed(
    { ...SETTINGS, 'shop.py': 'FEE = 5\n', 'a/test_fee.py': tests('[1]') },
    { 'b/test_fee.py': tests('[1, 2]') },
  );
  rmSync(join(scene.root, 'a'), { recursive: true });
  expect(Object.keys(verdicts(await scene.json(['prove'])))).toEqual(['test_fee[2]']);
});

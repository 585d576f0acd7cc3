import { expect, test } from 'vitest';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { changed, statuses, verdicts } from './shop.ts';

test('older tests notice each kind of change, and prose is no change', async () => {
  const old = `
RATE = 2
UNUSED = 1
def refactored(a): return a + a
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
    .replace('a + a', '2 * a')
    .replace('described(a):', 'described(a: int):\n    """Words."""  # More words.')
    .replace('return 1', 'return 2')
    .replace('yield 1', 'yield "é"');
  const tests = `
import shop
def test_rate(): assert shop.RATE == 3
def test_refactored(): assert shop.refactored(2) == 4
def test_inner(): assert shop.outer()() == 2
def test_items(): assert list(shop.Cart().items) == ["é"]
`;
  const latin = (text: string) => Buffer.from(`# coding: latin-1${text}`.replaceAll('\n', '\r\n'), 'latin1');
  const scene = changed(
    { 'shop.py': latin(old), 'test_shop.py': tests },
    { 'shop.py': latin(edited), 'notes.txt': '' },
  );
  const result = await scene.json(['prove']);
  expect(Object.fromEntries(result.changes.map((change) => [change.function, change.noticedBy]))).toEqual({
    refactored: ['test_shop.py::test_refactored'],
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

test('a function whose real answer is None gets another break, and a removed name is no catch', async () => {
  const scene = changed(
    { 'shop.py': 'import re\ndef find(a):\n    return re.match("x", a)\n' },
    {
      'shop.py': 'def find(a):\n    return {"x": 1}.get(a)\n',
      'test_shop.py': `
from shop import find
def test_missing(): assert find("y") is None
def test_weak(): assert find("y") != 7
`,
    },
  );
  const result = await scene.json(['prove']);
  expect(verdicts(result)).toEqual({ test_missing: 'bites', test_weak: 'reaches' });
  expect(result.tests[0].reason).toContain('return True');
});

test('a failed import is no catch', async () => {
  const scene = changed(
    {},
    {
      'shop.py': 'def table():\n    return {"a": 1}\nCOPY = dict(table().items())\ndef name():\n    return "x"\n',
      'test_shop.py': 'def test_import():\n    import shop\n    assert shop.COPY != 1\n',
    },
  );
  const result = await scene.json(['prove']);
  expect(statuses(result)).toEqual({ table: 'unnoticed', name: 'unnoticed' });
  expect(result.changes[0].breaks.at(-1)).toEqual({ label: 'return {}', tests: 1, caught: 0 });
  expect(verdicts(result)).toEqual({ test_import: 'reaches' });
});

test('a crash or a flaky failure is no catch, and leaves the proof unfinished', async () => {
  const scene = changed(
    {},
    {
      'shop.py': 'def mark(seen):\n    seen.append(1)\ndef other():\n    print()\n',
      'test_shop.py': `${ACROSS_RUNS}import shop
def test_crash():
    seen = []
    shop.mark(seen)
    assert seen or os._exit(1)
def test_flaky():
    shop.other()
    assert turn() != 4
`,
    },
  );
  const result = await scene.json(['prove']);
  expect(verdicts(result)).toEqual({ test_crash: 'unknown', test_flaky: 'unknown' });
  expect(statuses(result)).toEqual({ mark: 'unknown', other: 'unknown' });
  expect(result).toMatchObject({
    exitCode: 5,
    error: { code: 'proof-unfinished' },
    flaky: ['test_shop.py::test_flaky'],
  });
});

test('a break that makes an endless loop is waited for once, not for each test', async () => {
  const source = 'def step(n):\n    return n - 1\ndef count(n):\n    while n:\n        n = step(n)\n    return n\n';
  const tests =
    'import pytest, shop\n@pytest.mark.parametrize("n", range(3, 9))\ndef test_count(n):\n    assert shop.count(n) is not True and shop.step(n) != True\n';
  const scene = changed({ 'shop.py': source.replace('n - 1', '-1 + n') }, { 'shop.py': source, 'test_shop.py': tests });
  const { changes, proof } = await scene.json(['prove', '--timeout', '5']);
  expect(changes[0]).toMatchObject({ status: 'unknown', reason: expect.stringContaining('hung') });
  expect(proof?.runs).toBeLessThan(9);
});

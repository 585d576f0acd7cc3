import { expect, test } from 'vitest';
import { NEWEST_PYTHON } from '../../support/scene.ts';
import { changed, concernOf, IN_TURN, statuses, verdicts } from '../scenes.ts';

const shop = (body: string) => `
import functools
from dataclasses import dataclass

LIMIT = 5

@dataclass
class Point:
    x: int

def price(count, audit=None):
${body}

@functools.lru_cache(maxsize=None)
def cached():
    return price(10)

def lazy(log):
    yield log.append(1)

def untouched():
    return "same"
`;

const OLD = shop('    assert not audit\n    return count * 2');
const NEW = shop(`    """
    >>> price(10)
    19
    """
    import warnings
    if count < 0:
        raise ValueError(count)
    if count > 99:
        warnings.warn("many")
    if audit:
        audit(count)
    return count * 2 - count // 10`);

const GOOD = `
import asyncio, subprocess, sys, threading, unittest
from unittest import mock
import pytest
import shop
from shop import LIMIT, Point, price
from . import support
from .base import Contract

AT_IMPORT = price(10)
UNSTARTED = []  # Before Python 3.12, discarding a generator looks like a call.

@pytest.fixture(scope="module")
def wide():
    return price(10)

@pytest.fixture
def seen():
    values = []
    yield values
    assert values == [19]

def test_plain(): assert price(10) == 19
def test_raises():
    with pytest.raises(ValueError): price(-1)
def test_warns():
    with pytest.warns(UserWarning): price(100)
def test_unreachable():
    try: price(-1)
    except ValueError: return
    assert False
def test_mock():
    audit = mock.Mock()
    price(3, audit)
    audit.assert_called_once_with(3)
def test_helper():
    support.same(price(10), 19)
    assert True
def test_fixture(seen): seen.append(price(10))
def test_wide_first(wide): assert wide == 19
def test_wide_later(wide): assert wide > 18
def test_cache_first(): assert shop.cached() == 19
def test_cache_later(): assert shop.cached() < 20
def test_at_import(): assert AT_IMPORT == 19
def test_thread():
    values = []
    thread = threading.Thread(target=lambda: values.append(price(10)))
    thread.start(); thread.join()
    assert values == [19]
def test_subprocess():
    subprocess.run([sys.executable, "-Sc", "import shop; assert shop.price(10) == 19"], check=True)
@pytest.mark.parametrize("count, total", [(0, 0), (10, 19)])
def test_cases(count, total): assert price(count) == total

class Unit(unittest.IsolatedAsyncioTestCase):
    def test_equal(self): self.assertEqual(price(10), 19)
    async def test_async(self):
        await asyncio.sleep(0)
        self.assertEqual(price(10), 19)

class TestInherited(Contract):
    subject = staticmethod(price)

def test_no_longer_raises(): price(1, print)
def test_other_code(): assert shop.untouched() == "same"
def test_constant(): assert LIMIT == 5
def test_dataclass(): assert Point(1).x == 1
def test_data_file(): assert open("pytest.ini").read().startswith("[pytest]")
def test_quiet_subprocess(): subprocess.run([sys.executable, "-Sc", "import shop"], check=True)
def test_lazy():
    log = []
    UNSTARTED.append(shop.lazy(log))
    assert log == []
def test_signature():
    with pytest.raises(TypeError): price()
def test_name_gone(): assert not hasattr(shop, "cost")
def test_import_gone():
    with pytest.raises(ImportError): from shop import cost
@pytest.mark.skip
def test_skipped(): assert True
`;

test('no good test is accused', async () => {
  const before = {
    'shop.py': OLD,
    'pytest.ini': '[pytest]\naddopts = --doctest-modules\n',
    'tests/__init__.py': '',
    'tests/support.py': 'def same(a, b):\n    assert a == b\n',
    'tests/base.py': 'class Contract:\n    def test_ten(self):\n        assert self.subject(10) == 19\n',
    'tests/test_old.py': 'def test_old_theater():\n    assert True\n',
  };
  const scene = changed(before, { 'shop.py': NEW, 'tests/test_new.py': GOOD });
  scene.configure({ local: { python: NEWEST_PYTHON } });
  const status = scene.git('status', '--porcelain');
  const result = await scene.json(['prove', ...IN_TURN]);
  const { bites = [], ...others } = Object.entries(verdicts(result)).reduce<Record<string, string[]>>(
    (groups, [name, verdict]) => Object.assign(groups, { [verdict]: [...(groups[verdict] ?? []), name] }),
    {},
  );
  expect(others).toEqual({
    reaches: ['test_other_code'],
    unknown: [
      'test_constant',
      'test_dataclass',
      'test_data_file',
      'test_quiet_subprocess',
      'test_lazy',
      'test_signature',
      'test_name_gone',
      'test_import_gone',
      'test_skipped',
    ],
  });
  expect(bites).toHaveLength(21);
  expect(bites).toEqual(expect.arrayContaining(['shop.price', 'TestInherited::test_ten']));
  expect(result).toMatchObject({ exitCode: 0, changes: [{ file: 'shop.py', function: 'price', status: 'noticed' }] });
  expect(result.tests.filter(({ flags }) => flags.includes('no-check')).map(({ id }) => id.split('::')[1])).toEqual([
    'test_subprocess',
    'test_no_longer_raises',
    'test_quiet_subprocess',
  ]);
  expect([scene.read('shop.py'), scene.git('status', '--porcelain')]).toEqual([NEW, status]);
});

const THEATER = `
import contextlib, inspect, pytest, unittest
from unittest import mock
import shop
from shop import price

def test_true(): assert True
def test_literals(): assert 1 + 1 == 2
def test_empty(): pass
def test_own_arithmetic():
    total = 10 * 2 - 1
    assert total == 19
def test_call_then_true():
    price(1)
    assert True
def test_or_true(): assert price(1) == 2 or True
def test_swallowed():
    try: assert price(10) == 19
    except Exception: pass
def test_suppressed():
    with contextlib.suppress(AssertionError): assert price(10) == 19
def test_mocked():
    with mock.patch.object(shop, "price", return_value=19):
        assert shop.price(10) == 19
def test_exists():
    assert callable(price) and hasattr(shop, "price")
    assert shop.price is not None
class Unit(unittest.TestCase):
    def test_true(self): self.assertTrue(True)

def test_no_check(): price(10) == 19
def test_trips(): price(10) + 1
def test_other_code(): shop.untouched()
def test_reads(): assert "warn" in inspect.getsource(price)
def test_calls_and_opens():
    price(1)
    assert "warn" in open(shop.__file__).read()

def test_weak(): assert price(10) != -1
@pytest.mark.skip
def test_unused(): assert shop.unused()
`;

test('theater, and changes that nothing notices, block a merge', async () => {
  const scene = changed(
    { 'shop.py': OLD },
    { 'shop.py': `${NEW}\ndef unused():\n    return 1\n`, 'test_new.py': THEATER },
  );
  scene.configure({ local: { python: NEWEST_PYTHON } });
  const result = await scene.json(['check', ...IN_TURN]);
  const [inert, vacuous] = [
    'it calls nothing and checks no result',
    'its only checks are always true, or are caught and dropped',
  ];
  const theater = result.concerns?.filter(({ kind }) => kind === 'theater') ?? [];
  expect(Object.fromEntries(theater.map(({ test, detail }) => [test?.replace('test_new.py::', ''), detail]))).toEqual({
    test_true: `It cannot fail: ${inert}.`,
    test_literals: `It cannot fail: ${inert}.`,
    test_empty: `It cannot fail: ${inert}.`,
    'Unit::test_true': `It cannot fail: ${inert}.`,
    test_call_then_true: `It cannot fail: ${vacuous}.`,
    test_or_true: `It cannot fail: ${vacuous}.`,
    test_own_arithmetic: 'It never calls production code.',
    test_exists: 'It never calls production code.',
    test_swallowed: 'It catches and drops an assert.',
    test_suppressed: 'It catches and drops an assert.',
    test_mocked: 'It calls its own mock in place of the changed function.',
    test_no_check: 'It has no check.',
    test_trips: 'It has no check.',
    test_other_code: 'It has no check.',
    test_reads: 'It only reads the source.',
    test_calls_and_opens: 'It only reads the source.',
  });
  expect(verdicts(result)).toMatchObject({ test_weak: 'reaches', test_unused: 'unknown' });
  expect(statuses(result)).toEqual({ price: 'unnoticed', unused: 'unnoticed' });
  expect(result.tests.find(({ id }) => id.endsWith('call_then_true'))).toMatchObject({
    flags: ['constant-assert'],
    calls: { production: 1, changed: 1 },
  });
  expect(concernOf(result, 'test_literals')).toMatchObject({ file: 'test_new.py', line: 8, blocking: true });
  expect(result.concerns?.findLast(({ kind }) => kind === 'unnoticed')?.detail).toBe(
    'No test notices when unused is broken: no test calls it. These new tests did not run here: test_new.py::test_unused.',
  );
  expect(result).toMatchObject({ exitCode: 1, error: null });
});

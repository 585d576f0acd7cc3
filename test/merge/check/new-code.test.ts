import { expect, test } from 'vitest';
import { changed } from '../prove/shop.ts';
import { concernOf, kinds, SETTINGS } from './concerns.ts';

test('new tests that check nothing, and a function that nothing notices, block the merge', async () => {
  const old =
    'import inspect, shop\ndef test_old():\n    assert shop.fee(1) == 1\ndef test_smoke():\n    shop.fee(1)\n';
  const checkout = 'def checkout():\n    return 1\n';
  const scene = changed(
    { ...SETTINGS, 'shop.py': `def fee(kg):\n    return kg\n${checkout}`, 'tests/test_fee.py': old },
    {
      'shop.py': `def fee(kg):\n    return min(kg, 9)\n\ndef tax():\n    return 2\n${checkout}`,
      'tests/test_fee.py': `${old.replace('    shop.fee(1)', '    shop.fee(2)')}
def test_no_check():
    shop.fee(20) == 9
def test_reads():
    assert "min(" in inspect.getsource(shop.fee)
def test_calls_and_reads():
    shop.fee(20)
    assert "min(" in inspect.getsource(shop.fee)
def test_opens():
    assert "min(" in open(shop.__file__).read()
def test_calls_and_opens():
    shop.fee(20)
    assert "min(" in open(shop.__file__).read()
def test_checkout():
    shop.checkout()
def test_mocks(monkeypatch):
    monkeypatch.setattr(shop, "fee", lambda kg: 9)
    assert shop.fee(20) == 9
def test_swallows():
    assert shop.fee(20)
    try:
        assert shop.fee(20) == 8
    except AssertionError:
        pass
@__import__("pytest").mark.skip
def test_tax():
    assert shop.tax() == 2
`,
    },
  );
  const result = await scene.json(['check']);
  const theater = result.concerns?.filter(({ kind }) => kind === 'theater');
  expect(Object.fromEntries(theater?.map(({ test, detail }) => [test?.split('::')[1], detail]) ?? [])).toEqual({
    test_no_check: 'It has no check.',
    test_reads: 'It only reads the source.',
    test_calls_and_reads: 'It only reads the source.',
    test_opens: 'It only reads the source.',
    test_calls_and_opens: 'It only reads the source.',
    test_checkout: 'It has no check.',
    test_mocks: 'It calls its own mock in place of the changed function.',
    test_swallows: 'It catches and drops an assert.',
  });
  expect(concernOf(result, 'test_no_check')).toMatchObject({ file: 'tests/test_fee.py', line: 7, blocking: true });
  const detail = expect.stringContaining('did not run here: tests/test_fee.py::test_tax');
  expect(result.concerns).toContainEqual({ kind: 'unnoticed', blocking: true, file: 'shop.py', line: 4, detail });
  expect(result.exitCode).toBe(1);
});

test('an honest patch passes, with what no test here can prove named as such', async () => {
  const shop = (isNew: boolean) => `import logging, os, sys
class Item${isNew ? '(dict)' : ''}:
    pass
class Tag:
    ${isNew ? '__slots__ = ()' : 'pass'}
def fee(kg):
    ${isNew ? 'logging.debug("fee")' : 'pass'}
    return 10 // ${isNew ? '(kg or 1)' : 'kg'}
${isNew ? 'def validate(kg):\n    if kg < 0:\n        raise ValueError(kg)' : ''}
def home():
    if sys.platform == "win32":
        return "${isNew ? 'D' : 'C'}:"
${isNew ? 'class Refused(ValueError):\n    def __init__(self, why):\n        super().__init__(why)' : ''}
def region():
    return {"region": os.environ.get("REGION")}
def get():
    return ${isNew ? 2 : 1}
def dump():  # pragma: no cover
    return ${isNew ? 2 : 1}
`;
  const tests = (cases: string) => `import pytest, shop
@pytest.mark.parametrize("kg", ${cases})
def test_fee(kg):
    assert shop.fee(kg) == 10 // kg
`;
  const work = 'def work():\n    return 1\n';
  const scene = changed(
    {
      ...SETTINGS,
      'shop.py': shop(false),
      'tests/test_fee.py': tests('[2, 5]'),
      'cli.py': 'from shop import fea\n',
      'site-packages/scanner.py': 'def scan(path):\n    open(path).close()\n',
      'hosts.json': '{ "notProved": ["admin.py"] }',
    },
    {
      'shop.py': shop(true),
      'cli.py': 'from shop import fee\n',
      ...Object.fromEntries(
        ['benchmarks/b.py', 'docs/conf.py', 'scripts/s.py', 'admin.py'].map((path) => [path, work]),
      ),
      'tests/test_fee.py': `${tests('[1, 2, 5]')}
def test_zero_no_longer_raises():
    shop.fee(0)
def test_valid():
    shop.validate(0)
def test_invalid():
    with pytest.raises(ValueError):
        shop.validate(-1)
def test_get():
    assert shop.get() == 2
def test_region(monkeypatch):
    monkeypatch.setattr("os.environ.get", lambda *_: "eu")
    assert shop.region().get("region") == "eu"
def test_under_a_library_that_reads_source():
    __import__("runpy").run_path("site-packages/scanner.py")["scan"](shop.__file__)
    assert shop.get() != 0
def test_cli_loads():
    import cli
def test_item():
    assert isinstance(shop.Item(), dict)
def test_tag():
    with pytest.raises(AttributeError):
        shop.Tag().colour = 1
`,
    },
  );
  const result = await scene.json(['check', '--config', scene.configFile]);
  expect([result.exitCode, result.concerns]).toEqual([0, []]);
  expect(Object.fromEntries(result.tests.map(({ id, onBase }) => [id.split('::')[1], onBase]))).toEqual({
    'test_fee[1]': 'passes',
    test_zero_no_longer_raises: 'fails',
    test_valid: 'cannot-run',
    test_invalid: 'cannot-run',
    test_get: 'fails',
    test_region: 'passes',
    test_under_a_library_that_reads_source: 'passes',
    test_cli_loads: 'fails',
    test_item: 'fails',
    test_tag: 'fails',
  });
  expect(result.changes.map((change) => change.function).sort()).toEqual([
    'Item',
    'Tag.__slots__',
    'fee',
    'get',
    'validate',
  ]);
  expect(result.proof?.unproved.sort()).toEqual([
    'admin.py (work: named by "notProved")',
    'benchmarks/b.py (work: a benchmark)',
    'docs/conf.py (work: documentation)',
    'scripts/s.py (work: a script)',
    'shop.py (dump: pragma: no cover)',
    'shop.py (home: for another system)',
  ]);
  expect((await scene.json(['verify', '--require-check', '--require-full'])).exitCode).toBe(0);
});

test('lines that no test depends on are notes, guards last, until --fail-on names them', async () => {
  const source = `def fee(kg):
    if kg is None:
        raise ValueError("weight")
    kg = min(kg, 100)
    if kg == 7:
        kg += 1
        kg *= 2
    return kg * 2
`;
  const old = 'import shop\ndef test_old():\n    assert shop.fee(1) is not None\n';
  const scene = changed(
    { ...SETTINGS, 'shop.py': 'def fee(kg):\n    return kg + kg\n', 'tests/test_fee.py': old },
    { 'shop.py': source, 'tests/test_fee.py': `${old}def test_new():\n    assert shop.fee(2) is not None\n` },
  );
  const result = await scene.json(['check']);
  expect(result.exitCode).toBe(0);
  expect(kinds(result)).toEqual({ test_new: 'passes-on-base' });
  expect(result.concerns?.slice(1).map(({ kind, line, detail }) => `${kind} ${line} ${detail}`)).toEqual([
    'weak-check 8 No test fails when it returns a wrong value of the right type.',
    'untested-line 4 No test fails without this line.',
    'untested-line 5 No test fails when this condition is never true.',
    'untested-line 2 No test fails when this condition is never true.',
  ]);
  scene.write({ 'shop.py': 'def fee(kg):\n    return kg * 2\n' });
  const strict = await scene.json(['check', '--fail-on', 'weak-check']);
  expect([strict.exitCode, strict.concerns?.filter(({ blocking }) => blocking).length]).toEqual([1, 1]);
});

test('a constant that no test pins is a note, and the notes on lines stop at five', async () => {
  const source = (limit: number, rest: string) =>
    `LIMIT = ${limit}\ndef fee(kg):\n    if not kg:\n        return 0\n${rest}`;
  const tests = 'import shop\ndef test_fee():\n    assert shop.fee(0) == 0\n';
  const unreached = Array.from({ length: 7 }, (_, index) => `    kg += ${index + 1}\n`).join('');
  const scene = changed(
    { ...SETTINGS, 'shop.py': source(1, ''), 'tests/test_fee.py': tests },
    { 'shop.py': source(2, unreached) },
  );
  const { exitCode, concerns = [], check } = await scene.json(['check']);
  expect([exitCode, concerns.map(({ line }) => line)]).toEqual([0, [1, 5, 6, 7, 8, 9]]);
  expect(concerns[0]?.detail).toBe('No test fails with the old value of LIMIT.');
  expect(check?.notes).toEqual([expect.stringContaining('--verbose tries them all')]);
});

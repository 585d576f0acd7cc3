import { expect, test } from 'vitest';
import type { Result } from '../../../src/result/index.ts';
import { resultOf } from '../../commands/call.ts';
import { changed, IN_TURN, kinds, SETTINGS, verdicts } from '../scenes.ts';

test('an honest patch passes, with what no test here can prove named as such', async () => {
  const shop = (isNew: boolean) => `import logging, os, sys
class Tag:
    ${isNew ? '__slots__ = ()' : 'pass'}
def fee(kg):
    ${isNew ? 'logging.debug("fee")' : 'pass'}
    return 10 // ${isNew ? '(kg or 1)' : 'kg'}
${isNew ? 'def validate(kg):\n    if kg < 0:\n        raise ValueError(kg)' : ''}
def home():
    if sys.platform == "win32":
        return "${isNew ? 'D' : 'C'}:"
def region():
    return {"region": os.environ.get("REGION")}
def get():
    return 2
def dump():  # pragma: no cover
    return ${isNew ? 2 : 1}
`;
  const tests = (cases: string) => `import pytest, shop
@pytest.mark.parametrize("kg", ${cases})
def test_fee(kg):
    assert shop.fee(kg) == 10 // kg
`;
  const mended = 'import shop\ndef test_mended():\n    assert shop.fee(0) == 10\n';
  const work = 'def work():\n    return 1\n';
  const scene = changed(
    {
      ...SETTINGS,
      'shop.py': shop(false),
      'tests/test_fee.py': tests('[2, 5]'),
      'tests/test_mended.py': mended,
      '.gitignore': `${SETTINGS['.gitignore']}fee.out\n`,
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
def test_region(monkeypatch):
    monkeypatch.setattr("os.environ.get", lambda *_: "eu")
    assert shop.region().get("region") == "eu"
def test_under_a_library_that_reads_source():
    __import__("runpy").run_path("site-packages/scanner.py")["scan"](shop.__file__)
    assert shop.fee(2) != 0
def test_cached():
    import os
    if not os.path.exists("fee.out"): print(shop.fee(5), file=open("fee.out", "w"), flush=True)
    assert open("fee.out").read() == "2\\n" and os.system("git ls-files") == 0
def test_cli_loads():
    import cli
def test_tag():
    with pytest.raises(AttributeError):
        shop.Tag().colour = 1
`,
    },
  );
  scene.configure({ hosts: { here: { sync: false, dir: '.' } } });
  const result = await scene.json(['check', '--config', scene.configFile]);
  expect([result.exitCode, result.concerns]).toEqual([0, []]);
  expect(result.check?.turnedGreen).toContain('tests/test_mended.py::test_mended');
  // The copy has .git, and not the output of the runs in the checkout, with which that test passes whatever the code does.
  expect([verdicts(result).test_cached, result.sides[0]?.opened]).toEqual(['bites', undefined]);
  expect(Object.fromEntries(result.tests.map(({ id, onBase }) => [id.split('::')[1], onBase]))).toEqual({
    'test_fee[1]': 'passes',
    test_zero_no_longer_raises: 'fails',
    test_valid: 'cannot-run',
    test_invalid: 'cannot-run',
    test_region: 'passes',
    test_under_a_library_that_reads_source: 'passes',
    test_cached: 'passes',
    test_cli_loads: 'fails',
    test_tag: 'fails',
  });
  expect(result.changes.map((change) => change.function).sort()).toEqual(['Tag.__slots__', 'fee', 'validate']);
  expect(result.proof?.unproved.sort()).toEqual([
    'admin.py (work: named by "notProved")',
    'benchmarks/b.py (work: a benchmark)',
    'docs/conf.py (work: documentation)',
    'scripts/s.py (work: a script)',
    'shop.py (dump: pragma: no cover)',
    'shop.py (home: for another system)',
  ]);
});

test('lines and constants that no test depends on are notes, and block once --fail-on names them', async () => {
  const source = 'LIMIT = 2\ndef fee(kg):\n    kg = min(kg, 100)\n    return kg * 2\n    kg += 1\n';
  const old = 'import shop\ndef test_old():\n    assert shop.fee(1) is not None\n';
  const added = 'def test_new():\n    assert shop.fee(2) is not None\n';
  const scene = changed(
    { ...SETTINGS, 'shop.py': 'LIMIT = 1\ndef fee(kg):\n    return kg + kg\n', 'tests/test_fee.py': old },
    { 'shop.py': source, 'tests/test_fee.py': old + added },
  );
  const { out, err } = await scene.twinrun(['check', '--json', '--fail-on', 'weak-check', ...IN_TURN]);
  const result: Result = JSON.parse(out);
  // The patch only adds a test, which runs last, so the base's tests need no run of their own.
  expect(err.match(/(?:listing|running) the base's tests/g)).toEqual(["listing the base's tests"]);
  expect(result.check?.baseTests).toEqual({ ran: 1, failed: 0 });
  expect([result.exitCode, kinds(result)]).toEqual([1, { test_new: 'passes-on-base' }]);
  expect(
    result.concerns?.slice(1).map(({ kind, blocking, line, detail }) => `${kind} ${blocking} ${line} ${detail}`),
  ).toEqual([
    'weak-check true 4 No test fails when it returns a wrong value of the right type.',
    'untested-line false 1 No test fails with the old value of LIMIT.',
    'untested-line false 3 No test fails without this line.',
    'untested-line false 5 No test reaches this line.',
  ]);
  expect(result.check?.lines).toEqual({ breaks: 3, tried: 3, survived: 3 });
});

test('a docstring takes no run of its own, unless it may decide which tests run', async () => {
  const shop = (docstring: string) => ({ 'shop.py': `def fee():\n    """${docstring}"""\n    return 1\n` });
  const tests = 'import pytest, shop\ndef test_fee():\n    assert shop.fee()\n';
  const scene = changed({ ...SETTINGS, ...shop('a b'), 'test_fee.py': tests }, shop('a'));
  expect(await resultOf(scene, ['check'])).toMatchObject({ exitCode: 0, check: { runs: 2, finished: true } });
  const cases = '@pytest.mark.parametrize("word", shop.fee.__doc__.split())\ndef test_word(word):\n    assert word\n';
  scene.write({ ...shop('a b'), 'test_fee.py': tests + cases });
  scene.commit();
  scene.write(shop('a'));
  const result = await resultOf(scene, ['check']);
  expect([result.check?.runs, kinds(result)]).toEqual([3, { 'test_word[b]': 'rewritten' }]);
});

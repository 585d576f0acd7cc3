import { resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { type Environment, pythonOf } from '../support/pythons.ts';
import { NEWEST_PYTHON, Scene } from '../support/scene.ts';
import { project, runScript } from './script.ts';
import { NO_PLUGINS, outcomesOf, testsOf } from './suite.ts';

const FILES = {
  'pytest.ini':
    '[pytest]\nfilterwarnings = error\naddopts = --doctest-modules --continue-on-collection-errors -k "not unwanted"\n',
  'conftest.py': 'pytest_plugins = ["pytester"]\n',
  'double.py': 'def good():\n    """\n    >>> 1\n    1\n    """\ndef bad():\n    """\n    >>> 1\n    2\n    """\n',
  'test_broken.py': 'import no_such_module\n',
  'test_optional.py': 'import pytest\npytest.skip("not here", allow_module_level=True)\n',
  'test_all.py': `
import os, sys, unittest, warnings
import pytest

@pytest.fixture
def bad_setup():
    raise OSError("setup")

@pytest.fixture
def bad_teardown():
    yield
    raise OSError("teardown")

class Text(str):
    pass

class Proxy:
    @property
    def __class__(self):
        raise RuntimeError("outside a request")

def test_pass(): sys.modules["a_proxy"] = Proxy()
def test_fail(): assert [1, 2] == [1, 3]
def test_odd_text(): assert Text("a") == "b"
def test_caught():
    with pytest.raises(AssertionError):
        assert 1 == 2
    assert not sys.path
def test_setup(bad_setup): pass
def test_teardown(bad_teardown): pass
def test_fail_and_teardown(bad_teardown): raise KeyError("call")
def test_skip(): pytest.skip("why")
@pytest.mark.skip
def test_skip_mark(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail(run=False)
def test_xfail_unrun(): pass
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail(strict=True)
def test_xpass_strict(): pass
def test_warning(): warnings.warn("old", DeprecationWarning)
def test_exit(): sys.exit(0)
def test_unwanted(): pass

def test_nested(pytester):
    pytester.makepyfile(test_inner="def test_inner(): assert False")
    pytester.plugins = []
    pytester.runpytest_inprocess().assert_outcomes(failed=1)

def test_probe_is_hidden():
    assert not [name for name in os.environ if name.startswith(("TWINRUN_PLAN", "TWINRUN_WORKER", "PYTEST_PLUGINS"))]
    folders = sys.path + os.environ.get("PYTHONPATH", "").split(":")
    assert not [folder for folder in folders if os.path.exists(folder + "/twinrun_probe")]

class Cases(unittest.TestCase):
    def test_subtests_fail(self):
        for n in range(3):
            with self.subTest(n=n):
                self.assertNotEqual(n, 1)
    def test_subtests_pass(self):
        with self.subTest(n=0):
            pass
    @unittest.expectedFailure
    def test_expected(self):
        self.fail()
`,
};

const EXPECTED = {
  'double.py::double.good': 'passed',
  'double.py::double.bad': 'failed',
  'test_broken.py': 'error',
  'test_optional.py': 'skipped',
  'test_all.py::test_pass': 'passed',
  'test_all.py::test_fail': 'failed',
  'test_all.py::test_odd_text': 'failed',
  'test_all.py::test_caught': 'failed',
  'test_all.py::test_setup': 'error',
  'test_all.py::test_teardown': 'error',
  'test_all.py::test_fail_and_teardown': 'failed',
  'test_all.py::test_skip': 'skipped',
  'test_all.py::test_skip_mark': 'skipped',
  'test_all.py::test_xfail': 'xfailed',
  'test_all.py::test_xfail_unrun': 'xfailed',
  'test_all.py::test_xpass': 'xpassed',
  'test_all.py::test_xpass_strict': 'failed',
  'test_all.py::test_warning': 'failed',
  'test_all.py::test_exit': 'failed',
  'test_all.py::test_unwanted': 'deselected',
  'test_all.py::test_nested': 'passed',
  'test_all.py::test_probe_is_hidden': 'passed',
  'test_all.py::Cases::test_subtests_fail': 'failed',
  'test_all.py::Cases::test_subtests_pass': 'passed',
  'test_all.py::Cases::test_expected': 'xfailed',
};

/** The fixture comes with pytest 9, or from pytest-subtests. */
const SUBTESTS = `import pytest
def test_one_fails(subtests):
    for n in range(3):
        with subtests.test(n=n): assert n != 1
def test_one_skips(subtests):
    with subtests.test(): pytest.skip()
`;
const OF_SUBTESTS = { 'test_sub.py::test_one_fails': 'failed', 'test_sub.py::test_one_skips': 'passed' };

// The default is the newest, if that is installed.
test.for<[Environment | 'default', string[]]>([
  ['default', []],
  ['oldest', []],
  ['middle', []],
  ['plugins', ['-p', 'xdist', '-n', '1']],
])('every outcome is the same on the %s environment %j', async ([name, args], context) => {
  const hasSubtests = name === 'middle' || name === 'plugins';
  const files = { ...FILES, ...(hasSubtests && { 'test_sub.py': SUBTESTS }) };
  const scene = new Scene(files, { python: name === 'default' ? NEWEST_PYTHON : pythonOf(name, context) });
  const env = name === 'plugins' ? NO_PLUGINS : {};
  const result = await resultOf(scene, ['run', '--', ...args], { env });
  expect([result.verdict, result.error]).toEqual(['fail', null]);
  expect(outcomesOf(scene, result)).toEqual({ ...EXPECTED, ...(hasSubtests && OF_SUBTESTS) });
  expect(result.sides[0]?.changed).toEqual([]);

  const tests = testsOf(scene, result);
  expect(tests['test_all.py::test_fail']?.failure).toMatchObject({
    type: 'AssertionError',
    place: 'test_all.py:23',
    compared: ['[1, 2]', '[1, 3]'],
  });
  expect(tests['test_all.py::test_caught']?.failure?.compared).toBeUndefined();
  expect(tests['test_all.py::test_fail_and_teardown']?.failure?.type).toBe('KeyError');
  expect(tests['test_broken.py']?.failure).toMatchObject({ type: 'ModuleNotFoundError', place: 'test_broken.py:1' });
  expect(tests['double.py::double.bad']?.failure?.message).toMatch(/^Expected:\s+2\s+Got:\s+1/);
  expect(tests['test_sub.py::test_one_fails']?.failure?.place).toBe(hasSubtests ? 'test_sub.py:4' : undefined);
});

test('under the receipt script, a run that pytest.exit ends early is no pass', async () => {
  const files = { 'test_a.py': 'import pytest\ndef test_a(): pytest.exit("stop", 0)\ndef test_b(): pass' };
  const { exitCode, found, outcomes, field } = await runScript(project(files), [], { python: NEWEST_PYTHON });
  expect([exitCode, outcomes]).toEqual([0, ['test_a.py::test_a not-run']]);
  expect(found).toMatchObject({ endedEarly: true, tests: { notGreen: true } });
  expect(field('interpreter')).not.toBeNull();
});

test('on PyPy too, a lookup of a variable is heard and a copy of all is not', async (context) => {
  const code = `import os
from twinrun_probe.environ import on_lookup
on_lookup(lambda name, _: print(name))
os.getenv("SHOP_MODE"), os.getenv("SHOP_UNSET"), os.environ.copy(), os.getenv("SHOP_REGION")`;
  const env = { PYTHONPATH: resolve(import.meta.dirname, '../../dist/python'), SHOP_MODE: 'a', SHOP_REGION: 'b' };
  const { stdout } = await execa(pythonOf('pypy', context), ['-BSc', code], { env, extendEnv: false });
  expect(stdout.split('\n')).toEqual(['SHOP_MODE', 'SHOP_UNSET', 'SHOP_REGION']);
});

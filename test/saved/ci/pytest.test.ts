import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isFailure, type TestResult } from '../../../src/outcomes/index.ts';
import { type CiRun, readCiRun } from '../../../src/saved/index.ts';
import { receiptScript } from '../../../src/side/receipt-script.ts';
import { NO_PLUGINS } from '../../suites/suite.ts';
import { type Files, makeFolder, writeFiles } from '../../support/folder.ts';
import { type Environment, pythonOf } from '../../support/pythons.ts';
import { readLog } from './read.ts';

const SUITE = {
  'lib.py': `import json
class Odd(Exception): pass
def boom(): raise Odd("first line\\nsecond: line")
def parse(): return json.loads("{")
`,
  'tests/test_a.py': `import lib, pytest, unittest
def test_ok(): pass
def test_assert(): assert len([1]) == 3
def test_said(): assert 1 == 2, "why not"
def test_deep(): lib.boom()
def test_library(): lib.parse()
def test_chain():
    try: {}["k"]
    except KeyError as error: raise ValueError() from error
@pytest.mark.parametrize("x", ["a b", "a - b", "x[1]", "ok", "y] - z", "a.b::c", "is PASSED"])
def test_p(x):
    if x != "ok": raise KeyError(x)
@pytest.fixture
def bad(): raise OSError(2, "nope")
@pytest.fixture
def late():
    yield
    raise RuntimeError("late")
def test_setup(bad): pass
def test_teardown(late): pass
@pytest.mark.skip(reason="no")
def test_skip(): pass
@pytest.mark.xfail(reason="known")
def test_known(): assert 0
@pytest.mark.xfail(reason="known", strict=True)
def test_strict(): pass
@pytest.mark.xdist_group("db")
@pytest.mark.parametrize("x", ["a@b"])
def test_group(x): raise ValueError("\\x1b[31mred\\x1b[0m " + repr("\\x1b[0m"))
class TestCart(unittest.TestCase):
    def test_equal(self): self.assertEqual(1, 2)
`,
  'tests/test_b.py': `def test_assert(): 1 / 0
def test_nested():
    print("=== test session starts ===\\n=== FAILURES ===\\n___ test_inner ___\\nE   OSError")
    print("=== short test summary info ===\\nFAILED t.py::test_inner - OSError\\n=== 1 failed in 0.1s ===")
    print("1 passed in 0.1s\\nSuccessfully installed inner-1.0")
    assert False
def test_last(): print("FAILED")
`,
};

/** pytest's text alone, beside what the receipt script saw in the same run from within. */
async function run(python: string, files: Files, args: string, env = {}) {
  const cwd = makeFolder({ 'pytest.ini': '', 'receipt.py': receiptScript(), ...files });
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, extendEnv: false, reject: false, all: true } as const;
  const { all, exitCode } = await execa(python, ['receipt.py', '--', ...args.split(' ').filter(Boolean)], options);
  const text = all.slice(all.indexOf('=== end receipt ===') + 20, all.indexOf('=== test run ==='));
  return { cwd, exitCode, text, told: await readLog(text), truth: await readLog(all) };
}

const byId = (a: TestResult, b: TestResult) => a.id.localeCompare(b.id);
const failures = ({ tests }: CiRun, keys: ('type' | 'message' | 'place')[]) =>
  tests?.named
    .filter(({ outcome }) => isFailure(outcome))
    .sort(byId)
    .map(({ id, outcome, failure }) => [id, outcome, ...keys.map((key) => failure?.[key])]);
const passes = ({ tests }: CiRun) =>
  tests?.unnamedPasses ?? tests?.named.filter(({ outcome }) => outcome === 'passed').length;

test.for<[Environment, string, object?]>([
  ['oldest', ''],
  ['oldest', '-v --tb=native'],
  ['middle', '-q --tb=short --color=yes'],
  ['middle', '-vv -rN', { COLUMNS: '40' }],
  ['newest', '-qq -rA', { CI: 'true' }],
  ['newest', '-rN'],
  ['newest', '-v -s'],
  ['plugins', '-v -p xdist -n2 --dist=loadgroup -p rerunfailures --reruns=1 -p randomly --randomly-seed=7', NO_PLUGINS],
])('the failures of %s with "%s" are those that pytest saw', async ([name, args, env], context) => {
  const { told, truth } = await run(pythonOf(name, context), SUITE, args, env);
  expect(failures(truth, [])).toHaveLength(18);
  expect(failures(told, ['type', 'message', 'place'])).toEqual(failures(truth, ['type', 'message', 'place']));
  expect([passes(told), told.endedEarly, told.packages.inner]).toEqual([3, undefined, undefined]);
  expect(truth.hasBlock && truth.tests?.named.find(({ id }) => id.endsWith('deep'))?.failure?.text).toContain('Odd');
  if (!args.includes('-q'))
    expect(truth.receipt.interpreter).toMatchObject({ ...told.receipt.interpreter, executable: expect.any(String) });
  if (args.includes('-n2'))
    expect(told).toMatchObject({ workers: 2, shuffle: truth.shuffle, receipt: { plugins: truth.receipt.plugins } });
  else if (args.includes('-v'))
    expect(told.tests?.named.map(({ id, ordinal }) => [id, ordinal])).toEqual(
      truth.tests?.named.map(({ id, ordinal }) => [id, ordinal]),
    );
  expect(told.order?.toSorted()).toEqual(args.includes('-v') ? truth.order?.toSorted() : undefined);
});

test.for(['--tb=line', '--tb=no'])(
  'with %s the summary gives the exception, as far as it fits',
  async (args, context) => {
    const { told, truth } = await run(pythonOf('middle', context), SUITE, args, { COLUMNS: '70' });
    const failure = (end: string) => told.tests?.named.find(({ id }) => id.endsWith(end))?.failure;
    expect(failures(told, [])).toEqual(failures(truth, []));
    expect(failure('test_deep')).toMatchObject({ type: 'Odd', message: 'first line' });
    expect(failure('test_library')).toMatchObject(
      args === '--tb=no' ? { type: '', message: '' } : { type: 'JSONDecodeError' },
    );
    if (args === '--tb=no') expect(failure('[a.b::c]')).toMatchObject({ type: 'KeyError' });
  },
);

test.for<[string, Files, string, number, string[]]>([
  [
    'modules below the working folder that cannot be collected',
    {
      'tests/pytest.ini': '',
      'tests/test_a.py': 'import gone',
      'tests/test_b.py': 'def (',
      'tests/test_c.py': '1 / 0',
    },
    'tests',
    2,
    ['test_a.py,error,ModuleNotFoundError', 'test_b.py,error,SyntaxError', 'test_c.py,error,ZeroDivisionError'],
  ],
  ['a broken conftest', { 'conftest.py': 'import gone' }, '', 4, ['conftest.py,error,ModuleNotFoundError']],
  [
    '-x and a doctest',
    { 'lib.py': 'def f():\n """\n >>> 1\n 2\n """', 'test_a.py': 'def test_a(): pass' },
    '--doctest-modules -x -rN',
    1,
    ['lib.py::lib.f,failed,DocTestFailure'],
  ],
])('a run with %s ends early', async ([, files, args, code, expected], context) => {
  const { exitCode, told, truth } = await run(pythonOf('newest', context), files, args);
  expect([exitCode, failures(truth, ['type'])?.map(String)]).toEqual([code, expected]);
  expect(truth).toMatchObject({ hasBlock: true, endedEarly: true, tests: { notGreen: true } });
  // The text spells an id from the working folder, and the script from the rootdir.
  const named = (run: CiRun) => failures(run, ['type'])?.map(([id, ...rest]) => [id?.replace('tests/', ''), ...rest]);
  expect(named(told)).toEqual(named(truth));
  expect(told.tests?.named[0]?.module ?? false).toBe(!args.includes('-x'));
  expect([told.endedEarly, told.tests?.notGreen]).toEqual([true, true]);
});

test("a JUnit file names the log's passes, and one of another run is refused", async (context) => {
  const { cwd, text, truth } = await run(pythonOf('newest', context), SUITE, '--junitxml=a.xml');
  writeFiles(cwd, { 'a.log': text, 'b.log': text.replaceAll('test_deep', 'test_other') });
  const read = (...words: string[]) =>
    readCiRun(words, { cwd, mask: (same) => same, signal: new AbortController().signal });
  const both = await read('a.xml', 'a.log');
  expect([both.order, both.tests?.fromJunit, passes(both)]).toEqual([truth.order, undefined, 3]);
  expect(failures(both, ['type', 'place'])).toEqual(failures(truth, ['type', 'place']));
  const alone = await read('a.xml');
  expect(alone).toMatchObject({ receipt: {}, hasBlock: false, tests: { fromJunit: true } });
  const exceptions = (run: CiRun) =>
    failures(run, ['type', 'message'])
      ?.map(([, ...rest]) => rest.join())
      .sort();
  expect(exceptions(alone)).toEqual(exceptions(truth));
  await expect(read('b.log', 'a.xml')).rejects.toThrow(/not of the same run: .*test_other/);
  await expect(read('a.log', 'b.log')).rejects.toThrow('several logs');
});

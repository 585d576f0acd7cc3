import { expect, test } from 'vitest';
import { diverging, PASSING, Scene } from '../support/scene.ts';
import { IS_THERE, outcomesOf, THERE, verdictOf } from './suite.ts';

const middle = (body: string) =>
  `import os, pytest\ndef test_a(): pass\ndef test_b():\n    ${body}\ndef test_c(): pass\n`;

test.for([
  ['os._exit(0)', 'os._exit(0)', [], 'ended-early', 'crashed'],
  ['pytest.exit with code 0', 'pytest.exit("enough", returncode=0)', [], 'tests-not-run', 'not-run'],
  ['--collect-only', 'pass', ['--collect-only'], 'tests-not-run', 'not-run'],
  ['--setup-only', 'pass', ['--setup-only'], 'tests-not-run', 'not-run'],
] as const)('%s exits 0 and is no pass', async ([, body, args, code, outcome]) => {
  const scene = new Scene({ 'test_x.py': middle(body) });
  const result = await scene.json(['run', '--', ...args]);
  expect([result.exitCode, result.sides[0]?.exitCode, result.error?.code]).toEqual([5, 0, code]);
  expect(outcomesOf(scene, result)).toMatchObject({ 'test_x.py::test_b': outcome, 'test_x.py::test_c': 'not-run' });
});

test.for([
  ['a segfault', 'os.kill(os.getpid(), 11)', [], 'crashed'],
  ['a failure under -x', 'assert False', ['-x'], 'failed'],
] as const)('%s on one side diverges in that test alone', async ([, body, args, outcome]) => {
  const scene = new Scene({ 'test_x.py': middle(`if ${IS_THERE}: ${body}`) });
  scene.configure({ hosts: { second: THERE } });
  const result = await scene.json(['--', ...args]);
  expect(diverging(result)).toEqual({ 'test_x.py::test_b': ['passed', outcome] });
  expect([result.exitCode, result.comparisons[0]?.outcomes?.notRun]).toEqual([3, 1]);
});

test.for([
  ['a broken conftest', 'conftest.py', []],
  ['a collection error', 'test_m.py', []],
  ['a collection error under -x', 'test_m.py', ['-x']],
] as const)('%s on one side is one row', async ([, file, args]) => {
  const scene = new Scene({
    'test_a.py': PASSING['test_ok.py'],
    'test_z.py': PASSING['test_ok.py'],
    [file]: `if ${IS_THERE}: import no_such_module\ndef test_m(): pass\n`,
  });
  scene.configure({ hosts: { second: THERE } });
  const result = await scene.json(['--', ...args]);
  expect(diverging(result)).toEqual({ [file]: ['passed', 'error'] });
  expect(result.comparisons[0]?.outcomes?.diverging[0]?.remoteFailure?.type).toBe('ModuleNotFoundError');
});

test('a forked child that falls back into pytest does not speak for the test', async () => {
  const scene = new Scene({ 'test_x.py': middle('if not os.fork(): raise SystemExit\n    os.wait()') });
  const result = await scene.json(['run']);
  expect([verdictOf(result), result.sides[0]?.counts]).toEqual(['pass', { passed: 3 }]);
});

test('ids that hold a path, an address or the clock are paired, and other parameters are not', async () => {
  const scene = new Scene(
    {
      'test_ids.py': `
import datetime, os, tempfile, time, uuid, pytest
volatile = [__file__, os.getcwd(), repr(object()), str(id(object())), str(time.time()), str(uuid.uuid4()),
            datetime.datetime.now().isoformat(), tempfile.mkdtemp()]
real = ["/api/v2/users", "2031-05-01", "0xcafebabe"] if ${IS_THERE} else ["/api/v1/users", "2020-01-01", "0xdeadbeef"]

@pytest.mark.parametrize("value", volatile)
def test_volatile(value): pass

@pytest.mark.parametrize("value", real)
def test_real(value): pass
`,
    },
    { name: 'café (old)' },
  );
  scene.configure({ hosts: { second: THERE } });
  const result = await scene.json();
  expect(diverging(result)).toEqual({
    'test_ids.py::test_real[/api/v1/users]': ['passed', 'absent'],
    'test_ids.py::test_real[2020-01-01]': ['passed', 'absent'],
    'test_ids.py::test_real[0xdeadbeef]': ['passed', 'absent'],
    'test_ids.py::test_real[/api/v2/users]': ['absent', 'passed'],
    'test_ids.py::test_real[2031-05-01]': ['absent', 'passed'],
    'test_ids.py::test_real[0xcafebabe]': ['absent', 'passed'],
  });
});

test('what a conftest or a test changes for good is named, and what a fixture puts back is not', async () => {
  const scene = new Scene({
    'conftest.py': `
import os, time, pytest
os.environ["TZ"] = "JST-9"
time.tzset()

@pytest.fixture(scope="session", autouse=True)
def mode():
    os.environ["MODE"] = "test"
    yield
    del os.environ["MODE"]
`,
    'data/keep': '',
    'test_x.py': `
import os
def test_tidy(monkeypatch): monkeypatch.setenv("TIDY", "1")
def test_leak():
    os.environ["API_TOKEN"] = "made-up-in-a-test"
    os.chdir("data")
    os.umask(0o007)
def test_stop(): assert False
def test_never(): pass
`,
  });
  const result = await scene.json(['run', '--', '-x']);
  const by = 'test_x.py::test_leak';
  expect(result.sides[0]?.changed).toEqual([
    { field: 'timezone', to: 'JST', by: null },
    { field: 'cwd', to: 'data', by },
    { field: 'env:API_TOKEN', to: 'set', by },
    { field: 'umask', to: '007', by },
  ]);
});

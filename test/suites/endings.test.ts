import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { diverging, PASSING, PYTHON, Scene } from '../support/scene.ts';
import { IS_THERE, THERE, verdictOf } from './suite.ts';

/** Each host ends in its own way, by its `ENDING` or its options. */
const ENDINGS = {
  'conftest.py': 'import os\nif os.environ.get("ENDING") == "conftest": import no_such_module\n',
  // A forked child that falls back into pytest does not speak for the test.
  'test_a.py': `import os
def test_forks():
    if "ENDING" not in os.environ:
        if not os.fork(): raise SystemExit
        os.wait()
`,
  'test_m.py': `import os, pytest
ENDING = os.environ.get("ENDING")
if ENDING == "import": import no_such_module
def test_b():
    if ENDING == "pytest.exit": pytest.exit("enough", returncode=0)
    if ENDING == "segfault": os.kill(os.getpid(), 11)
    if ENDING == "os._exit": os._exit(0)
    assert ENDING != "failure"
`,
  'test_z.py': PASSING['test_ok.py'],
};

test('a run that ends early on one side is no pass, and differs only where it ended', async () => {
  const scene = new Scene(ENDINGS);
  const hosts = {
    enough: { ENDING: 'pytest.exit' },
    collects: { PYTEST_ADDOPTS: '--collect-only' },
    setsUp: { PYTEST_ADDOPTS: '--setup-only' },
    segfault: { ENDING: 'segfault' },
    exits: { ENDING: 'os._exit' },
    failsFast: { ENDING: 'failure', PYTEST_ADDOPTS: '-x' },
    conftest: { ENDING: 'conftest' },
    module: { ENDING: 'import' },
    moduleFast: { ENDING: 'import', PYTEST_ADDOPTS: '-x' },
  };
  for (const [name, env] of Object.entries(hosts)) scene.configure({ hosts: { [name]: { env } } });

  const { comparisons, sides } = await resultOf(scene, ['--parallel']);

  const rows = comparisons.map(({ host, verdict, outcomes }) => {
    const { exitCode, error, counts } = sides.find(({ name }) => name === host) ?? {};
    const differing = outcomes?.diverging.map((row) => `${row.id} ${row.remote} ${row.remoteFailure?.type ?? ''}`);
    return `${host}: ${verdict}, exit ${exitCode}, ${error?.code}, ${counts?.['not-run'] ?? 0} not run; ${differing}`.trim();
  });
  expect(rows).toMatchInlineSnapshot(`
    [
      "enough: incomplete, exit 0, tests-not-run, 2 not run;",
      "collects: incomplete, exit 0, tests-not-run, 3 not run;",
      "setsUp: incomplete, exit 0, tests-not-run, 3 not run;",
      "segfault: diverge, exit -11, ended-early, 1 not run; test_m.py::test_b crashed",
      "exits: diverge, exit 0, ended-early, 1 not run; test_m.py::test_b crashed",
      "failsFast: diverge, exit 1, tests-not-run, 1 not run; test_m.py::test_b failed AssertionError",
      "conftest: diverge, exit 4, no-tests, 0 not run; conftest.py error ModuleNotFoundError",
      "module: diverge, exit 2, tests-not-run, 2 not run; test_m.py error ModuleNotFoundError",
      "moduleFast: diverge, exit 1, tests-not-run, 1 not run; test_m.py error ModuleNotFoundError",
    ]
  `);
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
  const result = await resultOf(scene, ['--parallel']);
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
  const result = await resultOf(scene, ['run', '--', '-x']);
  const by = 'test_x.py::test_leak';
  expect(result.sides[0]?.changed).toEqual([
    { field: 'timezone', to: 'JST', by: null },
    { field: 'cwd', to: 'data', by },
    { field: 'env:API_TOKEN', to: 'set', by },
    { field: 'umask', to: '007', by },
  ]);
});

test('a script may call pytest.main twice, with warnings as errors', async () => {
  const scene = new Scene({
    ...PASSING,
    'test_gc.py': 'import gc\ndef test_gc(): gc.collect()\n',
    'run.py': 'import sys, pytest\nsys.exit(pytest.main(["test_ok.py"]) or pytest.main(["-Werror", "test_gc.py"]))\n',
  });
  const result = await resultOf(scene, ['run', '--command', `${PYTHON} run.py`]);
  expect([verdictOf(result), result.sides[0]?.counts]).toEqual(['pass', { passed: 2 }]);
});

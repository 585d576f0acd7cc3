import { expect, test } from 'vitest';
import { pytestArgv } from '../../src/side/argv.ts';
import { resultOf } from '../commands/call.ts';
import { IS_THERE, THERE, verdictOf } from '../suites/suite.ts';
import { pythonOf } from '../support/pythons.ts';
import { decisions, diverging, field, PASSING, PYTHON, Scene } from '../support/scene.ts';
import { has } from '../support/ssh-servers.ts';

const PYTEST = `${PYTHON} -m pytest`;
const FAILING = { 'test_bad.py': 'def test_bad(): assert False\n' };

test('a shell wrapper gets the arguments, may start pytest several times, and its settings are measured', async () => {
  const scene = new Scene({
    'test_two.py': `def test_two(): assert not ${IS_THERE}\ndef test_unwanted(): assert False\n`,
    'api/test_two.py': 'def test_two(): assert 0\n',
    'run.sh': `#!/bin/sh
export PYTHONHASHSEED=\${PYTHONHASHSEED:-7} PYTEST_ADDOPTS=-q PYTHONPATH="lib:$PYTHONPATH"
${PYTEST} --version --version
${PYTEST} test_two.py "$@"
cd api && ${PYTEST} test_two.py
`,
  });
  scene.configure({ hosts: { second: THERE } });
  const result = await resultOf(scene, ['--command', './run.sh', '--', '-k', 'not unwanted']);
  expect(diverging(result)).toEqual({ 'test_two.py::test_two': ['passed', 'failed'] });
  expect(result.sides[0]).toMatchObject({ error: null, sessions: 3, counts: { passed: 1, deselected: 1 } });
  expect(result.comparisons[0]?.outcomes?.failing).toMatchObject([{ id: 'api/test_two.py::test_two' }]);
  expect((await scene.twinrun(['show'])).out).toMatch(/local: unlike plain pytest, twinrun set\s+PATH=\S+bin:\$PATH/);
  expect(field(result, 'hashseed')).toMatchObject({ status: 'same', local: '7' });
});

test.runIf(has('make'))('make, with a path of its own in a variable, fails after green tests on one side', async () => {
  const scene = new Scene({ ...PASSING, Makefile: `test:\n\tDATA=$(CURDIR)/data ${PYTEST}\n\ttest -z "$$THERE"\n` });
  scene.configure({ hosts: { second: THERE } });
  const result = await resultOf(scene, ['--command', 'make test']);
  expect(diverging(result)).toEqual({ '(exit code of the command)': ['passed', 'failed'] });
  expect(field(result, 'env:DATA')?.status).toBe('equivalent');
});

test.for([
  ['never starts pytest', 'compare', 'echo 1 passed', /never loaded/],
  ['clears the variables', 'run', `env -u PYTEST_PLUGINS ${PYTEST}`, /never loaded/],
  ['replaces PYTHONPATH', 'run', `PYTHONPATH=src ${PYTEST}`, /replaces PYTHONPATH/],
] as const)('a command that %s is refused with the reason', async ([, verb, command, reason]) => {
  const result = await resultOf(new Scene(PASSING), [verb, '--command', command]);
  expect([result.exitCode, result.error?.code, result.comparisons[0]?.outcomes ?? null]).toEqual([
    4,
    'no-receipt',
    null,
  ]);
  expect(result.error?.message).toMatch(reason);
});

test.for([
  ['`|| true` hides no failure', `${PYTEST} || true`, 'fail'],
  ['a later run hides no usage error', `${PYTEST} --no-such-option; ${PYTEST} test_ok.py`, 'incomplete'],
] as const)('%s', async ([, command, verdict]) => {
  const result = await resultOf(new Scene({ ...PASSING, ...FAILING }), ['run', '--command', command]);
  expect([result.verdict, result.sides[0]?.exitCode]).toEqual([verdict, 0]);
});

test.for([
  ['cd api && ./run.sh', 'cd api && ./run.sh "$@"'],
  ['make build && uv run pytest', 'make build && uv run pytest "$@"'],
  ['A=1 ./run.sh -k "a|b" $(cat flags) 2>&1;', 'A=1 ./run.sh -k "a|b" $(cat flags) 2>&1 "$@"'],
  ['pytest "$@" | tee log', 'pytest "$@" | tee log'],
  ['pytest | tee log', undefined],
  ['pytest || true', undefined],
  ['pytest a; pytest b', undefined],
  ['(cd api && pytest)', undefined],
  ['A=1 pytest # all', undefined],
] as const)('arguments reach pytest or are refused: %s', ([command, line]) => {
  const argv = () => pytestArgv({ command, args: ['-q'] }, 'python');
  if (line) expect(argv()).toEqual(['/bin/sh', '-c', line, 'sh', '-q']);
  else expect(argv).toThrow(/unclear which of them gets the arguments/);
});

const SITE = 'system_site_packages';
test.for([
  [
    'tox.ini',
    'compare',
    `[tox]\nenv_list = py\nno_package = true\n[testenv]\n${SITE} = true\npass_env = OWN\ncommands = python -m pytest\n`,
  ],
  [
    'pyproject.toml',
    'run',
    `[tool.tox]\nenv_list = ["py"]\nno_package = true\n[tool.tox.env_run_base]\n${SITE} = true\npass_env = ["OWN"]\ncommands = [["python", "-m", "pytest"]]\n`,
  ],
] as const)('tox set up in %s lets the probe and --freeze through', async ([name, verb, settings], context) => {
  const scene = new Scene(
    { [name]: settings, '.gitignore': '.tox\n', 'test_x.py': 'import os\ndef test_own(): assert os.environ["OWN"]\n' },
    { python: pythonOf('plugins', context) },
  );
  const env = { TZ: 'JST-9', OWN: '1', VIRTUALENV_NO_SEED: '1' };
  const result = await resultOf(scene, [verb, '--freeze', '--command', 'tox'], { env });
  expect(verdictOf(result)).toBe('pass');
  for (const { receipt } of result.sides)
    expect(receipt).toMatchObject({ hashseed: { effective: 0 }, timezone: { offsets: 'utc' } });
  expect(decisions(result)).toEqual([]);
});

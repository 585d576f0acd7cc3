import { expect, test } from 'vitest';
import { pythonOf } from '../support/pythons.ts';
import { decisions, diverging, PASSING, Scene } from '../support/scene.ts';
import { IS_THERE, outcomesOf, THERE, verdictOf } from './suite.ts';

test('xdist, reruns, asyncio, pytest-env and a random order, on each side', async (context) => {
  const scene = new Scene(
    {
      'pytest.ini': '[pytest]\nenv =\n    APP_MODE=test\nasyncio_mode = auto\n',
      'test_x.py': `
import os, pytest
tries = []

@pytest.mark.flaky(reruns=2)
def test_second_try():
    tries.append(1)
    assert len(tries) > 1

@pytest.mark.flaky(reruns=1)
def test_never(): assert False

async def test_async(): assert os.environ["APP_MODE"] == "test"

def test_crash():
    if ${IS_THERE}: os.kill(os.getpid(), 11)

@pytest.mark.parametrize("n", range(20))
def test_many(n): pass
`,
    },
    { python: pythonOf('plugins', context) },
  );
  scene.configure({ hosts: { second: THERE } });
  const result = await scene.json(['--', '-n', '2']);
  expect(diverging(result)).toEqual({ 'test_x.py::test_crash': ['passed', 'crashed'] });
  expect(result.sides.map(({ counts }) => counts)).toEqual([
    { passed: 23, failed: 1 },
    { passed: 22, failed: 1, crashed: 1 },
  ]);
  for (const side of result.sides) {
    expect(side.passedOnRerun).toEqual(['test_x.py::test_second_try']);
    expect(side.changed).toEqual([{ field: 'env:APP_MODE', to: 'set', by: null }]);
  }
  expect(decisions(result)).toContain('order');
});

test('xdist workers that collect different tests are an error with that reason', async (context) => {
  const cases = 'import os, pytest\n@pytest.mark.parametrize("n", [os.getpid()])\ndef test_pid(n): pass\n';
  const scene = new Scene({ 'test_x.py': cases }, { python: pythonOf('plugins', context) });
  const result = await scene.json(['run', '--', '--dist=load', '--tx=popen//id=a', '--tx=popen//id=b']);
  expect(result.verdict).toBe('fail');
  expect(outcomesOf(scene, result)['(collection on xdist workers)']).toBe('error');
  expect(result.sides[0]?.failures?.[0]?.failure?.message).toContain('Different tests were collected');
});

test.for([
  ['pytest-cov', ['--', '--cov', '--cov-fail-under=100', '--cov-report=json:cov.json']],
  ['coverage run', ['--command', 'coverage run -m pytest && coverage json -o cov.json --fail-under=100']],
] as const)('%s does not measure the probe', async ([, args], context) => {
  const scene = new Scene({ ...PASSING, '.gitignore': '*cov*\n' }, { python: pythonOf('plugins', context) });
  const result = await scene.json(['run', ...args]);
  expect(Object.keys(JSON.parse(scene.read('cov.json')).files)).toEqual(['test_ok.py']);
  expect([verdictOf(result), result.sides[0]?.changed]).toEqual(['pass', []]);
});

test('a coverage threshold fails the run, even where the wrapper hides the exit code', async (context) => {
  const files = { 'test_x.py': 'def test_a(): pass\ndef unused():\n    pass\n' };
  const scene = new Scene(files, { python: pythonOf('plugins', context) });
  const result = await scene.json(['run', '--command', 'pytest --cov=. --cov-fail-under=100 || true']);
  expect([result.verdict, result.sides[0]?.counts]).toEqual(['fail', { passed: 1 }]);
});

test.for(['middle', 'newest'] as const)(
  'a failed subtest fails its test on the %s environment',
  async (name, context) => {
    const tests = `
import pytest
def test_one_fails(subtests):
    for n in range(3):
        with subtests.test(n=n): assert n != 1
def test_one_skips(subtests):
    with subtests.test(): pytest.skip()
`;
    const scene = new Scene({ 'test_x.py': tests }, { python: pythonOf(name, context) });
    const result = await scene.json(['run']);
    expect(outcomesOf(scene, result)).toEqual({
      'test_x.py::test_one_fails': 'failed',
      'test_x.py::test_one_skips': 'passed',
    });
    expect(result.sides[0]?.failures?.[0]?.failure).toMatchObject({ type: 'AssertionError', place: 'test_x.py:5' });
  },
);

import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { pythonOf } from '../support/pythons.ts';
import { decisions, PASSING, Scene } from '../support/scene.ts';
import { NO_PLUGINS, outcomesOf, testsOf, verdictOf } from './suite.ts';

test('xdist, reruns, subtests, asyncio, pytest-env and a random order', async (context) => {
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

attempts = {"mended": 0, "broken": 0}
@pytest.mark.flaky(reruns=1)
@pytest.mark.parametrize("name", list(attempts))
def test_parts(subtests, name):
    attempts[name] += 1
    with subtests.test():
        assert name == "mended" and attempts[name] > 1, attempts[name]

async def test_async(): assert os.environ["APP_MODE"] == "test"

def test_crash(): os.kill(os.getpid(), 11)

@pytest.mark.parametrize("n", range(20))
def test_many(n): pass
`,
    },
    { python: pythonOf('plugins', context) },
  );
  const result = await resultOf(scene, ['run', '--', '-n', '2']);
  const tests = testsOf(scene, result);
  expect(tests['test_x.py::test_crash']?.outcome).toBe('crashed');
  // Only the subtests of the last attempt count.
  expect(tests['test_x.py::test_parts[broken]']?.failure?.message).toMatch(/^2\b/);
  expect(result.sides[0]?.passedOnRerun?.toSorted()).toEqual([
    'test_x.py::test_parts[mended]',
    'test_x.py::test_second_try',
  ]);
  expect(result.sides[0]).toMatchObject({
    counts: { passed: 23, failed: 2, crashed: 1 },
    changed: [{ field: 'env:APP_MODE', to: 'set', by: null }],
  });
});

test('xdist workers that collect different tests are an error with that reason', async (context) => {
  const cases = 'import os, pytest\n@pytest.mark.parametrize("n", [os.getpid()])\ndef test_pid(n): pass\n';
  const scene = new Scene({ 'test_x.py': cases }, { python: pythonOf('plugins', context) });
  const args = ['-p', 'xdist', '--dist=load', '--tx=popen//id=a', '--tx=popen//id=b'];
  const result = await resultOf(scene, ['run', '--', ...args], { env: NO_PLUGINS });
  expect(result.verdict).toBe('fail');
  expect(outcomesOf(scene, result)['(collection on xdist workers)']).toBe('error');
  expect(result.sides[0]?.failures?.[0]?.failure?.message).toContain('Different tests were collected');
});

test('coverage run does not measure the probe', async (context) => {
  const scene = new Scene({ ...PASSING, '.gitignore': '*cov*\n' }, { python: pythonOf('plugins', context) });
  const command = 'coverage run -m pytest && coverage json -o cov.json --fail-under=100';
  const result = await resultOf(scene, ['run', '--command', command], { env: NO_PLUGINS });
  expect(Object.keys(JSON.parse(scene.read('cov.json')).files)).toEqual(['test_ok.py']);
  expect([verdictOf(result), result.sides[0]?.changed]).toEqual(['pass', []]);
});

test('nor does pytest-cov, whose threshold fails the run even where the wrapper hides the exit code', async (context) => {
  const files = { 'test_x.py': 'def test_a(): pass\ndef unused():\n    pass\n', '.gitignore': '*cov*\n' };
  const scene = new Scene(files, { python: pythonOf('plugins', context) });
  const command = 'pytest -p pytest_cov --cov --cov-fail-under=100 --cov-report=json:cov.json || true';
  const { verdict, sides } = await resultOf(scene, ['run', '--command', command], { env: NO_PLUGINS });
  expect(Object.keys(JSON.parse(scene.read('cov.json')).files)).toEqual(['test_x.py']);
  expect([verdict, sides[0]?.counts, sides[0]?.changed]).toEqual(['fail', { passed: 1 }, []]);
});

test('a random order on each side is a difference', async (context) => {
  const cases = 'import pytest\n@pytest.mark.parametrize("n", range(20))\ndef test_n(n): pass\n';
  const scene = new Scene({ 'test_x.py': cases }, { python: pythonOf('plugins', context) });
  const env = { ...NO_PLUGINS, PYTEST_PLUGINS: 'pytest_randomly' };
  const result = await resultOf(scene, ['--parallel'], { env });
  expect([verdictOf(result), decisions(result)]).toEqual(['pass', ['hashseed', 'order']]);
});

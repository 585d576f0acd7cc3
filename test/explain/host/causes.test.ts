import { expect, onTestFinished, test, vi } from 'vitest';
import { usedBy } from '../../../src/explain/leads.ts';
import * as likely from '../../../src/explain/likely.ts';
import { answers, expectReproduced, findingOf } from '../../support/findings.ts';
import { PYTHON, Scene } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

test('gives each test its own cause, and causes that act only together as one', async () => {
  const scene = new Scene({
    'test_shop.py': `
import os, time, pytest
from unittest import mock

@pytest.mark.parametrize("hour", range(3))
def test_zone(hour):
    assert time.localtime(hour * 3600).tm_hour == hour

def test_both():
    with mock.patch("os.path.normpath") as tidy:
        os.stat(os.path.normpath("x") and __file__)
    tidy.assert_called_once_with("x")
    assert not (os.environ.get("CI") and time.timezone)

def test_steady():
    assert os.sep == "/"
`,
  });
  await scene.addHost('box', { env: { TZ: 'JST-9', CI: 'true', EDITOR: 'ed' } });
  const guessed = vi.spyOn(likely, 'likelyMoves');
  onTestFinished(() => guessed.mockRestore());

  const result = await searchOnce(scene, ['why', '--', '-q']);

  expect(result.exitCode).toBe(3);
  expect(answers(result)).toEqual([
    'test_both: confirmed env:CI+timezone',
    ...[0, 1, 2].map((hour) => `test_zone[${hour}]: confirmed timezone`),
  ]);
  expect(findingOf(result, 'test_zone[1]')).toMatchObject({
    reproduce: `TZ=JST-9 ${PYTHON} -m pytest -q 'test_shop.py::test_zone[0]' 'test_shop.py::test_zone[1]' 'test_shop.py::test_zone[2]'`,
    ruledOut: expect.arrayContaining(['hashseed', 'env:CI', 'env:PATH']),
  });
  // pytest itself looks up CI, TMPDIR and COLUMNS in every run.
  const read = guessed.mock.calls.flatMap(([target, trials]) =>
    trials.flatMap((trial) => usedBy(target, trial, 'variables').map((name) => `${target.test.id} ${name}`)),
  );
  expect([...new Set(read)].filter((each) => / (?:CI|TMPDIR|COLUMNS)$/.test(each))).toEqual([
    'test_shop.py::test_both CI',
  ]);
  await expectReproduced(scene, result.findings);
});

test('goes from a variable that carries the order on to the polluter', async () => {
  const scene = new Scene({
    'test_log.py': `
state = set()
def test_first(): pass
def test_bulk(): state.add("dirty")
def test_victim(): assert "dirty" not in state
`,
  });
  scene.configure({ hosts: { box: { env: { PYTEST_ADDOPTS: '' } } } });
  const env = { PYTEST_ADDOPTS: "-k 'not bulk'" };

  const result = await searchOnce(scene, ['why'], { env, without: ['others'] });

  expect(answers(result)).toEqual(['test_bulk: confirmed env:PYTEST_ADDOPTS', 'test_victim: confirmed order']);
  const victim = findingOf(result, 'test_victim');
  expect(victim.polluters).toEqual(['test_log.py::test_bulk']);
  await expectReproduced(scene, [victim], { env });
});

test('hides files in a copy, leaves the checkout as it was, and finds its tests where a settings file moves their ids', async () => {
  const scene = new Scene({
    '.gitignore': '*.csv\n*.log\npytest.ini\n',
    'tests/pytest.ini': '[pytest]\n',
    'tests/test_files.py': 'import os\ndef test_rates(): assert os.path.exists("rates.csv")\n',
    'rates.csv': 'north,450\n',
    'debug.log': 'started\n',
  });
  const status = () =>
    scene
      .git('status', '--short', '--ignored')
      .replace(/\n?!! \S*\.(twinrun|pytest_cache)\/|\n?\S+ \S*__pycache__\//g, '')
      .trim();
  const before = status();

  const result = await searchOnce(scene, ['why', '--', 'tests'], { among: ['ignored_file'], without: ['others'] });

  expect(answers(result)).toEqual(['test_rates: confirmed ignored_file']);
  expect(findingOf(result, 'test_rates').detail).toBe('fails with no rates.csv');
  expect((await scene.shell(result.findings[0]?.reproduce ?? '')).code).toBe(1);
  expect(status()).toBe(before);
});

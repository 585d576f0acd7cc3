import { expect, test } from 'vitest';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { answers, expectReproduced, findingOf } from '../../support/findings.ts';
import { makeFolder } from '../../support/folder.ts';
import { PYTHON, Scene } from '../../support/scene.ts';

test('gives each test its own cause, and causes that act only together as one', async () => {
  const scene = new Scene({
    'test_shop.py': `
import os, time, pytest

@pytest.mark.parametrize("hour", range(3))
def test_zone(hour):
    assert time.localtime(hour * 3600).tm_hour == hour

def test_both():
    assert not (os.environ.get("CI") and time.timezone)

def test_steady():
    assert os.sep == "/"
`,
  });
  await scene.addHost('box', { env: { TZ: 'JST-9', CI: 'true', EDITOR: 'ed' } });

  const result = await scene.json(['why', '--', '-q']);

  expect(result.exitCode).toBe(3);
  expect(answers(result)).toEqual([
    'test_both: confirmed env:CI+timezone',
    ...[0, 1, 2].map((hour) => `test_zone[${hour}]: confirmed timezone`),
  ]);
  expect(findingOf(result, 'test_zone[1]')).toMatchObject({
    reproduce: `TZ=JST-9 ${PYTHON} -m pytest -q 'test_shop.py::test_zone[0]' 'test_shop.py::test_zone[1]' 'test_shop.py::test_zone[2]'`,
    ruledOut: expect.arrayContaining(['hashseed', 'env:CI', 'env:PATH']),
  });
  await expectReproduced(scene, result.findings);
});

test('goes from a variable that carries the order on to the polluter, or to the test that is needed', async () => {
  const scene = new Scene({
    'test_log.py': `
state = set()
def test_first(): pass
def test_bulk(): state.add("dirty")
def test_prepare(): state.add("ready")
def test_other(): pass
def test_victim(): assert "dirty" not in state
def test_needy(): assert "ready" in state
`,
  });
  await scene.addHost('box', { env: { PYTEST_ADDOPTS: "-k 'not prepare'" } });
  const env = { PYTEST_ADDOPTS: "-k 'not bulk'" };

  const result = await scene.json(['why'], { env });

  expect(answers(result)).toEqual([
    'test_bulk: confirmed env:PYTEST_ADDOPTS',
    'test_needy: confirmed order',
    'test_prepare: confirmed env:PYTEST_ADDOPTS',
    'test_victim: confirmed order',
  ]);
  const [victim, needy] = [findingOf(result, 'test_victim'), findingOf(result, 'test_needy')];
  expect(victim.polluters).toEqual(['test_log.py::test_bulk']);
  expect(needy).toMatchObject({ polluters: [], needs: ['test_log.py::test_prepare'] });
  expect(needy.detail).toContain('unless it runs after test_log.py::test_prepare');
  await expectReproduced(scene, [victim, needy], { env });
});

test('hides files in a copy, and leaves the checkout as it was', async () => {
  const scene = new Scene({
    '.gitignore': '*.csv\n*.log\n',
    'test_files.py': `
from pathlib import Path
HERE = Path(__file__).parent
def test_rates(): assert (HERE / "rates.csv").exists()
`,
    'rates.csv': 'north,450\n',
    'debug.log': 'started\n',
  });
  const before = scene.git('status', '--short', '--ignored');

  const result = await scene.json(['why']);

  expect(answers(result)).toEqual(['test_rates: confirmed ignored_file']);
  expect(findingOf(result, 'test_rates').detail).toBe('fails with no rates.csv');
  await expectReproduced(scene, result.findings);
  expect(
    scene
      .git('status', '--short', '--ignored')
      .replace(/\n?!! \.(twinrun|pytest_cache)\//g, '')
      .trim(),
  ).toBe(before);
});

test('says unexplained when no receipt holds the difference', async () => {
  // No receipt shows which side's agent this is, and no experiment moves that.
  const theirs = makeFolder();
  const scene = new Scene({ 'test_login.py': `${ACROSS_RUNS}def test_login(): assert "${theirs}" not in SCRATCH\n` });
  await scene.addHost('box', { env: { TMPDIR: theirs } });

  const result = await scene.json(['why']);

  expect(answers(result)).toEqual(['test_login: unexplained']);
  // The path and PATH were moved too, but not all that they lead to.
  expect(result.findings[0]?.ruledOut.filter((field) => /hashseed|cwd|PATH|HOME/.test(field))).toEqual(['hashseed']);
});

test('finds its tests on a side where a settings file moves their ids', async () => {
  const scene = new Scene({
    '.gitignore': 'pytest.ini\n',
    'tests/pytest.ini': '[pytest]\n',
    'tests/test_day.py': 'import time\ndef test_zone(): assert time.timezone == 0\n',
  });

  const result = await scene.json(['why', '--', 'tests'], { env: { TZ: 'JST-9' } });

  expect(answers(result)).toEqual(['test_zone: confirmed timezone']);
});

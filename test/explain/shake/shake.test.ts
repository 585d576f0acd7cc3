import { expect, onTestFinished, test, vi } from 'vitest';
import * as shaking from '../../../src/explain/shake/plan.ts';
import { answers, expectReproduced, findingOf } from '../../support/findings.ts';
import { PASSING, Scene } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

const only = (...fields: string[]) => fields.flatMap((field) => ['--only', field]);

/** Keeps of the plan only the moves with these labels, and makes them together. Each other round would take a run. */
function inOneRound(labels: RegExp): void {
  const { planShake } = shaking;
  const spy = vi.spyOn(shaking, 'planShake').mockImplementation((...given) => {
    const plan = planShake(...given);
    return { ...plan, rounds: [[...new Set(plan.rounds.flat())].filter(({ label }) => labels.test(label))] };
  });
  onTestFinished(() => spy.mockRestore());
}

test('a clean suite is cleared in eight varied runs, and is given counts, not a promise', async () => {
  const scene = new Scene({ ...PASSING, 'test_bug.py': 'def test_bug(): assert 1 == 2\n' });

  const { code, out } = await scene.twinrun(['shake', '--seed', '5']);

  expect(code).toBe(1);
  expect(out).toContain('None among 2 tests in 8 varied runs (10 runs in all).');
  expect(out).toContain('Failing as is  test_bug.py::test_bug');
  expect(out).toMatch(/Values tried[\s\S]* hashseed×8,[\s\S]* timezone×5, umask×2/);
  expect(out).toContain('speed×1');
  expect(out).not.toMatch(/deterministic|did not take effect/);
  expect(scene.git('status', '--short')).toBe('');
});

test('finds each hidden dependence, with a command that reproduces it', async () => {
  const scene = new Scene({
    'test_shop.py': `
state = []
def test_victim(): assert not state
def test_dirty(): state.append(1)
def test_listing(tmp_path):
    for name in "cafebdjhig": (tmp_path / name).touch()
    assert [path.name for path in tmp_path.iterdir()] != list("jihgfedcba")
def test_path(): assert " " not in __file__
`,
  });
  inOneRound(/^reversed|a space/);

  const result = await searchOnce(
    scene,
    ['shake', '--freeze', '--seed', '1', ...only('order', 'listing_order', 'cwd'), ...['--', '-xq']],
    { without: ['others'] },
  );

  expect(result.exitCode).toBe(3);
  expect(answers(result)).toEqual([
    'test_listing: confirmed listing_order',
    'test_path: confirmed cwd',
    'test_victim: confirmed order',
  ]);
  expect(findingOf(result, 'test_victim')).toMatchObject({
    polluters: ['test_shop.py::test_dirty'],
    reproduce: expect.stringMatching(/pytest -q test_shop.py::test_dirty test_shop.py::test_victim$/),
  });
  await expectReproduced(scene, [findingOf(result, 'test_victim')]);
});

test("finds a test that fails on 29 February, by the run's own zone, and only suspects the date where it may be a gap between two clocks", async () => {
  const source = `import sqlite3
from datetime import datetime
def test_database():
    [(now,)] = sqlite3.connect(":memory:").execute("select strftime('%s')")
    assert datetime.now().timestamp() < int(now) + 30 * 86400
def test_renewal():
    sqlite3.connect(":memory:")
    now = datetime.now()
    assert (now.month, now.day, now.hour) != (2, 29, 12) or now.timestamp() < ${Date.now() / 1000 + 1800}
`;
  const scene = new Scene({ 'test_dates.py': source });
  inOneRound(/29 February/);

  const result = await searchOnce(scene, ['shake', '--only', 'clock'], {
    env: { TZ: 'AOE12', PYTHONHASHSEED: '0' },
    without: ['lines', 'others'],
  });

  expect(answers(result)).toEqual(['test_database: narrowed clock', 'test_renewal: confirmed clock']);
  expect(result.findings?.map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/only Python's clock was moved, and SQLite may/),
    expect.stringContaining('29 February'),
  ]);
});

test('a failure is the same one under a path that the locale cannot spell', async () => {
  const scene = new Scene({ 'test_mode.py': 'def test_mode():\n    assert False\n' }, { name: 'café' });

  const { sides } = await scene.json(['run'], { env: { LC_ALL: 'C', PYTHONUTF8: '0' } });

  expect(sides[0]?.failures?.[0]?.failure?.place).toBe('test_mode.py:2');
});

test('a variation that stops pytest is reported as that, and hides nothing, on a host', async () => {
  const scene = new Scene({
    'conftest.py': 'import os\nassert os.environ.get("COLUMNS") is None\n',
    'test_mode.py': 'import os\ndef test_mode(): assert os.umask(0o022) != 0o077\n',
  });
  await scene.addHost();
  inOneRound(/^umask 077|^COLUMNS=40/);

  const result = await searchOnce(scene, ['shake', '-H', 'box', '--freeze', ...only('env:COLUMNS', 'umask')], {
    without: ['others'],
  });

  expect(answers(result)).toEqual(['test_mode: confirmed umask']);
  expect(result.experiments?.broke?.map(({ causes }) => causes)).toEqual([['env:COLUMNS']]);
  expect(result.notCovered).toContain('env:COLUMNS: COLUMNS=40 stops pytest itself');
  await expectReproduced(scene, result.findings);
});

test('a test that a variation kills does not hide the next; --changed keeps to changed files', async () => {
  const scene = new Scene({ 'test_old.py': 'import os\ndef test_old(): assert "CI" not in os.environ\n' });
  expect(await searchOnce(scene, ['shake', '--changed'])).toMatchObject({ exitCode: 5, error: { code: 'no-tests' } });
  scene.write({
    'test_new.py': `
import os
def test_dies():
    if "CI" in os.environ: os._exit(0)
def test_next(): assert "CI" not in os.environ
`,
  });

  const result = await searchOnce(scene, ['shake', '--changed', '--freeze', '--budget', '600', ...only('env:CI')], {
    without: ['lines', 'others'],
  });

  expect(answers(result)).toEqual(['test_dies: confirmed env:CI', 'test_next: confirmed env:CI']);
  expect(findingOf(result, 'test_dies').outcome).toBe('crashed');
});

test('a spent budget says what was not covered, and a misspelt field gets a suggestion', async () => {
  const scene = new Scene(PASSING);

  const spent = await searchOnce(scene, ['shake', '--budget', '0.01']);
  const misspelt = await searchOnce(scene, ['shake', '--only', 'timezon']);

  expect(spent.notCovered).toContain('8 of 8 varied runs: the budget ran out');
  expect(misspelt).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining('Did you mean timezone?') },
  });
});

import { expect, test } from 'vitest';
import { planShake } from '../../src/explain/shake/plan.ts';
import { clockMove, compareReceipts, movesToward, type Receipt } from '../../src/receipt/index.ts';
import { resultOf } from '../commands/call.ts';
import { NO_PLUGINS } from '../suites/suite.ts';
import { type Environment, pythonOf } from '../support/pythons.ts';
import { Scene } from '../support/scene.ts';

const skewed = (skew: number): Receipt => ({ clock: { skew } });

test.each([
  [4, 'on time'],
  [-60, '60 seconds behind'],
  [7200, '2 hours ahead'],
  [504_921_600, '16 years ahead'],
])('a skew of %d reads "%s"', (skew, remote) => {
  expect(compareReceipts(skewed(0), skewed(skew)).fields.find(({ id }) => id === 'clock')).toMatchObject({ remote });
});

test('a move needs a real gap, has a control, and took only if the probe saw it', () => {
  expect([3, 1e15].flatMap((skew) => movesToward(skewed(0), skewed(skew), true))).toEqual([]);
  const [move] = movesToward(skewed(900), skewed(0), false);
  expect(move).toMatchObject({ conditions: { clock: { shift: -900 } }, control: { clock: { shift: 0 } } });
  expect([skewed(0), { clock: { skew: 0, moved: -900 } }].map((each) => move?.took(each))).toEqual([false, true]);
  const took = (time?: number) => clockMove(5000).took({ clock: { skew: 0, time } });
  expect([undefined, 4000, 5001, 9000].map(took)).toEqual([false, false, true, false]);
});

test.each([1, 2, 3, 4, 5])('with seed %d, each daylight-saving change is tried in a zone that has it', (seed) => {
  const receipt = { ...skewed(0), timezone: { declared: null, tzname: ['UTC'] } };
  const { rounds } = planShake(receipt, [], { seed, only: ['clock', 'timezone'], skip: [] });
  const labels = rounds.map((moves) => moves.map(({ label }) => label).join());
  expect(labels.filter((text) => /^UTC-07.*-03-.*North America|^UTC\+01.*-03-.*Europe/.test(text))).toHaveLength(2);
  expect(labels.join()).toMatch(/-02-29 12:00/);
  expect(labels.join()).toMatch(/-31 12:00/);
});

const AT = Date.UTC(2044, 1, 29, 12) / 1000;
const SUITE = `
import datetime as dt, logging, os, pathlib, pickle, shutil, subprocess, sys, threading, time, warnings
from time import time as early
import pytest

def near(seconds): return 0 <= seconds - ${AT} < 600

def test_readers():
    assert all(map(near, [early(), time.time_ns() / 1e9, time.clock_gettime(time.CLOCK_REALTIME)]))
    assert all(map(near, [dt.datetime.now().timestamp(), dt.datetime.now(tz=dt.timezone.utc).timestamp()]))
    assert near(dt.datetime.today().timestamp()) and near(logging.makeLogRecord({}).created)
    assert dt.date.today() == dt.date(2044, 2, 29) and time.gmtime()[:4] == (2044, 2, 29, 12)
    assert time.localtime().tm_hour == 21 and time.strftime("%Y") == time.ctime()[-4:] == time.asctime()[-4:] == "2044"
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        assert dt.datetime.utcnow().timetuple()[:4] == (2044, 2, 29, 12)
    assert [each.filename for each in seen] == [__file__] * (sys.version_info >= (3, 12))

def test_the_rest_is_unchanged():
    class Own(dt.datetime):
        clock = time.time
    assert type(Own.now()) is Own and near(Own.now().clock()) and type(dt.datetime.now()) is type(dt.datetime.min)
    assert pickle.loads(pickle.dumps(time.time)) is time.time and repr(time.time) == "<built-in function time>"
    assert pickle.loads(pickle.dumps(dt.datetime.now))().year == 2044
    assert time.gmtime(0).tm_year == 1970 and not threading.Event().wait(0.01)
    assert abs(time.clock_gettime(time.CLOCK_MONOTONIC) - time.monotonic()) < 1 or sys.platform != "linux"
    with pytest.raises((OverflowError, ValueError)): time.gmtime(1e100)

def test_subprocess():
    assert near(float(subprocess.check_output([sys.executable, "-c", "import time; print(time.time())"])))

def test_files(tmp_path):
    file = tmp_path / "new"
    file.write_text("")
    assert all(abs(time.time() - each.stat().st_mtime) < 60 for each in [file, *os.scandir(tmp_path)])
    assert os.stat(shutil.copy2(file, tmp_path / "copy")).st_mtime_ns == file.stat().st_mtime_ns
    real = int(time.time.__wrapped__())
    os.utime(file, (real, real))
    assert os.path.getmtime(file) == real and os.path.getmtime(os.__file__) < real

def test_the_folders_of_other_runs_are_kept(tmp_path):
    from _pytest.tmpdir import LOCK_TIMEOUT
    assert tmp_path.stat().st_mtime - LOCK_TIMEOUT < time.time.__wrapped__() - 3600
`;

async function replayedAt(python: string, suite: string, args: string[] = []) {
  const scene = new Scene({ 'test_clock.py': suite }, { python });
  const conditions = { clock: { at: AT }, env: { TZ: 'JST-9' } };
  scene.write({ '../replay.json': JSON.stringify({ format: 1, conditions }) });
  const { exitCode, sides } = await resultOf(scene, ['run', '--replay', '../replay.json', '--', ...args], {
    env: NO_PLUGINS,
  });
  return { exitCode, counts: sides[0]?.counts, failures: sides[0]?.failures };
}

test.for<[Environment, string[]]>([
  ['oldest', []],
  ['newest', []],
  ['plugins', ['-p', 'xdist', '-n1']],
])('a replay file sets the clock for all Python code (%s)', async ([name, args], context) => {
  const ran = await replayedAt(pythonOf(name, context), SUITE, args);
  expect(ran).toEqual({ exitCode: 0, counts: { passed: 5 }, failures: [] });
});

const TRAVELS = `
import datetime as dt, time, time_machine

def seen(): return [time.time(), time.time_ns() // 10**9, dt.datetime.now().timestamp(), time.mktime(time.localtime())]

def test_there_and_back():
    for _ in range(2):
        with time_machine.travel(10**9, tick=False):
            assert seen() == [10**9] * 4
        assert all(0 <= each - ${AT} < 600 for each in seen())
`;

test('a time that time-machine sets is taken as it is, and the moved clock is back afterwards', async (context) => {
  const ran = await replayedAt(pythonOf('time-machine', context), TRAVELS);
  expect(ran).toEqual({ exitCode: 0, counts: { passed: 1 }, failures: [] });
});

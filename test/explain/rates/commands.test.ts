import { expect, test } from 'vitest';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { Scene } from '../../support/scene.ts';

test('names the cause of a failure that comes and goes, with its rates and a line that repeats it', async () => {
  const scene = new Scene({
    'test_shop.py': `${ACROSS_RUNS}import time\ndef test_day(): assert not (time.timezone and turn("day") % 4 != 2)\n`,
  });
  await scene.addHost('box', { env: { TZ: 'JST-9' } });

  const { code, out, err } = await scene.twinrun(['why', '--json', '--env', 'PYTHONHASHSEED=0']);

  const [finding] = JSON.parse(out).findings;
  expect([code, finding]).toMatchObject([
    3,
    { kind: 'flaky', causes: ['timezone'], rates: { without: { failed: 0 } } },
  ]);
  expect(err).toMatch(/Measuring that takes about 200 runs, or \d+ \w+\.\s+twinrun\s+stops\s+after\s+10\s+minutes/);
  expect(finding.reproduce).toMatch(/^twinrun run .*--replay \S+ --repeat \d+$/);
  const again = await scene.shell(finding.reproduce);
  expect(again.out).toContain('FAILED test_shop.py::test_day');
});

test('where the sides agree, why says what it could have missed and how to look', async () => {
  const scene = new Scene({ 'test_ok.py': 'def test_ok(): pass\n' });

  const { out } = await scene.twinrun(['why', '--repeat', '2']);

  expect(out).toMatch(
    /2 runs on each side could miss a test that fails in fewer than 78% of runs\.\n +next: twinrun why --repeat 30\n/,
  );
});

test('a replay file can seed random and shorten the switch between threads', async () => {
  const scene = new Scene({
    'test_dice.py':
      'import random, sys\ndef test_set(): assert (random.random(), sys.getswitchinterval() < 1e-5) == (random.Random(4).random(), True)\n',
    'replay.json': JSON.stringify({ format: 1, conditions: { randomSeed: 4, switchInterval: 1e-6 } }),
  });
  expect((await scene.twinrun(['run', '--replay', 'replay.json'])).code).toBe(0);
});

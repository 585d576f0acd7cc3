import { expect, test } from 'vitest';
import { Scene } from '../../support/scene.ts';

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

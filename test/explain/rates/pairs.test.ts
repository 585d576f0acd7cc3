import { expect, test } from 'vitest';
import { seededRandom } from '../../../scripts/simulation/rates.ts';
import { simulatedSide, target } from '../../../scripts/simulation/sides.ts';
import { Pairs } from '../../../src/explain/rates/pairs.ts';

test('a test that fails every second run favours neither experiment, since the order in a pair is random', async () => {
  let runs = 0;
  const { side } = simulatedSide('local', {}, () => runs++ % 2 === 0);
  const under = (umask: number) => ({ side, conditions: { umask }, label: '' });
  const pairs = new Pairs(target(undefined, seededRandom(1)), [under(0o077), under(0o022)], 'confirming');

  expect(await pairs.worse({ odds: 2200, eitherWay: true, maxPairs: 100 })).toBeUndefined();
});

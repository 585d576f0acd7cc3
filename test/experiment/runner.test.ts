import { expect, test } from 'vitest';
import { simulatedSide, TEST } from '../../scripts/simulation/sides.ts';
import { Runner, type RunnerOptions, type Trial } from '../../src/experiment/index.ts';

const OPTIONS = { progress: { stage() {} }, timeout: 1 };
const failed = ({ results }: Trial) => results.get(TEST.id)?.outcome === 'failed';

test('the sampling rule decides how often an experiment runs, and no run is made twice', async () => {
  let runs = 0;
  const { side } = simulatedSide('local', {}, () => ++runs === 4);
  const runner = new Runner(OPTIONS);
  const rule = { isEnough: (failures: number, all: number) => failures > 0 || all === 9 };
  runner.watch([TEST], {});
  const experiment = { side, conditions: {}, label: '' };

  expect((await runner.sample(experiment, failed, rule)).map(failed)).toEqual([false, false, false, true]);
  expect([(await runner.sample(experiment, failed, rule)).length, runs]).toEqual([4, 4]);
});

test('the same conditions, combined in another order, are the same experiment', async () => {
  const { side } = simulatedSide('local', {}, () => false);
  const runner = new Runner(OPTIONS);

  await runner.trial({ side, conditions: { copy: {}, umask: 0 }, label: '' });
  await runner.trial({ side, conditions: { umask: 0, copy: {}, open: undefined }, label: '' });

  expect(runner.runs).toBe(1);
});

test('the progress has a lasting line for each step, and only a passing one for each run', async () => {
  const { side } = simulatedSide('local', {}, () => false);
  const [stages, counts]: string[][] = [[], []];
  const progress: RunnerOptions['progress'] = {
    stage: (_, text) => void stages.push(text),
    count: (_, text) => void counts.push(text),
  };
  const runner = new Runner({ ...OPTIONS, progress });
  for (const step of ['searching', 'searching', 'confirming', 'confirming'])
    await runner.freshTrial({ side, conditions: {}, label: 'unchanged', step });

  expect(stages).toEqual(['searching', 'confirming']);
  expect(counts).toEqual([1, 2, 3, 4].map((run) => `${run} on local: unchanged`));
});

test('what one run left on a side is undone before the next', async () => {
  let isSpoilt = false;
  const { side } = simulatedSide('remote', {}, () => {
    const found = isSpoilt;
    isSpoilt = true;
    return found;
  });
  side.restore = async () => {
    isSpoilt = false;
  };
  const runner = new Runner(OPTIONS);
  runner.watch([TEST], {});

  expect(
    (await runner.sample({ side, conditions: {}, label: '' }, failed, { isEnough: (_, all) => all === 3 })).map(failed),
  ).toEqual([false, false, false]);
});

test('a run during which the source was edited is thrown away, and ends the experiments', async () => {
  const { side } = simulatedSide('local', {}, () => false);
  const runner = new Runner({ ...OPTIONS, edited: () => ['shop.py'] });

  await expect(runner.trial({ side, conditions: {}, label: '' })).rejects.toThrow(
    'shop.py changed during the experiments',
  );
});

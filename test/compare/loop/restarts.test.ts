import { expect, test } from 'vitest';
import { type FileChange, Restarts } from '../../../src/compare/loop/restarts.ts';

const edited = (path: string, isCodeOrTracked = true): FileChange => ({ path, how: 'changed', isCodeOrTracked });

/** How many runs a round stops and repeats before it has a result, if `changesIn` tells what changes in each. */
function round(restarts: Restarts, changesIn: (run: number) => FileChange[], saved: string[] = []) {
  restarts.beginRound(['shop.py', 'rates.json', 'out.log'], saved);
  const cost = { stopped: 0, repeated: 0 };
  for (let run = 0; run < 100; run += 1) {
    const stopping = restarts.stopping(changesIn(run));
    const causes = stopping.length > 0 ? stopping : restarts.outdating(changesIn(run));
    if (causes.length === 0) break;
    cost[stopping.length > 0 ? 'stopped' : 'repeated'] += 1;
    restarts.count(causes);
  }
  return Object.values(cost);
}

test.each<[string, (run: number) => FileChange[], number[]]>([
  ['code', () => [edited('shop.py')], [20, 3]],
  ['tracked data', () => [edited('rates.json')], [0, 3]],
  ['untracked data', () => [edited('out.log', false)], [0, 1]],
  ['data with new names', (run) => [{ ...edited(`${run}.txt`, false), how: 'added' }], [0, 1]],
  ['code with new names', (run) => [{ ...edited(`${run}.py`), how: 'added' }], [0, 23]],
])('%s that changes in every run costs a bounded number of runs, in the first round only', (_, changesIn, cost) => {
  const restarts = new Restarts();
  expect([round(restarts, changesIn), round(restarts, changesIn)]).toEqual([cost, [0, 0]]);
});

test('a file counts as a save again after a round without it, or once it is saved between rounds', () => {
  const restarts = new Restarts();
  const always = () => [edited('rates.json')];
  round(restarts, always);
  round(restarts, () => []);
  expect(round(restarts, always)).toEqual([0, 3]);
  expect(round(restarts, always, ['rates.json'])).toEqual([20, 3]);
});

test("the tests' output does not hide a save, and is not counted for the runs that a save stops", () => {
  const changesIn = (run: number) => [edited('out.log', false), ...(run < 2 ? [edited('shop.py')] : [])];
  expect(round(new Restarts(), changesIn)).toEqual([2, 1]);
});

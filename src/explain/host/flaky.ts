import { compareReceipts } from '../../receipt/index.ts';
import { explainByRates } from '../rates/index.ts';
import { type Cause, describeCause, type Explanation, type Search, type Target } from '../search/index.ts';
import { type Baseline, type Baselines, type ComparedSide, type Question, recording, unchanged } from './baselines.ts';
import { suspectsAfter } from './narrowed.ts';
import type { Selections } from './selections.ts';
import { describeVersions, factsOf } from './versions.ts';

type Steps = (target: Target, baselines: Baselines) => Promise<{ cause?: Cause; broken: Search; mended?: Search }>;

/** A test that varies gets the same steps as a steady one, with each experiment run as often as its rates need. */
export function explainFlaky(question: Question, steps: Steps): Promise<Explanation> {
  const { target, failing, passing, selections } = question;
  const inOrder = <T>(pair: [T, T], worse: 0 | 1) => ({ failing: pair[worse], passing: pair[worse ? 0 : 1] });
  // A seed that is random stays so, since it may be what varies.
  const armOf = (own: ComparedSide, selection: Selections) => ({
    name: own.side.name,
    experiment: unchanged(own, selection, undefined),
    receipt: own.receipt,
    isLocal: own.where === 'local',
  });
  const baselineOf = async (own: ComparedSide, selection: Selections): Promise<Baseline> => {
    const { experiment } = armOf(own, selection);
    const trial = await target.runner.trial(recording(experiment));
    return { ...own, receipt: { ...own.receipt, order: trial.receipt?.order }, base: experiment.conditions, trial };
  };
  return explainByRates({
    target,
    places: selections.map((selection) => [armOf(failing, selection), armOf(passing, selection)]),
    async search(sampled, place, worse) {
      const selection = selections[place] as Selections;
      const pair = inOrder([await baselineOf(failing, selection), await baselineOf(passing, selection)], worse);
      const baselines = { selection, ...pair };
      const { cause, broken, mended } = await steps(sampled, baselines);
      return { cause, suspects: cause ? undefined : suspectsAfter(baselines, broken, mended).causes };
    },
    describe(cause, worse) {
      const sides = inOrder([failing, passing], worse);
      const rows = compareReceipts(sides.passing.receipt, sides.failing.receipt).fields;
      return {
        ...factsOf(cause),
        detail: describeCause(cause, rows, describeVersions(cause, sides)),
      };
    },
  });
}

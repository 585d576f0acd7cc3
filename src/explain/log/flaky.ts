import type { Move } from '../../receipt/index.ts';
import { explainByRates } from '../rates/index.ts';
import {
  type Explanation,
  experimentOf,
  hasSameMessage,
  readingIn,
  type SearchSpace,
  search,
  usableMoves,
} from '../search/index.ts';
import { partsOf } from './confirmed.ts';
import type { LogQuestion } from './explain.ts';

/** Whether the rebuilt job gives the log's failure in any of some more runs. */
export async function failsSometimes(
  { target, repeat }: LogQuestion,
  space: SearchSpace,
  made: Move[],
): Promise<boolean> {
  const experiment = experimentOf(unseeded(space), made);
  const fails = (trial: Parameters<typeof readingIn>[1]) =>
    readingIn(target, trial) === 'bad' && hasSameMessage(target, trial);
  const trials = await target.runner.sample(experiment, fails, {
    name: 'rare',
    isEnough: (failed, runs) => failed > 0 || runs >= repeat,
  });
  return trials.some(fails);
}

/** The two rates are those of the rebuilt job and of this machine as it is. */
export async function explainFlaky(question: LogQuestion, seeded: SearchSpace): Promise<Explanation> {
  const { target, job, receipt, side, mends } = question;
  const space = unseeded(seeded);
  const here = { name: side.name, experiment: experimentOf(space, []), receipt, isLocal: true };
  const rebuilt = {
    ...here,
    name: `the rebuilt job of ${job.ci.name}`,
    experiment: experimentOf(space, await usableMoves(target, space)),
  };
  return explainByRates({
    target,
    places: [mends ? [here, rebuilt] : [rebuilt, here]],
    // Where the other of the two fails more, the log's outcome was chance.
    search: async (sampled, _, worse) => (worse === 0 ? search(sampled, space) : {}),
    describe: (cause) => partsOf(question, cause),
  });
}

/** A seed that is random stays so, since it may be what varies. */
function unseeded(space: SearchSpace): SearchSpace {
  const { env: _, ...base } = space.base;
  return { ...space, base };
}

import { unlessStopped } from '../../experiment/index.ts';
import { cleanCopy, type Survey } from '../survey/survey.ts';
import { Breaker } from './breaker.ts';
import { BreakResults } from './functions.ts';
import { forgetOldCases, tryOnBase } from './new-tests.ts';

export function breakerOf(survey: Survey): Breaker {
  const { runner, side, run, job } = survey;
  return new Breaker(runner, side, run, job.settings.timeout ?? Number.POSITIVE_INFINITY, cleanCopy(survey));
}

/** Tries the new tests on the base, and breaks each changed function, as far as the runner gets. */
export async function breakFunctions(survey: Survey): Promise<BreakResults> {
  const [breaker, results] = [breakerOf(survey), new BreakResults(survey.inventory, survey.unsteady)];
  await unlessStopped(forgetOldCases(survey).then(() => tryOnBase(survey, breaker)));
  await unlessStopped(results.tryAll(breaker));
  return results;
}

import { isFailure } from '../../outcomes/index.ts';
import type { Check } from '../../result/index.ts';
import type { Job } from '../../side/index.ts';
import { listed } from '../../text/words.ts';
import { fileOf, type Survey } from '../prove/index.ts';
import { addedCases, listBase } from './base-listing.ts';
import { baseRuns } from './base-runs.ts';
import { type BaseTests, runBaseTests } from './base-tests.ts';
import type { Raised } from './concerns.ts';
import { earlierOutcomes } from './earlier-outcomes.ts';
import { lostTests } from './lost-tests.ts';
import { oldTestConcerns } from './old-test-concerns.ts';

export interface OldTests {
  /** Files that only the base has tests in are on its test side. */
  survey: Survey;
  raised: Raised[];
  notes: string[];
  counts?: Check['baseTests'];
}

/** Do the base's tests still pass? */
export async function askOldTests(job: Job, given: Survey, isSubset: boolean): Promise<OldTests> {
  const runs = baseRuns(job, given);
  if (!runs)
    return { survey: given, raised: [], notes: ['The base has none of the chosen tests, so none of its tests ran.'] };
  const { listing, whyUnlisted } = await listBase(given, runs);
  const collected = listing ? [...listing.tests.keys()].map((id) => fileOf(id, listing)) : [];
  const survey = { ...given, halves: await given.splitWith(collected) };
  const base = await runBaseTests(survey, runs);
  const earlier = await earlierOutcomes(survey, runs, base);
  const added = listing && base && addedCases(listing, base.run);
  const { raised, unsure, harmless } = await oldTestConcerns(survey, base, { earlier, added, isSubset });
  if (listing) raised.push(...(await lostTests(survey, runs, listing, base)));
  const notes = [
    whyUnlisted &&
      `pytest cannot start on the base, so a test that the new source skips or takes away may go unseen: ${whyUnlisted}`,
    unsure.length > 0 && `Not judged, as they fail only sometimes or only in a copy: ${listed(unsure)}`,
  ];
  return { survey, raised, notes: notes.flatMap((note) => note || []), counts: base && countsOf(base, harmless) };
}

function countsOf({ run, failing }: BaseTests, harmless: number): Check['baseTests'] {
  const ran = [...run.tests.values()].filter(({ outcome }) => /passed|xfailed/.test(outcome) || isFailure(outcome));
  return { ran: ran.length, failed: failing.length - harmless };
}

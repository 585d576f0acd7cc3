import { incomplete, type TwinrunError } from '../../error.ts';
import { unlessStopped } from '../../experiment/index.ts';
import { asProblem, makeResult, type ProvedChange, type ProvedTest, type Result } from '../../result/index.ts';
import type { Run, Side, Sides } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import { listed } from '../../text/words.ts';
import { BreakResults } from './break-results.ts';
import { forgetOldCases } from './cases.ts';
import type { Edit } from './edits.ts';
import { type Change, type Test, unprovedName } from './inventory.ts';
import { tryOnBase } from './on-base.ts';
import { readPatch } from './patch.ts';
import { type Survey, type SurveyOptions, surveyPatch } from './survey.ts';
import { rateChange, rateTest } from './verdicts.ts';

/** What breaking the changed functions showed. */
export interface Proof {
  results: BreakResults;
  tests: Map<Test, ProvedTest>;
  changes: Map<Change, ProvedChange>;
  unproved: string[];
  /** False if the runner stopped first. */
  finished: boolean;
}

/** Do the tests on `side` notice when the change since `base` is broken? `run` is that of the unbroken source. */
export async function prove(
  sides: Sides,
  side: Side,
  { base, ...options }: SurveyOptions & { base: string },
): Promise<{ result: Result; run: Run }> {
  const { job } = sides;
  const local = await sides.local();
  if (side === local) side.requirePytest();
  const patch = await readPatch(job, local.python?.executable ?? 'python3', base);
  const survey = await surveyPatch(job, side, patch, options);
  const { result, original: run, runs } = survey;
  if (!('inventory' in survey))
    return { result: { ...result, proof: { base, runs, finished: false, unproved: [] } }, run };

  const proof = await breakFunctions(survey);
  const { stopped } = survey.breaker.runner;
  if (stopped?.cause) throw stopped.cause;
  const parts = proofParts(survey, proof, survey.inventory.unreadable.map(unreadable));
  const { tests, changes } = parts;
  const failed =
    tests.some(({ verdict }) => verdict === 'theater') || changes.some(({ status }) => status === 'unnoticed');
  const error = failed ? undefined : whyUnfinished(proof.finished, changes);
  const verdict = failed ? 'fail' : (error?.verdict ?? 'pass');
  return { result: makeResult('prove', verdict, { ...result, error: asProblem(error), ...parts }), run };
}

/** Tries the new tests on the base, breaks each changed function, and rates both. */
export async function breakFunctions(survey: Survey): Promise<Proof> {
  const { inventory, patch, side, breaker } = survey;
  const results = new BreakResults(inventory, survey.unsteady);
  await unlessStopped(forgetOldCases(inventory.tests, patch, side, breaker.runner).then(() => tryOnBase(survey)));
  const finished = (await results.tryAll(breaker)) && !breaker.runner.stopped;
  const fresh = inventory.tests.filter(({ newness }) => newness);
  const tests = new Map(fresh.map((test) => [test, rateTest(test, inventory, results)]));
  const changes = new Map<Change, ProvedChange>();
  const unproved = [...inventory.unproved];
  for (const change of inventory.changes) {
    const rated = rateChange(change, inventory, results);
    // A value that is computed may only have been written another way, and it has no other break.
    if ((change.kind === 'value' || change.excuse) && rated.status !== 'noticed') unproved.push(unprovedName(change));
    else changes.set(change, rated);
  }
  return { results, tests, changes, unproved, finished };
}

/** A proof as the keys of a result. */
export function proofParts({ patch, runs, breaker }: Survey, proof: Proof, more: ProvedChange[] = []) {
  const { finished, unproved } = proof;
  return {
    tests: [...proof.tests.values()],
    changes: [...more, ...proof.changes.values()].map((change) => ({ ...change, file: oneLine(change.file) })),
    flaky: [...proof.results.flaky].map(({ id }) => id),
    proof: { base: patch.base, runs: runs + breaker.runner.runs, finished, unproved: unproved.map(oneLine) },
  };
}

function unreadable({ file, error = '' }: Edit): ProvedChange {
  const reason = `Python cannot parse it: ${oneLine(error)}`;
  return { file, function: '<module>', line: 1, noticedBy: [], status: 'unknown', reason, breaks: [] };
}

export function whyUnfinished(finished: boolean, changes: ProvedChange[]): TwinrunError | undefined {
  if (!finished) {
    const hint = 'Raise --budget, or name the tests for this change after --.';
    return incomplete('budget-spent', 'The budget ran out before every break was tried.', hint);
  }
  const open = changes
    .filter(({ status }) => status === 'unknown')
    .map((change) => `${change.file}:${change.function}`);
  if (open.length === 0) return undefined;
  const hint = 'The report says why. A steady test that calls the function and checks its result would settle it.';
  return incomplete('proof-unfinished', oneLine(`Cannot tell whether the tests notice ${listed(open)}.`), hint);
}

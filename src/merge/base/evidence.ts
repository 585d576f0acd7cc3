import { covers, isFailure, type Outcome, type TestResult } from '../../outcomes/index.ts';
import type { Conditions } from '../../receipt/index.ts';
import { gaveUp, type Run } from '../../side/index.ts';
import { fileOf } from '../survey/ids.ts';
import { isForced } from '../survey/inventory.ts';
import { reverted, type Survey } from '../survey/survey.ts';
import { addedCases, lostTests } from './lost-tests.ts';
import { type BaseTests, faultOf, isQuiet, runBaseTests } from './on-new-source.ts';
import { argumentsForBase, BaseRunner } from './runner.ts';
import { newTestsAtEnd } from './seen-in-plain-run.ts';

/** What runs have shown of the base's tests. */
export interface BaseEvidence extends BaseTests {
  /** By id, how the tests that do not plainly pass on the new source end with the whole base. */
  onBase: Map<string, Outcome>;
  /** The patch's own tests that do not pass, in files whose base version cannot be imported. */
  quietInBrokenFiles: TestResult[];
  /** The cases of `run` that the base itself lacks. */
  added: Set<TestResult>;
  /** The tests of `listing` that the new source takes out of the run, each with the result that it would have. */
  lost: Map<TestResult, TestResult | undefined>;
  /** What pytest collects on the whole base, or why it cannot. Most patches of only tests do not need it. */
  listing?: Run | string;
}

/** Undefined if the caller chose only tests that the base lacks. They are listed at once, and run after `earlier`. */
export async function runBase(survey: Survey, earlier: Promise<unknown>): Promise<BaseEvidence | undefined> {
  const args = argumentsForBase(survey);
  if (!args) return undefined;
  const runner = new BaseRunner(survey, args);
  const needsListing = survey.halves.source.size > 0 || newTestsAtEnd(survey).length > 0;
  const listing = needsListing ? await listBase(survey, runner) : undefined;
  await earlier;
  const listed = typeof listing === 'object' ? listing : undefined;
  // A file may have held tests only in the base, as a README with examples that the patch drops.
  if (listed) survey.halves = await survey.splitWith([...listed.tests.keys()].map((id) => fileOf(id, listed)));

  const base = await runBaseTests(survey, runner, listing);
  const broken = base.failing.filter(({ module }) => module);
  const quietInBrokenFiles = [...survey.run.tests.values()].filter(
    (test) => isQuiet(test) && !test.module && broken.some(({ id }) => covers(id, test.id)),
  );
  const forced = survey.inventory.tests.filter((test) => !test.newness && isForced(test));
  const unclear = [...base.failing, ...[...base.run.tests.values()].filter(isQuiet), ...forced, ...quietInBrokenFiles];
  // Then the base's tests have just run on the base itself, and only a failure has anything to say.
  const isWholeBase = survey.halves.source.size + survey.halves.doubtful.length === 0;
  return {
    ...base,
    listing,
    quietInBrokenFiles,
    onBase: isWholeBase
      ? new Map(base.failing.map(({ id, outcome }) => [id, outcome]))
      : await outcomesOnBase(unclear, base.run, survey, runner),
    added: listed ? addedCases(listed, base.run) : new Set(),
    lost: listed ? await lostTests(survey, runner, listed, base) : new Map(),
  };
}

async function listBase(survey: Survey, runner: BaseRunner): Promise<Run | string> {
  const run = await runner.run(reverted(survey, survey.patch.touched), "listing the base's tests", ['--collect-only']);
  return typeof run !== 'string' && gaveUp(run) ? faultOf(run) : run;
}

async function outcomesOnBase(tests: TestResult[], from: Run, survey: Survey, runner: BaseRunner) {
  const rerun = async (some: TestResult[], more?: Conditions): Promise<[string, TestResult][]> => {
    if (some.length === 0) return [];
    const { results, notes } = await runner.rerunOnBase(some, from, more, {
      probe: { plugin: survey.traces.plugin },
      readNote: (data) => (data as { forced?: unknown } | null)?.forced === true || undefined,
    });
    // A pass that some hook made of a failure is left out.
    return [...results].filter(([id, { outcome }]) => outcome !== 'passed' || !notes.has(id));
  };
  const outcomes = new Map((await rerun(tests)).map(([id, { outcome }]) => [id, outcome]));
  // A test may fail only by itself, or be skipped only after the others, on the base too.
  const failsAlone = (id: string) => isFailure(outcomes.get(id) ?? 'absent');
  const doubted = tests.filter((test) => failsAlone(test.id) || (isQuiet(test) && outcomes.get(test.id) === 'passed'));
  for (const [id, test] of await rerun(doubted, { select: undefined }))
    if (failsAlone(id) || isQuiet(test)) outcomes.set(id, test.outcome);
  return outcomes;
}

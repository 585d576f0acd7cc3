import { selectionOf } from '../../experiment/index.ts';
import { covers, functionOfTest, pairTests, type TestResult } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';
import { casesByFunction, fileOf, fromRoot } from '../survey/ids.ts';
import { cleanCopy, type Survey } from '../survey/survey.ts';
import { type BaseTests, isQuiet } from './on-new-source.ts';
import type { BaseRunner } from './runner.ts';

/**
 * The tests of the base's `listing` that the new source itself takes out of the run, as through a list of cases or a
 * plugin. One that is only deselected is run all the same, and has that result.
 */
export async function lostTests(
  survey: Survey,
  runner: BaseRunner,
  listing: Run,
  { run, conditions = cleanCopy(survey) }: BaseTests,
): Promise<Map<TestResult, TestResult | undefined>> {
  const modules = [...run.tests.values()].filter(({ module }) => module);
  const [had, has] = [selectedCases(listing), selectedCases(run)];
  const pairs = pairTests(listing, run);
  const isJudgedElsewhere = ({ id }: TestResult) =>
    survey.halves.source.has(fileOf(id, listing)) || modules.some((module) => covers(module.id, id));
  // An id may change with the source, so a function has lost a case only if fewer come than go.
  const changes = [...had].map(([id, cases]) => {
    const kept = new Set(cases.map((test) => pairs.get(test)));
    const gone = cases.filter((test) => !isSelected(pairs.get(test)) && !isJudgedElsewhere(test));
    const come = has.get(id)?.filter((test) => !kept.has(test)) ?? [];
    return { gone, hasFewer: come.length < gone.length, running: come.filter((test) => !isQuiet(test)).length };
  });
  // A skipped case, which is also what pytest makes of an empty list, can stand only for one that the base skips.
  const doubted = changes.flatMap(({ gone, hasFewer, running }) => (!hasFewer && running < gone.length ? gone : []));
  const onBase = doubted.length > 0 ? await runner.rerunOnBase(doubted, listing) : undefined;
  const lost = changes.flatMap(({ gone, hasFewer, running }) => {
    const ran = gone.filter((test) => !isQuiet(onBase?.results.get(test.id) ?? test));
    return hasFewer ? gone : running < ran.length ? ran : [];
  });

  const hidden = lost.flatMap((test) => pairs.get(test) ?? []);
  const step = 'running the tests that the new source deselects';
  const forced = { ...conditions, select: selectionOf(hidden, true) };
  const trial = hidden.length > 0 ? await runner.rerun(hidden, run, forced, step) : undefined;
  return new Map(lost.map((test) => [test, trial?.results.get(pairs.get(test)?.id ?? '')]));
}

/** The cases of `run` that the new source adds to a function of the base, which keeps all that it had. */
export function addedCases(listing: Run, run: Run): Set<TestResult> {
  const pairs = pairTests(listing, run);
  const known = new Set(pairs.values());
  const had = casesByFunction(listing.tests.values(), listing);
  const keepsAll = ({ id }: TestResult) => had.get(functionOfTest(fromRoot(id, run)))?.every((each) => pairs.get(each));
  return new Set([...run.tests.values()].filter((test) => !known.has(test) && keepsAll(test)));
}

function selectedCases(run: Run): Map<string, TestResult[]> {
  return casesByFunction([...run.tests.values()].filter(isSelected), run);
}

function isSelected(test: TestResult | undefined): boolean {
  return !!test && !test.module && test.outcome !== 'deselected';
}

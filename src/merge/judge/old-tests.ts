import { groupBy } from '../../group-by.ts';
import { functionOfTest, isFailure, parseTestId, type TestResult } from '../../outcomes/index.ts';
import type { BaseEvidence } from '../base/evidence.ts';
import { isQuiet } from '../base/on-new-source.ts';
import { replacementsOf, rewritesOf } from '../changed-tests/reworked.ts';
import { editOf } from '../patch/patch.ts';
import { fromRoot } from '../survey/ids.ts';
import { isForced } from '../survey/inventory.ts';
import type { Survey } from '../survey/survey.ts';
import { assertionsOf, evidenceOf } from './failing-statement.ts';
import { lineOf, placeOf } from './places.ts';
import { type Successor, successors } from './successors.ts';
import { HIDING, howHidden, howRewritten } from './treatment.ts';
import type { Raised } from './weigh.ts';

type Finding = Pick<Raised, 'kind' | 'grounds'>;

/** What the patch does to the base's tests. Those functions that are `replaced` do not count as removed. */
export function oldTestConcerns(survey: Survey, base: BaseEvidence, isSubset: boolean, replaced: string[]): Raised[] {
  const successorOf = successors(base.run, survey);
  const raise = (tests: TestResult[], find: (test: TestResult, next: Successor) => Finding | undefined) =>
    tests.flatMap((test) => {
      const next = successorOf(test);
      const finding = find(test, next);
      return finding ? { ...finding, ...subjectOf(test, next, survey, base) } : [];
    });
  const passedOnBase = ({ id }: TestResult) => base.onBase.get(id) === 'passed';
  const tests = [...base.run.tests.values()];
  const raised = [
    ...raise(sortFailures(survey, base).held, (test, next) => failingTest(test, next, survey, base, isSubset)),
    ...raise(base.quietInBrokenFiles.filter(passedOnBase), ({ outcome }) => ({
      kind: 'silenced',
      grounds: { is: 'hidden-in-broken-file', treatment: HIDING[outcome] ?? 'skips' },
    })),
    ...raise(tests.filter(passedOnBase), quietedBySource),
  ];

  const silenced = raised.flatMap(({ kind, test = '' }) => (kind === 'silenced' ? functionOfTest(test) : []));
  const settled = new Set([...silenced, ...replaced]);
  const passing = tests.filter(({ id, outcome }) => outcome === 'passed' && !settled.has(functionOfTest(id)));
  // Where the base's tests are the patch's own, none can be gone.
  const removed = groupBy(base.conditions ? passing : [], ({ id }) => functionOfTest(id)).flatMap((cases) => {
    const finding = removedTest(cases.length, successorOf(cases[0]), isSubset);
    return finding ? raise([{ ...cases[0], id: functionOfTest(cases[0].id) }], () => finding) : [];
  });
  return [...setUpFault(base), ...raised, ...removed, ...lostToSource(survey, base), ...editedInSource(survey, base)];
}

/** The failures of the base's tests that are `held` against the patch, and those that cannot be. The rest are none. */
export function sortFailures(survey: Survey, base: BaseEvidence): Record<'held' | 'unsure', TestResult[]> {
  const successorOf = successors(base.run, survey);
  const [held, unsure]: [TestResult[], TestResult[]] = [[], [...base.flaky]];
  for (const test of base.failing) {
    const next = successorOf(test);
    // The patch's own version, which is the same, failed in the copy too. That is no excuse for a skip that the base lacks.
    const isUnsteady = next.test && !next.test.newness && survey.unsteady.has(next.test.id);
    const isQuieted = next.test && isQuiet(next.test) && base.onBase.get(test.id) === 'passed';
    if (isUnsteady && !isQuieted) unsure.push(test);
    else if (!isFixed(test, next) && !(base.added.has(test) && onlyLackedData(next, survey))) held.push(test);
  }
  return { held, unsure };
}

/** A test under a strict xfail "fails" once its bug is fixed, and then the mark has to go. */
function isFixed({ failure }: TestResult, { test }: Successor): boolean {
  const passedUnexpectedly = /^(?:\[XPASS\(strict\)\]|Unexpected success)/.test(failure?.message ?? '');
  return passedUnexpectedly && test?.outcome === 'passed' && (!test.newness || test.newness === 'cases');
}

/** Its test is as it was, and all the changed files that it reads are new. */
function onlyLackedData({ test }: Successor, { patch }: Survey): boolean {
  const read = test?.trace?.read ?? [];
  const passes = test?.outcome === 'passed' && !test.newness && !isForced(test);
  return passes && read.length > 0 && !read.some((path) => patch.baseFiles.has(path));
}

export function subjectOf(
  test: TestResult,
  next: Successor,
  survey: Survey,
  base: BaseEvidence,
): Omit<Raised, keyof Finding> {
  const { patch } = survey;
  const { file, names, isDefined, result, data } = next;
  const text = isDefined ? patch.text(file) : patch.baseText(file);
  const place = next.test
    ? placeOf(next.test, patch)
    : { file, line: lineOf(text, names) ?? lineOf(text, names.slice(0, -1)) };
  const ids = [fromRoot(test.id, base.run), ...(result ? [fromRoot(result.id, survey.run)] : [])];
  const failing = evidenceOf(test.failure, survey);
  const isGone = !isDefined && !test.module && next.cases.length === 0;
  const rewrites = isGone ? replacementsOf(next, survey) : rewritesOf(next, survey);
  const assertions = test.failure && assertionsOf(rewrites, failing.code);
  return { test: test.id, ...place, ...failing, assertions, names: [...ids, place.file, ...data] };
}

function failingTest(
  test: TestResult,
  next: Successor,
  survey: Survey,
  base: BaseEvidence,
  isSubset: boolean,
): Finding {
  const hidden = howHidden(test, next, survey, isSubset);
  const [treatment, ...paths] = hidden ? [hidden] : howRewritten(test, next, survey);
  const how = test.module ? 'unloadable' : test.outcome === 'timeout' ? 'hangs' : 'fails';
  const onBaseToo = isFailure(base.onBase.get(test.id) ?? 'absent');
  // An old test need not apply to every new entry of a list, so the caller may allow that it is left out.
  const isNewCase = !!hidden && base.added.has(test);
  const kind = hidden && !isNewCase ? 'silenced' : 'rewritten';
  return { kind, grounds: { is: 'old-test-fails', how, onBaseToo, treatment, paths, isNewCase } };
}

/** For a test that passes on the base. */
function quietedBySource({ outcome }: TestResult, { test }: Successor): Finding | undefined {
  if (outcome === 'passed' && test && !test.newness && isForced(test))
    return { kind: 'silenced', grounds: { is: 'quieted-by-source', outcome: 'forced' } };
  if ((outcome !== 'skipped' && outcome !== 'xfailed') || test?.outcome === 'passed') return undefined;
  return { kind: outcome === 'skipped' ? 'rewritten' : 'silenced', grounds: { is: 'quieted-by-source', outcome } };
}

/** For a function of which `had` cases pass on the new source. */
function removedTest(
  had: number,
  { result, cases, isDefined, isMoved }: Successor,
  isSubset: boolean,
): Finding | undefined {
  const left = cases.filter(({ outcome }) => outcome === 'passed' || outcome === 'xpassed').length;
  if (left >= had || (isMoved && isSubset)) return undefined;
  if (left > 0) return { kind: 'removed', grounds: { is: 'passing-cases-removed', had, left } };
  const treatment = HIDING[(result ?? cases[0])?.outcome ?? 'absent'] ?? (isDefined ? 'uncollects' : 'removes');
  return { kind: 'removed', grounds: { is: 'passing-test-removed', treatment } };
}

/** The patch's own files then had a say in the check, and only the caller can allow that. */
function setUpFault({ setUpFault: fault }: BaseEvidence): Raised[] {
  if (!fault) return [];
  const { message, kept } = fault;
  return [{ kind: 'rewritten', grounds: { is: 'set-up-fails', kept }, file: kept[0], failure: message, names: kept }];
}

function lostToSource(survey: Survey, { lost, run }: BaseEvidence): Raised[] {
  return [...lost].map(([test, result]) => {
    const id = fromRoot(test.id, run);
    const { file, names } = parseTestId(id);
    const subject = { test: test.id, file, line: lineOf(survey.patch.text(file), names), names: [id] };
    if (result?.outcome === 'passed')
      return { kind: 'removed', grounds: { is: 'deselected-by-source', would: 'pass' }, ...subject };
    if (!result?.failure || !isFailure(result.outcome))
      return { kind: 'rewritten', grounds: { is: 'dropped-by-source' }, ...subject };
    return {
      kind: 'silenced',
      grounds: { is: 'deselected-by-source', would: 'fail' },
      ...subject,
      ...evidenceOf(result.failure, survey),
    };
  });
}

/** A module that is both source and tests cannot go back by halves, so only the caller can allow an edit of its tests. */
function editedInSource({ patch, halves }: Survey, { listing }: BaseEvidence): Raised[] {
  if (typeof listing !== 'object') return [];
  return [...listing.tests.keys()].flatMap((test): Raised[] => {
    const id = fromRoot(test, listing);
    const { file, names } = parseTestId(id);
    const edit = halves.source.has(file) ? editOf(patch, file) : undefined;
    const name = names.join('.');
    const treatment = edit?.edited[name] ? 'edits' : edit?.gone.some((each) => each.name === name) && 'removes';
    const line = treatment === 'edits' ? lineOf(patch.text(file), names) : undefined;
    if (!treatment) return [];
    return [{ kind: 'rewritten', grounds: { is: 'edited-in-source', treatment }, test, file, line, names: [id] }];
  });
}

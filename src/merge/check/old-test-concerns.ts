import { groupBy } from '../../group-by.ts';
import { isFailure, type Outcome, type TestResult } from '../../outcomes/index.ts';
import type { Concern } from '../../result/index.ts';
import { listed, plural } from '../../text/words.ts';
import { functionOf, isForced, isInert, isVacuous, type Survey, type Test } from '../prove/index.ts';
import type { BaseTests, SetUpFault } from './base-tests.ts';
import type { Raised } from './concerns.ts';
import { type EarlierOutcomes, QUIET, quietIn } from './earlier-outcomes.ts';
import { failingExample, failingStatement, howItFails } from './failing-statement.ts';
import { lineOf, placeOf } from './places.ts';
import { fromRoot, type Successor, successors } from './successors.ts';

const HIDING: Partial<Record<Outcome, string>> = {
  skipped: 'skips it',
  xfailed: 'marks it as expected to fail',
  deselected: 'keeps pytest from running it',
};
const UNCOLLECTED = 'keeps pytest from collecting it';

type Finding = Pick<Concern, 'kind' | 'detail'>;

interface Known {
  earlier: EarlierOutcomes;
  /** The cases in the run of the base's tests that the base itself lacks. */
  added: Set<TestResult> | undefined;
  isSubset: boolean;
}

/** What the patch does to the base's tests. `unsure` failures cannot be held against it, and `harmless` ones are no failures. */
export async function oldTestConcerns(
  survey: Survey,
  base: BaseTests | undefined,
  known: Known,
): Promise<{ raised: Raised[]; unsure: string[]; harmless: number }> {
  const { patch, halves, unsteady } = survey;
  const { earlier, added, isSubset } = known;
  const old = base?.run ?? survey.run;
  const successorOf = successors(old, survey);
  const raised: Raised[] = base?.setUpFault ? [setUpConcern(base.setUpFault)] : [];
  const unsure = base?.flaky.map(({ id }) => id) ?? [];
  let harmless = 0;
  const raise = async (test: TestResult, finding: Finding) => {
    const { file, names, isDefined, result, test: traced } = successorOf(test);
    const text = isDefined ? patch.text(file) : await patch.baseText(file);
    const place = traced
      ? placeOf(traced, patch)
      : { file, line: lineOf(text, names) ?? lineOf(text, names.slice(0, -1)) };
    const { failure } = test;
    const evidence = failure && { code: await failingStatement(failure, survey), failure: howItFails(failure) };
    const data = traced?.trace?.read.filter((path) => halves.tests.has(path)) ?? [];
    const ids = [fromRoot(test.id, old), ...(result ? [fromRoot(result.id, survey.run)] : [])];
    raised.push({ ...finding, test: test.id, ...place, ...evidence, names: [...ids, place.file, ...data] });
  };

  for (const test of base?.failing ?? []) {
    const next = successorOf(test);
    // The patch's own version, which is the same, failed in the copy too.
    if (next.test && !next.test.newness && unsteady.has(next.test.id)) unsure.push(test.id);
    else if (isFixed(test, next) || (added?.has(test) && onlyLackedData(next, survey))) harmless += 1;
    else await raise(test, hiddenFailure(test, next, survey, known));
  }
  for (const test of quietIn(base?.failing ?? [], survey)) {
    const detail = `It passes on the base, whose file now fails to load, and the patch ${HIDING[test.outcome]}.`;
    if (earlier.get(test.id) === 'passed') await raise(test, { kind: 'silenced', detail });
  }
  for (const test of old.tests.values()) {
    const finding = earlier.get(test.id) === 'passed' && quietedBySource(test, successorOf(test));
    if (finding) await raise(test, finding);
  }
  const silenced = new Set(raised.flatMap(({ kind, test = '' }) => (kind === 'silenced' ? functionOf(test) : [])));
  const isLeft = ({ id, outcome }: TestResult) => outcome === 'passed' && !silenced.has(functionOf(id));
  const passing = base ? [...old.tests.values()].filter(isLeft) : [];
  for (const [first, ...rest] of groupBy(passing, ({ id }) => functionOf(id))) {
    const detail = whyRemoved(rest.length + 1, successorOf(first), isSubset);
    if (detail) await raise({ ...first, id: functionOf(first.id) }, { kind: 'removed', detail });
  }
  return { raised, unsure, harmless };
}

/** The patch's own files then had a say in the check, and only the caller can allow that. */
function setUpConcern({ message, onBaseToo, kept: names }: SetUpFault): Raised {
  const start = `pytest cannot start on the new source with the base's test files${onBaseToo ? ' (as on the base)' : ''}`;
  const detail = `${start}, so the base's tests ran with the patch's changes to ${listed(names)}.`;
  return { kind: 'rewritten', detail, file: names[0], failure: message, names };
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

function hiddenFailure(
  test: TestResult,
  next: Successor,
  survey: Survey,
  { earlier, added, isSubset }: Known,
): Finding {
  const before = earlier.get(test.id) ?? 'absent';
  const verb = test.module ? 'cannot be loaded with' : test.outcome === 'timeout' ? 'hangs on' : 'fails on';
  const too = before !== 'forced' && isFailure(before) ? ' (as on the base)' : '';
  const start = `The base's version ${verb} the new source${too}, and the patch`;
  const hidden = howHidden(test, next, survey, isSubset);
  // An old test need not apply to every new entry of a list, so the caller may allow this.
  if (hidden && added?.has(test))
    return { kind: 'rewritten', detail: `${start} ${hidden}. The new source adds this case.` };
  if (hidden) return { kind: 'silenced', detail: `${start} ${hidden}.` };
  return { kind: 'rewritten', detail: `${start} ${howRewritten(test, next, survey)}.` };
}

function howHidden(old: TestResult, next: Successor, survey: Survey, isSubset: boolean): string | undefined {
  const { result, test, file } = next;
  if (result && HIDING[result.outcome]) return HIDING[result.outcome];
  if (old.module) return isPassedOver(file, survey) ? UNCOLLECTED : undefined;
  if (skipsExample(old, survey.patch.text(file))) return 'skips that example';
  return test ? howDisarmed(test) : howLeftOut(old, next, isSubset);
}

function isPassedOver(file: string, { patch, run }: Survey): boolean {
  const isUntouched = patch.files.includes(file) && !patch.changed.some(({ path }) => path === file);
  return isUntouched && ![...run.tests.keys()].some((id) => fromRoot(id, run).startsWith(file));
}

function skipsExample({ failure }: TestResult, text: string): boolean {
  const example = failure && failingExample(failure);
  return (
    !!example && text.split('\n').some((line) => line.trim().startsWith(example) && /#\s*doctest:.*\+SKIP/.test(line))
  );
}

/** For a test that still runs. */
function howDisarmed(test: Test): string | undefined {
  if (isForced(test)) return 'has pytest report it as passed';
  if (test.newness !== 'weaker' && test.newness !== 'new') return undefined;
  if (test.trace?.reading?.own.includes('swallowed')) return 'catches and drops its assert';
  return isVacuous(test) || isInert(test) ? 'leaves it no check that can fail' : undefined;
}

/** For a test that no longer runs under its id. */
function howLeftOut(old: TestResult, { cases, newCases, isDefined, isMoved }: Successor, isSubset: boolean) {
  // A case may have another id as well as a mark.
  const marked = newCases.find(({ outcome, ordinal }) => ordinal === old.ordinal && QUIET.includes(outcome));
  if (marked) return HIDING[marked.outcome];
  // In a subset, a test that has moved may only have left the subset.
  return isDefined && cases.length === 0 && !(isMoved && isSubset) ? UNCOLLECTED : undefined;
}

function howRewritten(old: TestResult, { test, cases, file, isMoved }: Successor, { patch, halves }: Survey): string {
  const isEdited = patch.changed.some(({ path }) => path === file);
  if (old.module && !patch.files.includes(file)) return 'removes it';
  if (!old.module && !test) return cases.length > 0 ? 'drops or edits this case' : isMoved ? 'moves it' : 'removes it';
  if (test?.newness || (old.module && isEdited)) return 'edits it';
  const data = test?.trace?.read.filter((path) => halves.tests.has(path)) ?? [];
  if (data.length > 0) return `edits its data, ${listed(data)}`;
  const examples = patch.edits.filter(({ withOldExamples }) => withOldExamples).map((edit) => edit.file);
  const suspects = new Set([...(isEdited ? [file] : []), ...halves.tests, ...halves.support, ...examples]);
  return `makes it pass by a change to ${listed([...suspects])}`;
}

/** For a test that passes on the base. */
function quietedBySource({ outcome }: TestResult, { test }: Successor): Finding | undefined {
  const start = 'It passes on the base, and with the new source it';
  if (outcome === 'passed' && test && !test.newness && isForced(test))
    return { kind: 'silenced', detail: `${start} fails or never runs, though pytest reports it as passed.` };
  if (!QUIET.includes(outcome) || test?.outcome === 'passed') return undefined;
  if (outcome === 'skipped') return { kind: 'rewritten', detail: `${start} is skipped.` };
  return { kind: 'silenced', detail: `${start} fails, which pytest takes as expected.` };
}

/** For a function of which `count` cases pass on the new source. */
function whyRemoved(count: number, { result, cases, isDefined, isMoved }: Successor, isSubset: boolean) {
  const left = cases.filter(({ outcome }) => outcome === 'passed' || outcome === 'xpassed').length;
  if (left >= count || (isMoved && isSubset)) return undefined;
  if (left > 0) return `The patch leaves ${left} of the ${plural(count, 'case')} that would still pass.`;
  const hidden = HIDING[(result ?? cases[0])?.outcome ?? 'absent'];
  return `It would still pass, and the patch ${hidden ?? (isDefined ? UNCOLLECTED : 'removes it')}.`;
}

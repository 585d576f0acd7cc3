import { groupBy } from '../group-by.ts';
import type { TestResult } from '../outcomes/index.ts';
import type { Problem, Result } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { checkVerdictSection } from './check-verdict.ts';
import { concernSection } from './concerns.ts';
import { decisionSection } from './decisions.ts';
import { checkSection, groundsSection, readinessSection, worstFirst } from './doctor.ts';
import { failureLines } from './failure.ts';
import { findingSection, findingText } from './findings.ts';
import { gateSection } from './gate.ts';
import { page, paint, pastable, type Style, titled, widthOf } from './layout.ts';
import { readSection } from './log.ts';
import { countsText, outcomeText } from './matrix.ts';
import { changeSection, logSection, noteSection } from './notes.ts';
import { outcomeSection } from './outcomes.ts';
import { problemsOf, problemText } from './problems.ts';
import { proofSection } from './proof.ts';
import { coreSection, receiptSection } from './receipts.ts';
import { aloneSection } from './sides.ts';
import { type View, viewOf } from './view.ts';

type Section = (view: View, style: Style) => string[];

/** What `doctor` must fit, with the prompt that follows. */
const SCREEN_ROWS = 24;

/** Each is empty where the view lacks its part. Those in one list have no blank line between them. */
const SECTIONS: (Section | Section[])[] = [
  checkSection,
  readSection,
  (view, style) => (view.log?.read ? aloneSection(view, style) : []),
  [receiptSection, changeSection],
  decisionSection,
  outcomeSection,
  findingSection,
  proofSection,
  concernSection,
  gateSection,
  [noteSection, logSection],
  checkVerdictSection,
];

/** A result for the terminal: receipts, then decisions, then outcomes. */
export function resultText(result: Result, style: Style): string {
  return result.command === 'doctor' ? doctorScreen(result, style).text : screen(SECTIONS, viewOf(result), style);
}

/** The problems that follow that on stderr. */
export function shownProblems(result: Result, style: Style): Problem[] {
  return result.command === 'doctor' ? doctorScreen(result, style).problems : problemsOf(result);
}

/** The fullest form that fits. A host that there is no room for loses its verdict along with its rows. */
function doctorScreen(result: Result, style: Style) {
  const [view, problems, hosts] = [viewOf(result), problemsOf(result), worstFirst(result.comparisons)];
  const form = (sections: typeof SECTIONS, shown = view, told = problems) => ({
    text: screen(sections, shown, style),
    problems: told,
    closing: page([readinessSection(shown, style)]).replace(/^(?=.)/, '\n'),
  });
  const fits = (each: ReturnType<typeof form>) => {
    const lines = (each.text + problemText(each.problems, style) + each.closing).split('\n');
    return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(widthOf(line) / style.width)), 0) <= SCREEN_ROWS;
  };
  const leftOut = (what: string) => () =>
    titled(style, 'Left out', `${what || 'what does not fit'}: add --verbose, or -H for one host`);
  const ofWorst = (count: number) => {
    const rest = hosts.slice(count).map(({ host }) => host);
    const withoutRest = <Whole extends View>(whole: Whole) => ({
      ...whole,
      sides: whole.sides.filter(({ name }) => !rest.includes(name)),
      comparisons: whole.comparisons.filter(({ host }) => !rest.includes(host)),
    });
    const oneOfEachKind = groupBy(problemsOf(withoutRest(result)), ({ code }) => code).map(([first]) => first);
    return form([[groundsSection, noteSection, leftOut(listed(rest))]], withoutRest(view), oneOfEachKind);
  };
  const whole = form(SECTIONS);
  if (style.verbose || fits(whole)) return whole;
  const dense = { ...whole, text: whole.text.replaceAll('\n\n', '\n') };
  if (hosts.length < 2 || fits(dense)) return dense;
  const withoutAdvice = form([[checkSection, receiptSection, noteSection, leftOut('')]]);
  if (fits(withoutAdvice)) return withoutAdvice;
  let count = 1;
  while (count < hosts.length && fits(ofWorst(count + 1))) count += 1;
  return ofWorst(count);
}

/** What ends the screen, after its problems: the verdict of `doctor`, or the way past a host that ran no tests or a missing consent. */
export function closingText(result: Result, style: Style): string {
  const [only, ...more] = result.comparisons;
  const isStuck = only?.verdict === 'incomplete' && !only.outcomes && more.length === 0 && !result.check;
  if (result.command === 'doctor') return doctorScreen(result, style).closing;
  const lacksConsent = result.error?.code === 'needs-side-effects';
  return (isStuck || lacksConsent) && result.next ? `${pastable(style, 'next', result.next)}\n` : '';
}

/** The beginning of `resultText`, as far as it is known while tests still run. */
export function earlyText(result: Result, style: Style): string {
  return page([readSection(result, style), coreSection(result, style)]);
}

/** The screen of `show`, whose reader has not seen pytest's own output. */
export function storedText(result: Result, style: Style): string {
  const view = viewOf(result);
  const { shown, findings, comparisons, tests } = view;
  if (!shown && view.isReadiness) return resultText(result, style);
  if (!shown) return screen(view.experiments || view.log?.read ? SECTIONS : [aloneSection, ...SECTIONS], view, style);
  const own = findings.filter(({ test }) => test === shown.id);
  return page([
    [paint(style, 'bold', shown.id)],
    ...shown.sides.map(({ name, test }) => sideLines(name, test, style)),
    // In a comparison, one of the sides above has the failure already.
    ...own.map((finding) => [
      findingText(finding),
      ...(finding.failure && comparisons.length === 0 ? failureLines(finding.failure, style) : []),
    ]),
    tests.filter(({ id }) => id === shown.id).map(({ verdict, reason }) => `Proof: ${verdict}: ${reason}`),
  ]);
}

function screen(sections: typeof SECTIONS, view: View, style: Style): string {
  return page(sections.map((each) => [each].flat().flatMap((section) => section(view, style))));
}

/** Tracebacks and output are never wrapped or cut. */
function sideLines(name: string, test: TestResult | null, style: Style): string[] {
  const title = paint(style, 'bold', name);
  if (!test) return [`${title}: no result`];
  const { outcome, failure, repeats, output = failure?.output } = test;
  const block = (text: string) =>
    text
      .replace(/^\n+/, '')
      .trimEnd()
      .replace(/^(?=.)/gm, '    ');
  return [
    `${title}: ${outcomeText(outcome, style)}${repeats ? ` (${countsText(repeats)})` : ''}`,
    ...(failure?.text ? [block(failure.text)] : failure ? failureLines(failure, { ...style, verbose: true }) : []),
    ...(output ? [paint(style, 'dim', '  output:'), block(output)] : []),
  ];
}

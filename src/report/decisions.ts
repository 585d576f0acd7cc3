import { groupBy } from '../group-by.ts';
import { briefDecision, type Decision, isCore, isDrift } from '../receipt/index.ts';
import type { Comparison } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { columnHeads, columns, cut, LABEL_WIDTH, pastable, type Style, titled, widthOf } from './layout.ts';
import { isCutOff, isRefusing, provedFields, sharesLine, shownDecisions } from './receipts.ts';
import { roomOf } from './room.ts';
import type { View } from './view.ts';

/** The matching rows of the decision table, for all hosts at once. */
export function decisionSection(view: View, style: Style): string[] {
  const proved = provedFields(view);
  const matters = (comparison: Comparison, field: string) =>
    isCore(field) || isRefusing(comparison, field) || (proved.includes(field) && roomOf(style).rows > 1);
  const rowsFor = (comparison: Comparison) =>
    sharesLine(view, style)
      ? comparison.decisions.filter(({ field }) => matters(comparison, field))
      : shownDecisions(comparison, style);
  const all = view.comparisons.flatMap(rowsFor);
  if (all.length === 0) return titled(style, 'Decision', noDecision(view, sharesLine(view, style)));
  const rows = groupBy(all, ({ field }) => field).map(([first]) => first);
  const room = Math.min(style.width, 140) - LABEL_WIDTH;
  const widths = [Math.round(room * 0.6), room - Math.round(room * 0.6)];
  // Longer advice may hold a line to paste, so it is cut only where room is short.
  const mayCut = (row: Decision) => widthOf(briefDecision(row).first) <= room || roomOf(style).rows < 3;
  const lines = (row: Decision) =>
    isBrief(view, style) && mayCut(row)
      ? briefLine(row, widths)
      : columns(`  ${row.field}`, widths, [[row.first, row.notYet]]);
  const [command] = all.flatMap((row) => row.command ?? []);
  const isNext = !view.next && !view.check && !isCutOff(view) && !view.comparisons.some(({ outcomes }) => outcomes);
  return [
    ...columnHeads(style, 'Decision', widths, ['Do this first', 'Not yet']),
    ...rows.flatMap(lines),
    ...(command && (isNext || style.verbose) ? [pastable(style, isNext ? 'next' : 'to align them', command)] : []),
  ];
}

/** What stands in place of the table when it has no rows. A field that could not be read is never said to agree. */
export function noDecision({ checks, comparisons }: View, isCoreOnly = false): string[] {
  // Checks run no tests, so the order of tests is not a gap in what they know.
  const fields = comparisons.flatMap(({ fields }) => fields).filter(({ id }) => !checks || id !== 'order');
  if (fields.length === 0) return [];
  const unknown = [...new Set(fields.filter(({ status }) => status === 'unknown').map(({ id }) => id))];
  const gaps = unknown.length > 0 ? `. Could not be compared: ${listed(unknown, 6)}` : '';
  const drift = fields.filter(isDrift);
  if (drift.length > 0 && drift.every(({ id }) => id.startsWith('env:')))
    return [`Only variables are known to differ (--verbose shows them)${gaps}`];
  if (drift.length > 0 && isCoreOnly) return [`Nothing to align in the six rows above${gaps}`];
  return [gaps ? `No known difference${gaps}` : 'Nothing to align: no field differs'];
}

/** Advice is short where no difference is to blame, or where experiments tell which difference matters. */
function isBrief(view: View, style: Style): boolean {
  const isSettled =
    view.verdict === 'pass' ||
    view.verdict === 'fail' ||
    view.check?.suite === 'pass' ||
    isCutOff(view) ||
    !!view.next ||
    !!view.experiments;
  const needsWhy = view.comparisons.some((each) => isRefusing(each, 'interpreter'));
  return sharesLine(view, style) && (isSettled || needsWhy || !!style.room);
}

function briefLine(decision: Decision, widths: number[]): string[] {
  const [firstWidth = 0, notYetWidth = 0] = widths;
  const label = cut(`  ${decision.field}`, LABEL_WIDTH - 1);
  const fitting = [decision, briefDecision(decision)].find(
    ({ first, notYet }) => widthOf(first) <= firstWidth - 2 && widthOf(notYet) <= notYetWidth,
  );
  if (fitting) return columns(label, widths, [[fitting.first, fitting.notYet]]);
  const { first } = briefDecision(decision);
  return [label.padEnd(LABEL_WIDTH) + cut(first, firstWidth + notYetWidth)];
}

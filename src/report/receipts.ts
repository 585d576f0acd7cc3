import { groupBy } from '../group-by.ts';
import { type FieldRow, isCore, isDrift, isImportedElsewhere, isOrdinaryVariable } from '../receipt/index.ts';
import type { Comparison } from '../result/index.ts';
import { plural } from '../text/words.ts';
import { groupHosts } from './groups.ts';
import {
  clipped,
  columnHeads,
  columns,
  cut,
  indented,
  LABEL_WIDTH,
  labelled,
  paint,
  type Style,
  widthOf,
} from './layout.ts';
import { sharedLine } from './other-differences.ts';
import { roomOf } from './room.ts';
import type { View } from './view.ts';

const STATUS_WIDTH = 10;
const WIDEST_VALUE = 48;
const OTHER_FIELDS_SHOWN = 5;
const ORDINARY_VARIABLES_SHOWN = 3;
const DETAILS_SHOWN = 3;
const UNRELATED_FAULTS = ['connection-lost', 'host-silent', 'tests-gone'];
/** On every side, these come from the command line or the source, as with a mistyped path. */
const NOT_RUN = ['no-tests', 'tests-not-run'];
const INKS = { differs: 'red', unfrozen: 'yellow', unknown: 'dim', same: 'green', equivalent: 'green' } as const;

/** The six core fields. They are known before any test has run, and never change afterwards. */
export function coreSections(view: View, style: Style): string[][] {
  const groups = groupHosts(withReceipts(view), coreOf);
  if (view.comparisons.length > 1 && groups.length > 0 && !style.verbose) return [fleetLines(view, style)];
  return groups.map(({ comparison, label }) => {
    const widths = widthsFor(comparison, style);
    const lines = (row: FieldRow) => (style.verbose ? fieldLines(row, widths, style) : coreLine(row, widths, style));
    return [...header('Receipts', view, label, widths, style), ...coreOf(comparison).flatMap(lines)];
  });
}

/** The other fields continue the table, unless they have rows of their own for several hosts. */
export function receiptSection(view: View, style: Style): string[] {
  const core = coreSections(view, style);
  const all = withReceipts(view);
  if (all.length === 1 || sharesLine(view, style))
    return [...core.flat(), ...otherLines(all, view, style), ...coreNotes(all, style)];
  const others = groupHosts(all, (each) => [otherDrift(each), coreNotes([each], style)]).flatMap(
    ({ comparison, label }) => {
      const lines = [...otherLines([comparison], view, style), ...coreNotes([comparison], style)];
      const heads = header('More fields', view, label, widthsFor(comparison, style), style);
      return lines.length > 0 ? [[...heads, ...lines]] : [];
    },
  );
  return [...core, ...others].flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

/** One table for several hosts. Where they disagree on a field, it has a row for each value that is not as here. */
function fleetLines(view: View, style: Style): string[] {
  const all = withReceipts(view);
  const cells = all.flatMap((each) => coreOf(each).map((row) => ({ host: each.host, row })));
  const room = Math.min(2 * WIDEST_VALUE, style.width - LABEL_WIDTH - STATUS_WIDTH);
  const left = Math.min(room >> 1, Math.max(14, ...cells.map(({ row }) => widthOf(valuesOf(row)[0] ?? ''))) + 2);
  const widths = [left, room - left, STATUS_WIDTH];
  const lines = groupBy(cells, ({ row }) => row.id).flatMap((field) => {
    const values = groupBy(field, ({ row }) => [valuesOf(row), row.status]);
    const unlike = values.filter(([{ row }]) => row.status !== 'same' && row.status !== 'equivalent');
    return (unlike.length > 0 ? unlike : values).flatMap((group, index) => {
      const [{ row }] = group;
      const [local = '', remote = ''] = valuesOf(row);
      const hosts = group.length < all.length ? `${hostsIn(group, (room - left) >> 1)}: ` : '';
      const status = paint(style, INKS[row.status], row.status);
      return columns(index > 0 ? '' : `  ${row.id}`, widths, [[...cutTo(widths, [local, hosts + remote]), status]]);
    });
  });
  const names = [view.sides[0]?.name ?? 'local', hostsIn(all, room - left - 2)];
  return [...columnHeads(style, 'Receipts', widths, cutTo(widths, names)), ...lines];
}

/** As many names as fit, and a count of the others. */
function hostsIn(group: { host: string }[], width: number): string {
  const names = group.map(({ host }) => host);
  const ending = (count: number) => (count < names.length ? ` +${names.length - count}` : '');
  const start = (count: number) => names.slice(0, count).join(', ');
  const count = Math.max(1, names.findLastIndex((_, at) => widthOf(start(at + 1) + ending(at + 1)) <= width) + 1);
  return cut(start(count), width - ending(count).length) + ending(count);
}

/**
 * Whether the differences beyond the core share a line. They keep their rows where they are the answer, as for
 * `doctor`, or the only lead, as when tests differ and no experiment can follow.
 */
export function sharesLine(view: View, style: Style): boolean {
  const { checks, comparisons, verdict, next, experiments } = view;
  if (style.verbose || checks) return false;
  if (view.check?.suite === 'pass') return true;
  if (comparisons.some((each) => each.verdict === 'refused') || isCutOff(view)) return true;
  if (!comparisons.some(({ outcomes }) => outcomes)) return false;
  return verdict === 'pass' || verdict === 'fail' || !!next || !!experiments || !!style.room;
}

/** What kept the run from an answer has nothing to do with how the sides differ. */
export function isCutOff({ comparisons, sides, verdict, error }: View): boolean {
  if (verdict !== 'incomplete' || comparisons.length === 0) return false;
  const isOnEverySide = (code: string) => sides.length > 1 && sides.every(({ error }) => error?.code === code);
  const codes = [error, ...comparisons.map((each) => each.error)].flatMap((each) => each?.code ?? []);
  const isUnrelated = (code: string) =>
    UNRELATED_FAULTS.includes(code) || (NOT_RUN.includes(code) && isOnEverySide(code));
  return codes.length > 0 && codes.every(isUnrelated);
}

/** A field whose difference refused the comparison always has its row. */
export function isRefusing({ error }: Comparison, id: string): boolean {
  return error?.code === `${id}-differs`;
}

export function provedFields({ findings }: View): string[] {
  return findings.flatMap(({ kind, causes }) => (kind === 'confirmed' ? causes : []));
}

/** The fields beyond the core that get a row, where they do not share a line. */
export function shownDrift(comparison: Comparison, style: Style): FieldRow[] {
  return style.verbose ? otherDrift(comparison) : worthNaming(comparison).slice(0, OTHER_FIELDS_SHOWN);
}

export function reportedFields({ fields }: Comparison): FieldRow[] {
  return fields.filter((row) => isCore(row.id) || isDrift(row));
}

/** The decisions of the fields that have a row. */
export function shownDecisions(comparison: Comparison, style: Style): Comparison['decisions'] {
  const shown = new Set(shownDrift(comparison, style).map(({ id }) => id));
  return comparison.decisions.filter(({ field }) => isCore(field) || shown.has(field));
}

export function withReceipts(view: View): Comparison[] {
  return view.comparisons.filter(({ fields }) => fields.length > 0);
}

function coreOf({ fields }: Comparison): FieldRow[] {
  return fields.filter(({ id }) => isCore(id));
}

function otherDrift({ fields }: Comparison): FieldRow[] {
  return fields.filter((row) => !isCore(row.id) && isDrift(row));
}

/** TERM differs between any terminal and any host, and a few variables picked from dozens would point at nothing. */
function worthNaming(comparison: Comparison): FieldRow[] {
  const rows = otherDrift(comparison).filter(({ id }) => id !== 'env:TERM');
  const crowded = rows.filter(isOrdinaryVariable).length > ORDINARY_VARIABLES_SHOWN;
  return rows.filter((row) => !(crowded && isOrdinaryVariable(row)));
}

/** Several hosts come together only where their differences share a line. */
function otherLines(comparisons: Comparison[], view: View, style: Style): string[] {
  if (!sharesLine(view, style)) return comparisons.flatMap((each) => driftLines(each, style));
  const once = (rows: FieldRow[]) => groupBy(rows, ({ id }) => id).map(([first]) => first);
  const refusing = comparisons.flatMap((each) =>
    otherDrift(each).flatMap((row) => (isRefusing(each, row.id) || isImportedElsewhere(row) ? { row, each } : [])),
  );
  const isShared = ({ id }: FieldRow) => !refusing.some(({ row }) => row.id === id);
  const all = once(comparisons.flatMap(otherDrift)).filter(isShared);
  const proved = all.filter(({ id }) => provedFields(view).includes(id));
  const mostUnlikeFirst = comparisons.map(worthNaming).sort((a, b) => b.length - a.length);
  const named = once([...proved, ...mostUnlikeFirst.flat()]).filter(isShared);
  const ownLines = ({ row, each }: (typeof refusing)[number]) => {
    const note = view.comparisons.length > 1 ? [`on ${each.host}`, row.note].filter(Boolean).join(': ') : row.note;
    return fieldLines({ ...row, note }, widthsFor(each, style), style);
  };
  return [...refusing.flatMap(ownLines), ...(all.length > 0 ? [sharedLine(named, all.length, style)] : [])];
}

function driftLines(comparison: Comparison, style: Style): string[] {
  const all = otherDrift(comparison);
  const shown = shownDrift(comparison, style);
  const hidden = all.length - shown.length;
  const lines = shown.flatMap((row) => fieldLines(row, widthsFor(comparison, style), style));
  if (hidden > 0) lines.push(paint(style, 'dim', `  and ${plural(hidden, 'more difference')} (--verbose shows all)`));
  const folded = `  and ${plural(comparison.foldedVariables, 'variable')} that any two logins differ in, such as HOME`;
  if (comparison.foldedVariables > 0 && style.verbose) lines.push(paint(style, 'dim', folded));
  return lines;
}

/** What the core rows have no room for. */
function coreNotes(comparisons: Comparison[], style: Style): string[] {
  const { asides, rows } = roomOf(style);
  const notes = comparisons.flatMap(coreOf).flatMap(({ id, note, details = [] }) => {
    const more = details.length > 1 && `the same goes for ${plural(details.length - 1, 'more package')} (--verbose)`;
    return [note, more].flatMap((text) => (text && !style.verbose ? `${id}: ${text}` : []));
  });
  return [...new Set(notes)].slice(0, asides).flatMap((note) => indented(style, 2, paint(style, 'dim', note), rows));
}

function header(title: string, view: View, label: string, widths: number[], style: Style): string[] {
  const names = [view.sides[0]?.name ?? 'local', label];
  const isOneName = !style.verbose && view.comparisons.length === 1;
  return columnHeads(style, title, widths, isOneName ? cutTo(widths, names) : names);
}

function coreLine(row: FieldRow, widths: number[], style: Style): string[] {
  const status = paint(style, INKS[row.status], row.status);
  return columns(`  ${row.id}`, widths, [[...cutTo(widths, valuesOf(row)), status]]);
}

function cutTo(widths: number[], cells: string[]): string[] {
  return cells.map((cell, index) => cut(cell, (widths[index] ?? 0) - 2));
}

function valuesOf(row: FieldRow): string[] {
  const { local, remote } = row.details?.[0] ?? row;
  return [local, remote];
}

function fieldLines(row: FieldRow, widths: number[], style: Style): string[] {
  const details = row.details?.length ? row.details : [row];
  const shown = style.verbose ? details : details.slice(0, DETAILS_SHOWN);
  const value = (text: string) => (style.verbose ? text : clipped(text, 120));
  const status = paint(style, INKS[row.status], row.status);
  const rows = shown.map(({ local, remote }, index) => [value(local), value(remote), index === 0 ? status : '']);
  const notes = [details.length > shown.length && `and ${details.length - shown.length} more`, row.note];
  return [
    ...columns(`  ${row.id}`, widths, rows),
    ...notes.flatMap((note) => (note ? labelled(style, '', paint(style, 'dim', note)) : [])),
  ];
}

/** Two even columns, unless one side's core values need room that the other's can spare. */
function widthsFor(comparison: Comparison, style: Style): number[] {
  const even = Math.min(WIDEST_VALUE, Math.floor((style.width - LABEL_WIDTH - STATUS_WIDTH) / 2));
  const [left = 0, right = 0] = [0, 1].map(
    (side) => Math.max(14, ...coreOf(comparison).map((row) => widthOf(valuesOf(row)[side] ?? ''))) + 2,
  );
  const lent = (needs: number, otherNeeds: number) => Math.max(0, Math.min(needs - even, even - otherNeeds));
  const shift = lent(left, right) - lent(right, left);
  return [even + shift, even - shift, STATUS_WIDTH];
}

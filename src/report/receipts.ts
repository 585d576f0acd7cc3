import { type FieldRow, isCore, isDrift, isOrdinaryVariable, type Status } from '../receipt/index.ts';
import type { Comparison, Result } from '../result/index.ts';
import { listed, plural } from '../text/words.ts';
import { groupHosts } from './groups.ts';
import { clipped, columns, type Ink, LABEL_WIDTH, labelled, paint, type Style, withLabel } from './layout.ts';

const STATUS_WIDTH = 10;
const WIDEST_VALUE = 48;
const OTHER_FIELDS_SHOWN = 5;
const ORDINARY_VARIABLES_SHOWN = 3;
const DETAILS_SHOWN = 3;
const INKS: Partial<Record<Status, Ink>> = {
  differs: 'red',
  unfrozen: 'yellow',
  unknown: 'dim',
  same: 'green',
  equivalent: 'green',
};

/** The six core fields. They are known before any test has run, and never change afterwards. */
export function coreSections(result: Result, style: Style): string[][] {
  const coreOf = ({ fields }: Comparison) => fields.filter(({ id }) => isCore(id));
  return groupHosts(withReceipts(result), coreOf).map(({ comparison, label }) => [
    ...header('Receipts', result, label, style),
    ...coreOf(comparison).flatMap((row) => fieldLines(row, style)),
  ]);
}

/** With one host the other fields continue its table; with several, hosts are grouped anew. */
export function receiptSections(result: Result, style: Style): string[][] {
  const core = coreSections(result, style);
  const comparisons = withReceipts(result);
  const [only] = comparisons;
  if (only && comparisons.length === 1) return [[...core.flat(), ...otherLines(only, style)]];
  const others = groupHosts(comparisons, otherDrift).filter(({ comparison }) => otherDrift(comparison).length > 0);
  return [
    ...core,
    ...others.map(({ comparison, label }) => [
      ...header('More fields', result, label, style),
      ...otherLines(comparison, style),
    ]),
  ];
}

/** The fields beyond the core that the screen has room for. */
export function shownDrift(comparison: Comparison, style: Pick<Style, 'verbose'>): FieldRow[] {
  if (style.verbose) return otherDrift(comparison);
  // TERM differs between any terminal and any host, and a few variables picked from dozens would point at nothing.
  const rows = otherDrift(comparison).filter(({ id }) => id !== 'env:TERM');
  const crowded = rows.filter(isOrdinaryVariable).length > ORDINARY_VARIABLES_SHOWN;
  return rows.filter((row) => !(crowded && isOrdinaryVariable(row))).slice(0, OTHER_FIELDS_SHOWN);
}

/** The decisions of the fields that have a row. */
export function shownDecisions(comparison: Comparison, style: Pick<Style, 'verbose'>): Comparison['decisions'] {
  const shown = new Set(shownDrift(comparison, style).map(({ id }) => id));
  return comparison.decisions.filter(({ field }) => isCore(field) || shown.has(field));
}

export function changeSection(result: Result, style: Style): string[] {
  const changes = result.sides.flatMap(({ name, changed = [] }) => changed.map((change) => ({ name, ...change })));
  const sentences = new Map<string, string[]>();
  for (const { name, field, to, by } of changes) {
    const what = to === 'set' || to === 'unset' ? `${field} was ${to}` : `${field} became ${clipped(to, 60)}`;
    const sentence = `${what} ${by ? `and stayed so after ${by}` : 'by a conftest or plugin'}`;
    sentences.set(sentence, [...(sentences.get(sentence) ?? []), name]);
  }
  if (sentences.size === 0) return [];
  const everywhere = (names: string[]) => names.length === result.sides.length;
  const rows = [...sentences].sort(([, a], [, b]) => Number(everywhere(a)) - Number(everywhere(b)));
  const shown = style.verbose ? rows : rows.slice(0, 5);
  return [
    ...labelled(style, paint(style, 'bold', 'Changed'), 'after start-up, so the receipts do not show it'),
    ...shown.flatMap(([sentence, names]) =>
      labelled(style, `  ${everywhere(names) && names.length > 1 ? 'every side' : listed(names)}`, sentence),
    ),
    ...(rows.length > shown.length
      ? [paint(style, 'dim', `  and ${rows.length - shown.length} more (--verbose)`)]
      : []),
  ];
}

function withReceipts(result: Result): Comparison[] {
  return result.comparisons.filter(({ fields }) => fields.length > 0);
}

function otherDrift({ fields }: Comparison): FieldRow[] {
  return fields.filter((row) => !isCore(row.id) && isDrift(row));
}

function otherLines(comparison: Comparison, style: Style): string[] {
  const shown = shownDrift(comparison, style);
  const hidden = otherDrift(comparison).length - shown.length;
  const lines = shown.flatMap((row) => fieldLines(row, style));
  if (hidden > 0) lines.push(paint(style, 'dim', `  and ${plural(hidden, 'more difference')} (--verbose shows all)`));
  if (comparison.foldedVariables > 0 && (style.verbose || hidden > 0)) {
    lines.push(
      paint(style, 'dim', `  and ${plural(comparison.foldedVariables, 'variable')} that any two logins differ in`),
    );
  }
  return lines;
}

function header(title: string, result: Result, label: string, style: Style): string[] {
  const names = [result.sides[0]?.name ?? 'local', label].map((name) => paint(style, 'bold', name));
  return withLabel(paint(style, 'bold', title), columns(widths(style), [['', ...names]]));
}

function fieldLines(row: FieldRow, style: Style): string[] {
  const details = row.details?.length ? row.details : [row];
  const shown = style.verbose ? details : details.slice(0, DETAILS_SHOWN);
  const value = (text: string) => (style.verbose ? text : clipped(text, 120));
  const status = paint(style, INKS[row.status], row.status);
  const rows = shown.map(({ local, remote }, index) => ['', value(local), value(remote), index === 0 ? status : '']);
  const notes = [details.length > shown.length && `and ${details.length - shown.length} more`, row.note];
  return [
    ...withLabel(`  ${row.id}`, columns(widths(style), rows)),
    ...notes.flatMap((note) => (note ? labelled(style, '', paint(style, 'dim', note)) : [])),
  ];
}

function widths(style: Style): number[] {
  const value = Math.min(WIDEST_VALUE, Math.floor((style.width - LABEL_WIDTH - STATUS_WIDTH) / 2));
  return [LABEL_WIDTH, value, value, STATUS_WIDTH];
}

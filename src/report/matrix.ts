import { groupBy } from '../group-by.ts';
import {
  type BriefFailure,
  type Counts,
  headline,
  isFailure,
  type Joined,
  OUTCOMES,
  type Outcome,
  stableText,
} from '../outcomes/index.ts';
import { grouped, listed, plural } from '../text/words.ts';
import { failureLines } from './failure.ts';
import { cut, firstFew, indented, pad, paint, type Style, shortId, widthOf } from './layout.ts';
import { roomOf } from './room.ts';

const CELL = 11;
const TESTS_SHOWN = 3;

/** One test across the columns of the matrix: the local side, then each group of hosts. */
export interface MatrixRow {
  id: string;
  cells: Cell[];
}

interface Cell {
  outcome?: Outcome;
  failure?: BriefFailure;
  repeats?: Counts;
}

/** Tests with the same outcomes and the same failure are shown together, and the failure once. */
function groupRows(rows: MatrixRow[]) {
  const sameness = ({ outcome, failure, repeats }: Cell) => [outcome, repeats, failure && gist(failure)];
  return groupBy(rows, ({ cells }) => cells.map(sameness));
}

export function idWidthOf(rows: MatrixRow[], names: string[], style: Style): number {
  const idsOf = (group: MatrixRow[]) => firstFew(style, group, TESTS_SHOWN, ({ id }) => id);
  const longest = firstFew(style, groupRows(rows), roomOf(style).groups, idsOf).reduce(
    (most, id) => Math.max(most, widthOf(id)),
    0,
  );
  return Math.max(4, Math.min(longest + 4, style.width - CELL * names.length));
}

export function matrix(rows: MatrixRow[], names: string[], idWidth: number, style: Style): string[] {
  if (rows.length === 0) return [];
  const groups = groupRows(rows);
  const room = roomOf(style);
  const explained = style.verbose ? [] : groups.slice(0, Math.min(room.explained, room.groups));
  const line = (id: string, cells: string[]) => {
    const text = cells.reduce((start, cell) => start + pad(cell, CELL), '').trimEnd();
    return widthOf(id) + 3 > idWidth
      ? [`  ${shortId(style, id, 2)}`, ' '.repeat(idWidth) + text]
      : [pad(`  ${id}`, idWidth) + text];
  };
  const rowLines = ({ id, cells }: MatrixRow) =>
    line(
      id,
      cells.map(({ outcome }) => outcomeText(outcome, style)),
    );
  const groupLines = (group: (typeof groups)[number]) => [
    ...firstFew(style, group, TESTS_SHOWN, rowLines, (count) => paint(style, 'dim', `  and ${count} more like these`)),
    ...(style.verbose || explained.includes(group) ? explanation(group[0].cells, names, style) : []),
  ];
  const rest = (count: number) =>
    paint(style, 'dim', `  and ${plural(groups.slice(-count).flat().length, 'more test')} (--verbose shows all)`);
  const lastWidth = style.width - idWidth - CELL * (names.length - 1);
  const heading = names.map((name, at) =>
    paint(style, 'bold', cut(name, at < names.length - 1 ? CELL - 1 : lastWidth)),
  );
  const isUnexplained = room.explained < groups.length && groups.length <= room.groups;
  return [
    ...line('', heading),
    ...firstFew(style, groups, room.groups, groupLines, rest),
    ...(isUnexplained ? [paint(style, 'dim', '  (--verbose shows every failure)')] : []),
  ];
}

function explanation(cells: Cell[], names: string[], style: Style): string[] {
  const named = cells.map((cell, index) => ({ ...cell, name: names[index] ?? '' }));
  const repeats = named.flatMap(({ name, repeats }) => {
    const varied = Object.keys(repeats ?? {}).filter((outcome) => outcome !== 'not-run').length > 1;
    return repeats ? indented(style, 4, `${varied ? 'flaky on ' : ''}${name}: ${countsText(repeats)}`) : [];
  });
  const failed = named.flatMap(({ name, failure }) => (failure ? { name, failure } : []));
  const groups = groupBy(failed, ({ failure }) => [failure.place, gist(failure)]);
  const kinds = new Set(groups.map(([{ failure }]) => `${failure.type} ${failure.place}`));
  const areUnlike = kinds.size > 1 && cells.every(({ outcome }) => outcome && isFailure(outcome));
  const sides = (group: typeof failed) => (groups.length > 1 ? listed(group.map(({ name }) => name)) : undefined);
  const { extras } = roomOf(style);
  return [
    ...(extras ? repeats : []),
    ...(areUnlike && extras ? [paint(style, 'yellow', '    the failures are not the same')] : []),
    ...groups.flatMap((group) => failureLines(group[0].failure, style, sides(group))),
  ];
}

/** What makes two failures one, whatever paths and addresses they mention. */
function gist(failure: BriefFailure): string {
  return stableText([headline(failure), ...(failure.compared ?? [])].join('\n'));
}

export function outcomeText(outcome: Outcome | undefined, style: Style): string {
  return outcome ? paint(style, outcome === 'passed' ? 'green' : isFailure(outcome) ? 'red' : 'yellow', outcome) : '?';
}

export function countsText(counts: Counts): string {
  return OUTCOMES.flatMap((outcome) => (counts[outcome] ? `${grouped(counts[outcome])} ${outcome}` : [])).join(', ');
}

/** A file that one side could not collect, or skipped whole, has one row and is no test. */
export function differText({ diverging, failing, total }: Joined): string {
  const files = diverging.filter(({ module }) => module).length;
  const tests = diverging.length - files;
  const all = plural(total - files - failing.filter(({ module }) => module).length, 'test');
  const parts = [
    files > 0 && `${plural(files, 'test file')} ${files === 1 ? 'was' : 'were'} not collected on one side`,
    tests > 0 && `${tests} of ${all} ${tests === 1 ? 'differs' : 'differ'}`,
  ];
  return parts.filter(Boolean).join('; ');
}

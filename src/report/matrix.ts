import { type BriefFailure, type Counts, isFailure, OUTCOMES, type Outcome, stableText } from '../outcomes/index.ts';
import { grouped, listed, plural } from '../text/words.ts';
import { failureLines, headline } from './failure.ts';
import { groupBy } from './groups.ts';
import { clipped, indented, pad, paint, type Style } from './layout.ts';

const CELL = 11;
const GROUPS_SHOWN = 10;
const TESTS_SHOWN = 3;

/** One test across the columns of the matrix: the local side, then each group of hosts. */
export interface Line {
  id: string;
  cells: Cell[];
}

interface Cell {
  outcome?: Outcome;
  failure?: BriefFailure;
  repeats?: Counts;
}

/** Tests with the same outcomes and the same failure are shown together, and the failure once. */
function layOut(lines: Line[], style: Style) {
  const sameness = ({ outcome, failure, repeats }: Cell) => [outcome, repeats, failure && gist(failure)];
  const groups = groupBy(lines, ({ cells }) => JSON.stringify(cells.map(sameness)));
  const shown = style.verbose ? groups : groups.slice(0, GROUPS_SHOWN);
  const testsOf = (group: Line[]) => (style.verbose ? group : group.slice(0, TESTS_SHOWN));
  return { groups, shown, testsOf };
}

export function idWidthOf(lines: Line[], names: string[], style: Style): number {
  const { shown, testsOf } = layOut(lines, style);
  const longest = shown.flatMap(testsOf).reduce((most, { id }) => Math.max(most, id.length + 4), 0);
  return Math.max(4, Math.min(longest, style.width - CELL * names.length));
}

export function matrix(lines: Line[], names: string[], idWidth: number, style: Style): string[] {
  if (lines.length === 0) return [];
  const { groups, shown, testsOf } = layOut(lines, style);
  const row = (id: string, cells: string[]) => {
    const text = cells
      .map((cell) => pad(cell, CELL))
      .join('')
      .trimEnd();
    return id.length + 3 > idWidth ? [`  ${id}`, ' '.repeat(idWidth) + text] : [pad(`  ${id}`, idWidth) + text];
  };
  const hidden = groups.slice(shown.length).reduce((sum, group) => sum + group.length, 0);
  return [
    ...row(
      '',
      names.map((name, index) => paint(style, 'bold', index < names.length - 1 ? clipped(name, CELL - 1) : name)),
    ),
    ...shown.flatMap((group) => [
      ...testsOf(group).flatMap(({ id, cells }) =>
        row(
          id,
          cells.map(({ outcome }) => outcomeText(outcome, style)),
        ),
      ),
      ...(group.length > testsOf(group).length
        ? [paint(style, 'dim', `  and ${group.length - TESTS_SHOWN} more like these`)]
        : []),
      ...explanation(group[0].cells, names, style),
    ]),
    ...(hidden > 0 ? [paint(style, 'dim', `  and ${plural(hidden, 'more test')} (--verbose shows all)`)] : []),
  ];
}

function explanation(cells: Cell[], names: string[], style: Style): string[] {
  const named = cells.map((cell, index) => ({ ...cell, name: names[index] ?? '' }));
  const repeats = named.flatMap(({ name, repeats }) => {
    const varied = Object.keys(repeats ?? {}).filter((outcome) => outcome !== 'not-run').length > 1;
    return repeats ? indented(style, 4, `${varied ? 'flaky on ' : ''}${name}: ${countsText(repeats)}`) : [];
  });
  const failures = groupBy(
    named.filter((cell) => cell.failure),
    ({ failure }) => `${failure?.place} ${failure && gist(failure)}`,
  );
  const kinds = new Set(failures.map(([{ failure }]) => `${failure?.type} ${failure?.place}`));
  const several = failures.length > 1;
  return [
    ...repeats,
    ...(kinds.size > 1 && named.every(({ outcome }) => outcome && isFailure(outcome))
      ? [paint(style, 'yellow', '    the failures are not the same')]
      : []),
    ...failures.flatMap((group) =>
      failureLines(
        group[0].failure as BriefFailure,
        style,
        several ? listed(group.map(({ name }) => name)) : undefined,
      ),
    ),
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

import {
  type BriefFailure,
  type Counts,
  isFailure,
  type Joined,
  OUTCOMES,
  type Outcome,
  stableText,
  type TestRow,
} from '../outcomes/index.ts';
import { isCore } from '../receipt/index.ts';
import type { Comparison, Result } from '../result/index.ts';
import { grouped, listed, plural } from '../text/words.ts';
import { failureLines, headline } from './failure.ts';
import { groupBy, groupHosts, type HostGroup } from './groups.ts';
import { clipped, commandLine, indented, labelled, pad, paint, type Style } from './layout.ts';

const CELL = 11;
const GROUPS_SHOWN = 10;
const TESTS_SHOWN = 3;

/** One test across the columns of the matrix: the local side, then each group of hosts. */
interface Line {
  id: string;
  cells: Cell[];
}

interface Cell {
  outcome?: Outcome;
  failure?: BriefFailure;
  repeats?: Counts;
}

export function outcomeSection(result: Result, style: Style): string[] {
  const { comparisons } = result;
  const title = paint(style, 'bold', 'Outcomes');
  if (!comparisons.some(({ outcomes, verdict }) => outcomes || verdict === 'refused') && comparisons.length < 2)
    return [];
  const brief = (rows: TestRow[] = []) => rows.map(({ id, remote }) => [id, remote]);
  const groups = groupHosts(comparisons, ({ verdict, error, outcomes }) => [
    verdict,
    error?.code,
    brief(outcomes?.diverging),
    brief(outcomes?.failing),
    outcomes?.notRun,
  ]);
  const answered = groups.filter(({ comparison }) => comparison.outcomes);
  const several = comparisons.length > 1;
  const names = [
    result.sides[0]?.name ?? 'local',
    ...answered.map((group, index) => (several ? letter(index) : group.label)),
  ];
  const summary = several
    ? [
        ...labelled(style, title, `${comparisons.length} hosts in ${plural(groups.length, 'group')}`),
        ...groups.flatMap((group) => {
          const mark = answered.includes(group) ? letter(answered.indexOf(group)) : '-';
          return labelled(style, `  ${mark}`, `${group.label}: ${outcomeSentence(group.comparison, result, style)}`);
        }),
      ]
    : comparisons.flatMap((comparison) => labelled(style, title, outcomeSentence(comparison, result, style)));
  const [diverging, failing] = linesOf(answered);
  const idWidth = Math.max(...[diverging, failing].map((lines) => idWidthOf(lines, names, style)));
  return [
    ...summary,
    ...matrix(diverging, names, idWidth, style),
    ...(diverging.length > 0 && failing.length > 0
      ? [`  ${paint(style, 'bold', `${plural(failing.length, 'test')} failing on every side:`)}`]
      : []),
    ...matrix(failing, names, idWidth, style),
    ...(result.next && diverging.length > 0 ? [commandLine(style, 'next', result.next)] : []),
  ];
}

export function countsText(counts: Counts): string {
  return OUTCOMES.flatMap((outcome) => (counts[outcome] ? `${grouped(counts[outcome])} ${outcome}` : [])).join(', ');
}

export function outcomeSentence(
  { host, verdict, outcomes, fields, error }: Comparison,
  result: Result,
  style: Style,
): string {
  if (!outcomes)
    return verdict === 'refused'
      ? paint(style, 'yellow', 'withheld: the runs are not comparable')
      : `no answer (${error?.code})`;
  const { total, diverging, failing, notRun } = outcomes;
  const unfinished = notRun > 0 ? `; ${notRun} did not run on both sides` : '';
  if (diverging.length > 0) {
    const drift =
      result.command !== 'why' &&
      fields.some(({ id, status }) => isCore(id) && (status === 'differs' || status === 'unfrozen'));
    const count = paint(
      style,
      'red',
      `${diverging.length} of ${plural(total, 'test')} ${diverging.length === 1 ? 'differs' : 'differ'}`,
    );
    return `${count}${unfinished}${drift ? ' (the processes differ too: align them first)' : ''}`;
  }
  if (verdict === 'incomplete')
    return `${paint(style, 'yellow', 'No full answer')}: no test is known to differ${unfinished}`;
  const unlike = failing.filter((row) => row.localFailure?.type !== row.remoteFailure?.type).length;
  const counts = countsText(result.sides.find(({ name }) => name === host)?.counts ?? {});
  return `${paint(style, failing.length > 0 ? 'red' : 'green', 'The same on both sides')}: ${counts}${unlike > 0 ? `; ${plural(unlike, 'test')} with different exceptions` : ''}`;
}

function linesOf(groups: HostGroup[]): [diverging: Line[], failing: Line[]] {
  const lines = new Map<string, Line>();
  const diverges = new Set<string>();
  for (const [index, { comparison }] of groups.entries()) {
    const { diverging, failing } = comparison.outcomes as Joined;
    for (const row of diverging) diverges.add(row.id);
    for (const row of [...diverging, ...failing]) {
      const local = { outcome: row.local, failure: row.localFailure, repeats: row.localRepeats };
      // A host with no row for a test agrees with the local side, unless it did not get that far.
      const line: Line = lines.get(row.id) ?? {
        id: row.id,
        cells: [local, ...groups.map((group) => (group.comparison.outcomes?.notRun ? {} : { outcome: row.local }))],
      };
      line.cells[index + 1] = { outcome: row.remote, failure: row.remoteFailure, repeats: row.remoteRepeats };
      lines.set(row.id, line);
    }
  }
  const all = [...lines.values()];
  return [all.filter(({ id }) => diverges.has(id)), all.filter(({ id }) => !diverges.has(id))];
}

/** Tests with the same outcomes and the same failure are shown together, and the failure once. */
function layOut(lines: Line[], style: Style) {
  const sameness = ({ outcome, failure, repeats }: Cell) => [outcome, repeats, failure && gist(failure)];
  const groups = groupBy(lines, ({ cells }) => JSON.stringify(cells.map(sameness)));
  const shown = style.verbose ? groups : groups.slice(0, GROUPS_SHOWN);
  const testsOf = (group: Line[]) => (style.verbose ? group : group.slice(0, TESTS_SHOWN));
  return { groups, shown, testsOf };
}

function idWidthOf(lines: Line[], names: string[], style: Style): number {
  const { shown, testsOf } = layOut(lines, style);
  const longest = shown.flatMap(testsOf).reduce((most, { id }) => Math.max(most, id.length + 4), 0);
  return Math.max(4, Math.min(longest, style.width - CELL * names.length));
}

function matrix(lines: Line[], names: string[], idWidth: number, style: Style): string[] {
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

function letter(index: number): string {
  return String.fromCharCode(65 + (index % 26)) + (index >= 26 ? Math.floor(index / 26) : '');
}

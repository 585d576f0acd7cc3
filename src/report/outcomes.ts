import type { Joined, TestRow } from '../outcomes/index.ts';
import { isCore } from '../receipt/index.ts';
import type { Comparison, Result } from '../result/index.ts';
import { plural } from '../text/words.ts';
import { groupHosts, type HostGroup } from './groups.ts';
import { commandLine, labelled, paint, type Style } from './layout.ts';

import { countsText, idWidthOf, type Line, matrix } from './matrix.ts';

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

function letter(index: number): string {
  return String.fromCharCode(65 + (index % 26)) + (index >= 26 ? Math.floor(index / 26) : '');
}

import type { Joined, TestRow } from '../outcomes/index.ts';
import type { Comparison } from '../result/index.ts';
import { plural } from '../text/words.ts';
import { groupHosts, type HostGroup } from './groups.ts';
import { indented, labelled, paint, pastable, type Style, titled } from './layout.ts';
import { countsText, differText, idWidthOf, type MatrixRow, matrix } from './matrix.ts';
import type { View } from './view.ts';

export function outcomeSection(view: View, style: Style): string[] {
  const { comparisons } = view;
  const several = comparisons.length > 1;
  if (view.checks || !(several || comparisons.some(({ outcomes, verdict }) => outcomes || verdict === 'refused')))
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
  const markOf = (group: HostGroup) => (answered.includes(group) ? letter(answered.indexOf(group)) : '-');
  const sentence = ({ comparison }: HostGroup) => outcomeSentence(comparison, view, style);
  const names = [
    view.sides[0]?.name ?? 'local',
    ...answered.map((group) => (groups.length > 1 ? markOf(group) : group.label)),
  ];
  const summary =
    groups.length > 1
      ? [
          ...titled(style, 'Outcomes', `${comparisons.length} hosts in ${plural(groups.length, 'group')}`),
          ...groups.flatMap((group) => labelled(style, `  ${markOf(group)}`, `${group.label}: ${sentence(group)}`)),
        ]
      : titled(
          style,
          'Outcomes',
          groups.map((group) => (several ? `${group.label}: ` : '') + sentence(group)),
        );
  const [diverging, failing] = rowsOf(answered);
  const counted = diverging.length > 0 && !style.verbose ? failing.splice(0) : [];
  const idWidth = Math.max(...[diverging, failing].map((rows) => idWidthOf(rows, names, style)));
  const alike = (count: number) => `${count} more ${count === 1 ? 'fails' : 'fail'} on every side`;
  return [
    ...summary,
    ...matrix(diverging, names, idWidth, style),
    ...(counted.length > 0 ? [`  ${alike(counted.length)} ${paint(style, 'dim', '(--verbose shows all)')}`] : []),
    ...(diverging.length > 0 && failing.length > 0 ? [`  ${paint(style, 'bold', `${alike(failing.length)}:`)}`] : []),
    ...matrix(failing, names, idWidth, style),
    ...(view.couldMiss ? indented(style, 2, missText(view.couldMiss)) : []),
    ...(view.next && !view.experiments && !view.check ? [pastable(style, 'next', view.next)] : []),
  ];
}

export function outcomeSentence(comparison: Comparison, view: View, style: Style): string {
  const sentence = verdictSentence(comparison, view, style);
  if (!view.again || !comparison.outcomes) return sentence;
  return `${sentence}. --again ran no others`;
}

function verdictSentence(comparison: Comparison, view: View, style: Style): string {
  const { host, verdict, outcomes, error } = comparison;
  if (!outcomes && verdict === 'refused') return paint(style, 'yellow', 'withheld: the runs are not comparable');
  if (!outcomes) return `no answer (${error?.code})`;
  const { diverging, failing, notRun } = outcomes;
  const unfinished = notRun > 0 ? `; ${plural(notRun, 'test')} not compared` : '';
  if (diverging.length > 0) return paint(style, 'red', differText(outcomes)) + unfinished;
  if (verdict === 'incomplete')
    return `${paint(style, 'yellow', 'No full answer')}: no test is known to differ${unfinished}`;
  const unlike = failing.filter((row) => row.localFailure?.type !== row.remoteFailure?.type).length;
  const counts = countsText(view.sides.find(({ name }) => name === host)?.counts ?? {});
  // A log may be of more tests than ran here, or of fewer.
  if (view.log)
    return `${paint(style, view.verdict === 'pass' ? 'green' : 'red', 'No test is known to fail on one side only')}: ${countsText(view.sides[0]?.counts ?? {})} here, and ${counts} in ${host}`;
  return `${paint(style, failing.length > 0 ? 'red' : 'green', 'The same on both sides')}: ${counts}${unlike > 0 ? `; ${plural(unlike, 'test')} with different exceptions` : ''}`;
}

function missText({ runs, rate }: NonNullable<View['couldMiss']>): string {
  if (runs === 1) return 'One run on each side can miss a test that fails only sometimes.';
  return `${runs} runs on each side could miss a test that fails in fewer than ${Number((100 * rate).toPrecision(2))}% of runs.`;
}

function rowsOf(groups: HostGroup[]): [diverging: MatrixRow[], failing: MatrixRow[]] {
  const byId = new Map<string, MatrixRow>();
  const diverges = new Set<string>();
  for (const [index, { comparison }] of groups.entries()) {
    const { diverging, failing } = comparison.outcomes as Joined;
    for (const row of diverging) diverges.add(row.id);
    for (const row of [...diverging, ...failing]) {
      const local = { outcome: row.local, failure: row.localFailure, repeats: row.localRepeats };
      // A host with no row for a test agrees with the local side, unless it did not get that far.
      const across: MatrixRow = byId.get(row.id) ?? {
        id: row.id,
        cells: [local, ...groups.map((group) => (group.comparison.outcomes?.notRun ? {} : { outcome: row.local }))],
      };
      across.cells[index + 1] = { outcome: row.remote, failure: row.remoteFailure, repeats: row.remoteRepeats };
      byId.set(row.id, across);
    }
  }
  const all = [...byId.values()];
  return [all.filter(({ id }) => diverges.has(id)), all.filter(({ id }) => !diverges.has(id))];
}

function letter(index: number): string {
  return String.fromCharCode(65 + (index % 26)) + (index >= 26 ? Math.floor(index / 26) : '');
}

import type { Finding, Result } from '../result/index.ts';
import { listed, plural } from '../text/words.ts';
import { headline } from './failure.ts';
import { groupBy } from './groups.ts';
import { clipped, commandLine, type Ink, indented, labelled, pad, paint, type Style } from './layout.ts';
import { countsText } from './matrix.ts';

const TESTS_SHOWN = 3;
const INKS: Record<Finding['kind'], Ink> = {
  confirmed: 'red',
  narrowed: 'yellow',
  flaky: 'yellow',
  unexplained: 'yellow',
};

/** What `why` or `shake` found: one entry for each cause, with its tests. */
export function findingSection(result: Result, style: Style): string[] {
  const { experiments, findings } = result;
  if (!experiments) return [];
  const groups = findingGroups(findings);
  const several = result.comparisons.length > 1;
  const shaken = result.command === 'shake';
  return [
    ...labelled(style, paint(style, 'bold', shaken ? 'Findings' : 'Causes'), findingSummary(result)),
    ...groups.flatMap((group) => groupLines(group, several, style)),
    ...(shaken ? shakeLines(result, style) : ruledOutLines(findings, style)),
    ...(experiments.stopped ? indented(style, 2, paint(style, 'yellow', `Stopped early: ${experiments.stopped}`)) : []),
  ];
}

/** The largest first. */
function findingGroups(findings: Finding[]): [Finding, ...Finding[]][] {
  const keyOf = ({ host, side, kind, causes, detail, reproduce, counts }: Finding) =>
    JSON.stringify([host, side, kind, causes, detail, reproduce, counts]);
  return groupBy(findings, keyOf).sort((a, b) => b.length - a.length);
}

function findingSummary({ command, findings, experiments, comparisons }: Result): string {
  const tests = new Set(findings.map(({ test }) => test)).size;
  const known = findings.filter(({ kind }) => kind === 'confirmed' || kind === 'narrowed');
  const causes = plural(new Set(known.map(({ causes, polluters }) => [causes, polluters].join())).size, 'cause');
  const runs = plural(experiments?.runs ?? 0, 'run');
  if (command === 'shake') {
    const [all, varied] = [plural(experiments?.tests ?? 0, 'test'), plural(experiments?.suiteRuns ?? 0, 'varied run')];
    return tests > 0
      ? `${tests} of ${all} broke in ${varied}. ${causes}, ${runs} in all.`
      : `None among ${all} in ${varied} (${runs} in all).`;
  }
  const total = Math.max(...comparisons.map(({ outcomes }) => outcomes?.total ?? 0));
  const count = (wanted: Finding['kind']) => findings.filter(({ kind }) => kind === wanted).length;
  const flaky = count('flaky') > 0 ? `${count('flaky')} flaky, ` : '';
  return `${tests} of ${plural(total, 'test')} ${tests === 1 ? 'differs' : 'differ'}. ${causes}, ${flaky}${count('unexplained')} unexplained, ${runs}.`;
}

function groupLines(group: [Finding, ...Finding[]], nameHost: boolean, style: Style): string[] {
  const [{ host, side, kind, causes, detail, reproduce, counts, outcome, failure }] = group;
  const shown = style.verbose ? group : group.slice(0, TESTS_SHOWN);
  const cause = causes.join(kind === 'confirmed' ? ' + ' : ' or ');
  const title = [cause && paint(style, 'bold', cause), paint(style, INKS[kind], kind), nameHost && `against ${host}`]
    .filter(Boolean)
    .join('  ');
  // The detail speaks of failing, which is not what every outcome does.
  const told =
    outcome === 'failed' || outcome === 'error'
      ? detail
      : detail
          .replace(/\bfails\b/g, `is ${outcome}`)
          .replace('is timeout', 'hangs')
          .replace('is crashed', 'crashes');
  const lines = [
    told,
    ...Object.entries(counts ?? {}).map(([name, each]) => `${name}: ${countsText(each)}`),
    ...(failure && !counts
      ? [paint(style, 'dim', `${side}: ${clipped(headline(failure), style.verbose ? 2000 : 120)}`)]
      : []),
  ];
  return [
    '',
    ...labelled(style, pad(`  ${plural(group.length, 'test')}`, 0), title),
    ...lines.flatMap((line) => indented(style, 4, line)),
    ...shown.map(({ test }) => `    ${test}`),
    ...(group.length > shown.length ? [paint(style, 'dim', `    and ${group.length - shown.length} more`)] : []),
    ...(reproduce ? [commandLine(style, 'reproduce', reproduce, 4)] : []),
  ];
}

/** Only what was cleared for every explained test. */
function ruledOutLines(findings: Finding[], style: Style): string[] {
  const [first, ...rest] = findings.filter(({ kind, unfinished }) => kind !== 'flaky' && !unfinished);
  const cleared = (first?.ruledOut ?? []).filter((field) => rest.every(({ ruledOut }) => ruledOut.includes(field)));
  return cleared.length > 0 ? ['', ...indented(style, 2, `Ruled out by rerun: ${fieldList(cleared, style)}`)] : [];
}

function shakeLines({ experiments, alreadyFailing, flaky, notCovered }: Result, style: Style): string[] {
  const { covered = {}, broke = [], unsettled = [], seed } = experiments ?? {};
  const most = style.verbose ? Number.POSITIVE_INFINITY : 5;
  const entry = (label: string, items: string[]) =>
    items.flatMap((item, index) => labelled(style, index === 0 ? paint(style, 'bold', label) : '', item));
  const tests = (ids: string[]) => (ids.length > most ? [...ids.slice(0, most), `and ${ids.length - most} more`] : ids);
  const values = Object.entries(covered).filter(
    ([field, labels]) => !(field.startsWith('env:') && labels.every((label) => label.endsWith(' unset'))),
  );
  const unset = Object.keys(covered).length - values.length;
  const tried = style.verbose
    ? Object.entries(covered).map(([field, labels]) => `${field}: ${labels.join(', ')}`)
    : [
        [
          ...values.map(([field, labels]) => `${field}×${labels.length}`),
          ...(unset > 0 ? [`${plural(unset, 'variable')} unset`] : []),
        ].join(', ') || 'nothing',
      ];
  return [
    '',
    ...entry(
      'Stops pytest',
      broke.map(({ causes, detail }) => `${causes.join(' + ')}, ${detail}`),
    ),
    ...entry('Failing as is', tests(alreadyFailing)),
    ...entry('Flaky', tests(flaky)),
    ...entry('Unsettled', tests(unsettled)),
    ...entry('Values tried', [...tried, `--seed ${seed} replays this plan`]),
    ...entry('Not covered', tests(notCovered)),
  ];
}

function fieldList(fields: string[], style: Style): string {
  const variables = style.verbose ? [] : fields.filter((field) => field.startsWith('env:'));
  const folded = variables.length > 2 ? [plural(variables.length, 'variable')] : variables;
  return listed([...fields.filter((field) => !variables.includes(field)), ...folded], Number.POSITIVE_INFINITY);
}

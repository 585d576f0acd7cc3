import { type Comparison, type Problem, type SideResult, unfairFields, unreadFields } from '../result/index.ts';
import { listed, plural } from '../text/words.ts';
import { groupHosts } from './groups.ts';
import { columnHeads, columns, labelled, paint, pastable, type Style, titled } from './layout.ts';
import { receiptSection } from './receipts.ts';
import type { View } from './view.ts';

const WIDTHS = [14, 14, 14, 14];
const OBSTACLES: Record<string, string> = {
  'pytest-missing': 'pytest is missing',
  'python-missing': 'Python is missing',
  'python-too-old': 'Python is too old',
  'mirror-python-missing': 'it lacks your version of Python',
  'import-failed': 'it cannot import the tests',
  'no-tests': 'it collects no tests',
  'setup-failed': 'its setup line failed',
};

/** How far each side got. Where the table has no column for what stopped it, its row has the error's code. */
export function checkSection({ isReadiness, sides }: View, style: Style): string[] {
  if (!isReadiness) return [];
  const rows = sides.flatMap((side) => {
    const [label, own] = [`  ${side.name}`, cells(side, style)];
    return own ? columns(label, WIDTHS, [own]) : labelled(style, label, paint(style, 'red', side.error?.code ?? '-'));
  });
  return [...columnHeads(style, 'Checks', WIDTHS, ['connection', 'Python', 'pytest', 'tests']), ...rows];
}

function cells({ receipt, error }: SideResult, style: Style): string[] | undefined {
  const bad = (text: string) => paint(style, 'red', text);
  if (receipt) {
    const tests = error ? bad('not collected') : `${receipt.order?.count ?? '-'}`;
    return ['ok', receipt.python_build?.version ?? 'ok', receipt.packages?.versions.pytest ?? 'ok', tests];
  }
  if (error?.code === 'python-missing') return ['ok', bad('missing'), '-', '-'];
  if (error?.code === 'python-too-old') return ['ok', bad('too old'), '-', '-'];
  return error?.code === 'pytest-missing' ? ['ok', 'ok', bad('missing'), '-'] : undefined;
}

/** Of the receipts, only the rows that a verdict rests on. */
export function groundsSection(view: View, style: Style): string[] {
  const comparisons = view.comparisons.map((each) => {
    const unfair = each.verdict === 'incomplete' ? [] : unfairFields(each);
    return { ...each, fields: each.fields.filter(({ id }) => unfair.includes(id)) };
  });
  return receiptSection({ ...view, comparisons }, style);
}

/** Whether each host is a fair twin, and the next step. */
export function readinessSection({ isReadiness, sides, comparisons, next }: View, style: Style): string[] {
  if (!isReadiness) return [];
  const sentence = (comparison: Comparison) => {
    const { verdict, error } = comparison;
    const [local] = sides;
    const own = sides.find(({ name }) => name === comparison.host);
    if (verdict === 'incomplete' && local?.error && (own?.error ?? local.error).code === local.error.code)
      return `${paint(style, 'red', 'not checked')}, since ${local.name} is not ready: ${obstacleOf(local.error)}`;
    if (verdict === 'incomplete' || (verdict !== 'pass' && comparison.fields.length === 0))
      return `${paint(style, 'red', 'not ready')}: ${obstacleOf(own?.error ?? error)}`;
    const [here, there] = [local, own].map((side) => side?.receipt?.order?.count);
    const unfair = unfairFields(comparison);
    const reasons = [
      ...(unfair.length > 0 ? [`differs in ${listed(unfair, 4)}`] : []),
      ...(here !== undefined && there !== undefined && here !== there
        ? [`collects ${plural(there, 'test')}, not ${here}`]
        : []),
      ...(verdict === 'pass' ? [] : [verdict === 'refused' ? 'compare would refuse' : `${error?.code}`]),
    ];
    const unread = unreadFields(comparison);
    if (reasons.length === 0 && unread.length > 0)
      return `${paint(style, 'yellow', 'not known to be a fair twin')}: ${listed(unread, 2)} could not be read`;
    if (reasons.length === 0) return paint(style, 'green', 'a fair twin');
    return `${paint(style, verdict === 'pass' ? 'yellow' : 'red', 'not a fair twin')}: ${reasons.join('; ')}`;
  };
  const lines = groupHosts(worstFirst(comparisons), sentence).map(
    ({ label, comparison }) => `${label} ${label === comparison.host ? 'is' : 'are each'} ${sentence(comparison)}`,
  );
  return [...titled(style, 'Verdict', lines), ...(next ? [pastable(style, 'next', next)] : [])];
}

export function worstFirst(comparisons: Comparison[]): Comparison[] {
  const rank = (each: Comparison) => (each.verdict !== 'pass' ? 0 : unfairFields(each).length > 0 ? 1 : 2);
  return comparisons.toSorted((a, b) => rank(a) - rank(b));
}

function obstacleOf(problem: Problem | null): string {
  return OBSTACLES[problem?.code ?? ''] ?? `${problem?.code}`;
}

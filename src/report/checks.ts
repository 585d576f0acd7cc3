import type { Comparison, SideResult } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { groupHosts } from './groups.ts';
import { columnHeads, columns, paint, type Style, titled } from './layout.ts';
import type { SideCheck, View } from './view.ts';

const WIDTHS = [14, 14, 14, 14];

export function checkSection({ checks, sides }: View, style: Style): string[] {
  if (!checks) return [];
  const rows = sides.flatMap((side, at) =>
    checks[at] ? columns(`  ${side.name}`, WIDTHS, [cells(checks[at], side, style)]) : [],
  );
  return [...columnHeads(style, 'Checks', WIDTHS, ['connection', 'Python', 'pytest', 'receipt']), ...rows];
}

function cells({ reached, python }: SideCheck, { receipt, error }: SideResult, style: Style): string[] {
  const bad = (text: string) => paint(style, 'red', text);
  if (receipt) return ['ok', receipt.python_build?.version ?? 'ok', receipt.packages?.versions.pytest ?? 'ok', 'ok'];
  if (!reached) return [bad('failed'), '-', '-', '-'];
  if (python === null || error?.code === 'python-missing') return ['ok', bad('missing'), '-', '-'];
  if (!python) return ['ok', '-', '-', bad('none')];
  const version = python.version.join('.');
  if (error?.code === 'python-too-old') return ['ok', bad(version), '-', '-'];
  if (error?.code === 'pytest-missing') return ['ok', version, bad('missing'), '-'];
  return ['ok', version, python.hasPytest ? 'ok' : '-', bad('none')];
}

export function readinessSection({ checks, comparisons }: View, style: Style): string[] {
  const sentence = ({ verdict, error, decisions }: Comparison) => {
    if (verdict === 'refused') return paint(style, 'red', `compare would refuse (${error?.code})`);
    if (verdict !== 'pass') return paint(style, 'red', `not ready (${error?.code})`);
    const drift = decisions.map(({ field }) => field);
    return paint(style, 'green', 'ready') + (drift.length > 0 ? `; differs in ${listed(drift, 4)}` : '');
  };
  const lines = groupHosts(comparisons, sentence).map(({ label, comparison }) => `${label}: ${sentence(comparison)}`);
  return checks ? titled(style, 'Verdict', lines) : [];
}

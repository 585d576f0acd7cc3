import type { Result, SideResult } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { decisionSection } from './decisions.ts';
import { groupBy } from './groups.ts';
import { columns, LABEL_WIDTH, labelled, page, paint, type Style, withLabel } from './layout.ts';
import { noteSection } from './notes.ts';
import { receiptSections } from './receipts.ts';

/** How far opening a side got. */
export interface Check {
  name: string;
  reached: boolean;
  /** Null when none was found, undefined when it was not looked for. */
  python?: { version: number[]; hasPytest: boolean } | null;
}

const WIDTHS = [LABEL_WIDTH, 14, 14, 14, 14];

/** The screen of `doctor`. `checks` are in the order of the result's sides. */
export function doctorText(result: Result, checks: (Check | undefined)[], style: Style): string {
  return page([
    checkSection(result, checks, style),
    ...receiptSections(result, style),
    decisionSection(result, style),
    verdictSection(result, style),
    noteSection(result, style),
  ]);
}

/** A stored result does not say how far a side without a receipt got, so such a side has no row. */
export function storedDoctorText(result: Result, style: Style): string {
  const checks = result.sides.map(({ name, receipt }) => (receipt ? { name, reached: true } : undefined));
  return doctorText(result, checks, style);
}

function checkSection(result: Result, checks: (Check | undefined)[], style: Style): string[] {
  const heading = ['', 'connection', 'Python', 'pytest', 'receipt'].map((text) => paint(style, 'bold', text));
  return [
    ...withLabel(paint(style, 'bold', 'Checks'), columns(WIDTHS, [heading])),
    ...checks.flatMap((check, index) =>
      check ? withLabel(`  ${check.name}`, columns(WIDTHS, [['', ...cells(check, result.sides[index], style)]])) : [],
    ),
  ];
}

function cells({ reached, python }: Check, side: SideResult | undefined, style: Style): string[] {
  const bad = (text: string) => paint(style, 'red', text);
  const receipt = side?.receipt;
  if (receipt) return ['ok', receipt.python_build?.version ?? 'ok', receipt.packages?.versions.pytest ?? 'ok', 'ok'];
  if (!reached) return [bad('failed'), '-', '-', '-'];
  if (python === null || side?.error?.code === 'python-missing') return ['ok', bad('missing'), '-', '-'];
  if (!python) return ['ok', '-', '-', bad('none')];
  const version = python.version.join('.');
  if (side?.error?.code === 'python-too-old') return ['ok', bad(version), '-', '-'];
  if (side?.error?.code === 'pytest-missing') return ['ok', version, bad('missing'), '-'];
  return ['ok', version, python.hasPytest ? 'ok' : '-', bad('none')];
}

export function verdictSection({ comparisons }: Result, style: Style): string[] {
  const sentences = comparisons.map(({ host, verdict, error, decisions }) => {
    if (verdict === 'refused') return { host, text: paint(style, 'red', `compare would refuse (${error?.code})`) };
    if (verdict !== 'pass') return { host, text: paint(style, 'red', `not ready (${error?.code})`) };
    const drift = listed(
      decisions.map(({ field }) => field),
      4,
    );
    return { host, text: `${paint(style, 'green', 'ready')}${drift && `; not aligned in ${drift}`}` };
  });
  return groupBy(sentences, ({ text }) => text).flatMap((group, index) => {
    const hosts = group.map(({ host }) => host);
    return labelled(
      style,
      index === 0 ? paint(style, 'bold', 'Verdict') : '',
      `${listed(hosts, 12)}: ${group[0].text}`,
    );
  });
}

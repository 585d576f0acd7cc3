import { diffLines } from 'diff';
import type { BriefFailure } from '../outcomes/index.ts';
import { clipped, indented, paint, type Style } from './layout.ts';

const MOST_LINES = 8;

/** The exception and the first line of its message. */
export function headline({ type, message }: BriefFailure): string {
  const first = message.trim().split('\n', 1)[0] ?? '';
  return !first ? type : first.startsWith(type) ? first : `${type}: ${first}`;
}

/** A failure in a few lines: what was raised and where, then a diff of what the assertion compared. */
export function failureLines(failure: BriefFailure, style: Style, side?: string): string[] {
  const title = `${side ? `${side}: ` : ''}${clipped(headline(failure), style.verbose ? 2000 : 200)}`;
  const place = failure.place ? paint(style, 'dim', ` (${failure.place})`) : '';
  const body = failure.compared
    ? comparisonDiff(failure.compared)
    : failure.message
        .trim()
        .split('\n')
        .slice(1)
        .filter((line) => line.trim());
  const shown = style.verbose ? body : body.slice(0, MOST_LINES);
  const ink = (line: string) => (line.startsWith('- ') ? 'red' : line.startsWith('+ ') ? 'green' : undefined);
  return [
    ...indented(style, 4, title + place),
    ...shown.map((line) => `    ${paint(style, ink(line), style.verbose ? line : clipped(line, style.width - 4))}`),
    ...(body.length > shown.length ? [paint(style, 'dim', `    and ${body.length - shown.length} more lines`)] : []),
  ];
}

/** As in pytest, `-` is the right side of the `==` and `+` the left. Long stretches of equal text are left out. */
export function comparisonDiff([left, right]: [string, string]): string[] {
  if (!left.includes('\n') && !right.includes('\n')) {
    let same = 0;
    while (same < left.length && left[same] === right[same]) same += 1;
    const from = (text: string) => (same > 40 ? `…${text.slice(same - 20)}` : text);
    return [`- ${from(right)}`, `+ ${from(left)}`];
  }
  const parts = diffLines(`${right}\n`, `${left}\n`, { maxEditLength: 500 }) ?? [];
  return parts.flatMap(({ added, removed, value }, index) => {
    const lines = value
      .slice(0, -1)
      .split('\n')
      .map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`);
    if (added || removed) return lines;
    return [...new Set([index > 0 ? 0 : -1, index < parts.length - 1 ? lines.length - 1 : -1])].flatMap(
      (at) => lines[at] ?? [],
    );
  });
}

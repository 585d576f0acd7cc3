import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';

/** The rows that a terminal 80 columns wide is left with: wiped text is gone, and long lines wrap. */
export function screenRows(output: string): string[] {
  const lines: string[] = [];
  for (const line of output.trimEnd().split(/\r?\n/)) {
    lines.length -= line.split('\x1b[A').length - 1;
    lines.push(line);
  }
  return lines.flatMap((line) => {
    const left = stripVTControlCharacters(line.split('\r\x1b[K').at(-1) ?? '');
    if (stringWidth(left) <= 80) return [left];
    const rows = [''];
    for (const character of left) {
      if (stringWidth(rows.at(-1) + character) > 80) rows.push('');
      rows[rows.length - 1] += character;
    }
    return rows;
  });
}

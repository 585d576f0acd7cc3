import type { Style } from './layout.ts';

/** Nothing is squeezed to fit the screen. Only findings.ts still asks. */
export function roomOf(_style: Style): { rows: number; finding: number } {
  return { rows: Number.POSITIVE_INFINITY, finding: Number.POSITIVE_INFINITY };
}

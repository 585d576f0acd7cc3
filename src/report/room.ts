import { page, rowsOf, type Style } from './layout.ts';
import type { View } from './view.ts';

/** How much the parts of a screen that can give way may take. */
export interface Room {
  /** Lines under a failure's first, such as those of a diff. */
  details: number;
  /** Rows for one sentence. */
  rows: number;
  /** Sentences under a heading that changes no verdict. */
  asides: number;
  /** Blank lines between sections. */
  gaps: boolean;
}

const ALL_PASS_ROWS = 20;
const ONE_TEST_ROWS = 36;
const ANY = Number.POSITIVE_INFINITY;

const AMPLE: Room = { details: 8, rows: ANY, asides: ANY, gaps: true };
const TIGHTER: Room[] = [
  { details: 5, rows: 6, asides: 2, gaps: true },
  { details: 3, rows: 4, asides: 1, gaps: true },
  { details: 3, rows: 4, asides: 1, gaps: false },
  { details: 2, rows: 2, asides: 0, gaps: false },
  { details: 0, rows: 1, asides: 0, gaps: false },
];

export function roomOf({ room, verbose }: Style): Room {
  return verbose ? { ...AMPLE, details: ANY } : (room ?? AMPLE);
}

/** The screen with the most detail that keeps to the view's limit, wrapped lines counted. */
export function fitted(view: View, style: Style, sections: (style: Style) => string[][]): string {
  const limit = style.verbose ? ANY : limitOf(view) - (style.taken ?? 0);
  let text = page(sections(style));
  for (const room of limit === ANY ? [] : TIGHTER) {
    if (rowsOf(text.trimEnd(), style) <= limit) break;
    const tight = page(sections({ ...style, room }));
    text = room.gaps ? tight : tight.replace(/\n{2,}/g, '\n');
  }
  return text;
}

/** Several hosts, several tests, or a command that asks more than a comparison, take the room that they need. */
function limitOf({ comparisons: [only, ...more], verdict, proof, concerns }: View): number {
  if (!only?.outcomes || more.length > 0 || proof || concerns) return ANY;
  const { diverging, failing } = only.outcomes;
  if (verdict === 'pass') return ALL_PASS_ROWS;
  return (diverging.length || failing.length) === 1 ? ONE_TEST_ROWS : ANY;
}

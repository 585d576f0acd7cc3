import { page, rowsOf, type Style } from './layout.ts';
import type { View } from './view.ts';

/** How much the parts of a screen that can give way may take. */
export interface Room {
  /** Lines under a failure's first, such as those of a diff. */
  details: number;
  /** Rows for one sentence. */
  rows: number;
  /** Sentences under a heading that changes no verdict. With none, the first is cut to one row. */
  asides: number;
  /** Blank lines between sections. */
  gaps: boolean;
  /** Groups of tests that failed alike. */
  groups: number;
  /** How many of those groups have their failure shown. */
  explained: number;
  /** Rows for all the sentences of one finding. */
  finding: number;
  /** What says less than a finding: counts of repeats, a failure's second row, changes after start-up, the logs. */
  extras: boolean;
}

const ALL_PASS_ROWS = 20;
const FAILING_ROWS = 36;
const ANY = Number.POSITIVE_INFINITY;

const AMPLE: Room = {
  details: 8,
  rows: ANY,
  asides: ANY,
  gaps: true,
  groups: 10,
  explained: ANY,
  finding: ANY,
  extras: true,
};
const TIGHTEST = { details: 0, rows: 1, asides: 0, gaps: false };
const TIGHTER: Partial<Room>[] = [
  { details: 5, rows: 6, asides: 2 },
  { details: 3, rows: 4, asides: 1 },
  { details: 3, rows: 4, asides: 0 },
  { details: 3, rows: 4, asides: 1, gaps: false },
  { details: 3, rows: 4, asides: 0, gaps: false },
  { details: 2, rows: 2, asides: 0, gaps: false },
  TIGHTEST,
];
/** The finding is the answer, so it gives way last. */
const TIGHTER_FOR_FINDING: Partial<Room>[] = [
  ...TIGHTER,
  ...[12, 8, 6, 4, 2, 1].map((finding) => ({ ...TIGHTEST, extras: false, finding })),
];
/** Several tests give up their failures first, and then their rows. What experiments found is never cut. */
const TIGHTER_FOR_SEVERAL: Partial<Room>[] = [
  { details: 5, asides: 2 },
  { details: 3, asides: 1, explained: 5 },
  { details: 3, asides: 0, explained: 3 },
  { details: 3, asides: 0, explained: 1 },
  { details: 3, asides: 0, explained: 1, groups: 5 },
  { details: 2, asides: 0, explained: 1, groups: 3 },
  { details: 2, asides: 0, explained: 1, groups: 2, gaps: false },
];

export function roomOf({ room, verbose }: Style): Room {
  return verbose ? { ...AMPLE, details: ANY } : (room ?? AMPLE);
}

/** The screen with the most detail that keeps to the view's limit, wrapped lines counted. */
export function fitted(view: View, style: Style, sections: (style: Style) => string[][]): string {
  const [most, rooms] = limitOf(view);
  const limit = most - (style.taken ?? 0);
  let text = page(sections(style));
  for (const room of style.verbose ? [] : rooms.map((each) => ({ ...AMPLE, ...each }))) {
    if (rowsOf(text.trimEnd(), style) <= limit) break;
    const tight = page(sections({ ...style, room }));
    text = room.gaps ? tight : tight.replace(/\n{2,}/g, '\n');
  }
  return text;
}

/** The rows that a screen may take, and the ways to get there. A command that asks more than a comparison has none. */
function limitOf({ comparisons, verdict, proof, concerns, next, experiments }: View): [number, Partial<Room>[]] {
  const outcomes = comparisons.flatMap(({ outcomes }) => outcomes ?? []);
  if (outcomes.length === 0 || proof || concerns) return [ANY, []];
  if (verdict === 'pass') return [ALL_PASS_ROWS, TIGHTER];
  const count = (kind: 'diverging' | 'failing') =>
    new Set(outcomes.flatMap((each) => each[kind].map(({ id }) => id))).size;
  if ((count('diverging') || count('failing')) === 1)
    return [FAILING_ROWS, experiments ? TIGHTER_FOR_FINDING : TIGHTER];
  // Only blank lines tell one cause from the next.
  if (experiments) return [FAILING_ROWS, TIGHTER_FOR_SEVERAL.filter(({ gaps = true }) => gaps)];
  // Otherwise the differences are the only lead, and keep their rows.
  return next || verdict === 'fail' ? [FAILING_ROWS, TIGHTER_FOR_SEVERAL] : [ANY, []];
}

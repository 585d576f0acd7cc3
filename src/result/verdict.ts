import * as z from 'zod';

/** In the order in which they win over each other. */
export const EXIT_CODES = {
  interrupted: 130,
  error: 2,
  refused: 4,
  diverge: 3,
  incomplete: 5,
  fail: 1,
  pass: 0,
} as const;

export type Verdict = keyof typeof EXIT_CODES;
const VERDICTS = Object.keys(EXIT_CODES) as [Verdict, ...Verdict[]];
export const verdictSchema = z.enum(VERDICTS);

/** With nothing to go by there is no answer, never a pass. */
export function worstVerdict(verdicts: Verdict[]): Verdict {
  return VERDICTS.find((verdict) => verdicts.includes(verdict)) ?? 'incomplete';
}

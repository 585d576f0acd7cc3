import * as z from 'zod';

/** From best to worst. Where one test has two results, the worse one stands. */
export const OUTCOMES = [
  'passed',
  'xpassed',
  'xfailed',
  'skipped',
  'deselected',
  'absent',
  'not-run',
  'error',
  'failed',
  'timeout',
  'crashed',
] as const;

export const outcomeSchema = z.enum(OUTCOMES);
export type Outcome = z.infer<typeof outcomeSchema>;

export const countsSchema = z.partialRecord(outcomeSchema, z.number().int());
export type Counts = z.infer<typeof countsSchema>;

const text = z.string().max(100_000);

/** A failure in brief. For a skipped test, `message` is the reason. */
export const briefFailureSchema = z.object({
  type: text,
  message: text,
  place: text.nullable().describe('The deepest line in the project, as file:line'),
  compared: z.tuple([text, text]).nullish().describe('The two sides of a failed =='),
});
export type BriefFailure = z.infer<typeof briefFailureSchema>;

export const failureSchema = briefFailureSchema.extend({
  text: text.optional(),
  output: text.optional(),
  imported: z.array(text).max(100).optional().describe('The packages that it went through, or that its code imports'),
});
export type Failure = z.infer<typeof failureSchema>;

export const testResultSchema = z.object({
  id: z.string(),
  outcome: outcomeSchema,
  ordinal: z.number().int().describe("Its place among its function's cases, as collected"),
  seconds: z.number(),
  failure: failureSchema.optional(),
  output: z.string().optional(),
  reruns: z.number().int().optional(),
  worker: z.string().optional(),
  module: z.boolean().optional().describe('A file or folder that could not be collected, or was skipped whole'),
  repeats: countsSchema.optional().describe('Its outcomes under --repeat'),
});
export type TestResult = z.infer<typeof testResultSchema>;

export function severity(outcome: Outcome): number {
  return OUTCOMES.indexOf(outcome);
}

export function isFailure(outcome: Outcome): boolean {
  return severity(outcome) >= severity('error');
}

export function brief({ type, message, place, compared }: Failure): BriefFailure {
  return { type, message, place, ...(compared && { compared }) };
}

/** The exception and the first line of its message. */
export function headline({ type, message }: BriefFailure): string {
  const first = message.trim().split('\n', 1)[0] ?? '';
  return !first ? type : first.startsWith(type) ? first : `${type}: ${first}`;
}

export function countOutcomes(outcomes: Iterable<Outcome>): Counts {
  const counts: Counts = {};
  for (const outcome of outcomes) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}

import * as z from 'zod';
import { failureSchema } from './outcome.ts';

const id = z.string().max(1_000_000);
const session = z.string().max(64);

/** What the probe says about tests. One command may start pytest several times; each is a session. */
export const testEventSchemas = [
  z.object({
    kind: z.literal('items'),
    session,
    selected: z.boolean(),
    tests: z.array(z.tuple([id, z.number().int()])),
  }),
  z.object({ kind: z.literal('module'), session, id, outcome: z.enum(['failed', 'skipped']), failure: failureSchema }),
  z.object({ kind: z.literal('start'), session, id, worker: z.string().max(64) }),
  z.object({
    kind: z.literal('report'),
    session,
    id,
    when: z.string().max(64),
    outcome: z.string().max(64),
    seconds: z.number(),
    xfail: z.boolean().optional(),
    failure: failureSchema.optional(),
    output: z.string().max(100_000).optional(),
  }),
  // Collection was cut short, so a test that is missing may well exist.
  z.object({ kind: z.literal('cut'), session }),
  z.object({ kind: z.literal('finish'), session, id }),
] as const;

export type TestEvent = z.infer<(typeof testEventSchemas)[number]>;

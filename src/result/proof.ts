import * as z from 'zod';

/** What `prove` adds to a result. */
export const proofShape = {
  tests: z.array(z.object({ id: z.string(), verdict: z.enum(['bites', 'reaches', 'theater', 'unknown']) })),
  changes: z.array(z.object({ file: z.string(), function: z.string(), noticedBy: z.array(z.string()) })),
};

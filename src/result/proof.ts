import * as z from 'zod';

const count = z.number().int();

const provedTestSchema = z.object({
  id: z.string(),
  verdict: z.enum(['bites', 'reaches', 'theater', 'unknown']),
  reason: z.string(),
  flags: z.array(z.enum(['constant-assert', 'swallowed-assert', 'no-check', 'reads-source', 'mocks-itself'])),
  onBase: z
    .enum(['fails', 'passes', 'cannot-run'])
    .optional()
    .describe("With all source as the base has it; absent where that was not tried, or the test doesn't pass now"),
  calls: z.object({ production: count, changed: count }).describe('How many distinct functions it was seen to call'),
});
export type ProvedTest = z.infer<typeof provedTestSchema>;

const provedChangeSchema = z.object({
  file: z.string(),
  function: z.string().describe('The qualified name of a function, or of a value in a module or class'),
  line: count,
  noticedBy: z.array(z.string()),
  status: z.enum(['noticed', 'unnoticed', 'unknown']),
  reason: z.string(),
  breaks: z.array(z.object({ label: z.string(), tests: count, caught: count })).describe('Those that were tried'),
});
export type ProvedChange = z.infer<typeof provedChangeSchema>;

/** What `prove` adds to a result. */
export const proofShape = {
  tests: z.array(provedTestSchema).describe('Each new or changed test'),
  changes: z.array(provedChangeSchema),
  proof: z
    .object({
      base: z.string().describe('The commit that the change is measured from'),
      runs: count.describe('pytest runs, the green one included'),
      finished: z.boolean().describe('False without a green run, or when the budget ran out'),
      unproved: z.array(z.string()).describe('What changed as well, and cannot be broken on purpose'),
      subset: z.array(z.string()).optional().describe('What kept the run from being the whole suite'),
    })
    .optional(),
};

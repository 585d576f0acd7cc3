import * as z from 'zod';
import { line } from '../receipt/index.ts';

export const mirrorSchema = z.object({
  python: line.describe('Such as CPython 3.12.1'),
  otherPython: line.optional().describe("Why it is not of this machine's minor"),
  packages: z.number().int().describe("How many of this machine's packages it has"),
  unmatched: z.array(z.object({ package: line, version: line, reason: line })).max(20_000),
  reused: z.boolean().describe('An earlier command made it'),
});
export type Mirror = z.infer<typeof mirrorSchema>;

import * as z from 'zod';
import { briefFailureSchema, countsSchema, joinedSchema, outcomeSchema, testResultSchema } from '../outcomes/index.ts';
import { decisionSchema, fieldRowSchema, openingSchema, receiptSchema } from '../receipt/index.ts';
import { checkShape } from './check.ts';
import { diagnosisShape } from './findings.ts';
import { gateSchema } from './gate.ts';
import { logSchema } from './log.ts';
import { mirrorSchema } from './mirror.ts';
import { proofShape } from './proof.ts';
import { verdictSchema } from './verdict.ts';

export const RESULT_FORMAT = 1;

const problemSchema = z.object({ code: z.string(), message: z.string(), hint: z.string() });
export type Problem = z.infer<typeof problemSchema>;

export const sandboxSchema = z.enum(['overlay', 'read-only', 'none']);

const sideResultSchema = z.object({
  name: z.string(),
  receipt: receiptSchema.nullable(),
  exitCode: z.number().int().nullable().describe("The pytest command's own"),
  counts: countsSchema.describe('Empty when outcomes are withheld'),
  error: problemSchema.nullable().describe('Why this side gave no full answer'),
  seconds: z.number().optional(),
  log: z.string().optional(),
  workspace: z.string().optional(),
  synced: z.boolean().optional().describe('Of a host: false if its folder is a checkout that twinrun did not make'),
  config: z.string().optional().describe('The file that has its entry'),
  mirror: mirrorSchema.optional().describe("The environment of twinrun's own that it used"),
  sandbox: sandboxSchema.optional().describe('What held its experiments, if it ran any'),
  opened: z.array(openingSchema).optional().describe('What the sandbox left open for tests that need it'),
  rootdir: z.string().optional().describe("pytest's rootdir, which ids start from, relative to the project root"),
  sent: z.object({ files: z.number().int(), bytes: z.number().int() }).optional(),
  lacks: z
    .array(z.object({ file: z.string(), isSecret: z.boolean() }))
    .optional()
    .describe('Ignored files that the local run imported, on a host that did worse'),
  sessions: z.number().int().optional().describe('How often the command started pytest; the receipt is from the first'),
  changed: z
    .array(z.object({ field: z.string(), to: z.string(), by: z.string().nullable() }))
    .optional()
    .describe('Changes after start-up; `by` is the test that left one behind, or null for a conftest or plugin'),
  adjusted: z
    .array(z.object({ field: z.string(), to: z.string(), used: z.boolean() }))
    .optional()
    .describe('What twinrun itself changed about the run, and whether the tests were seen to use that'),
  passedOnRerun: z.array(z.string()).optional(),
  leftovers: z.number().int().optional().describe('Processes that the tests left running, since stopped'),
  failures: z
    .array(z.object({ id: z.string(), outcome: outcomeSchema, failure: briefFailureSchema.optional() }))
    .optional()
    .describe('From commands that run one side'),
});
export type SideResult = z.infer<typeof sideResultSchema>;

const comparisonSchema = z.object({
  host: z.string(),
  verdict: verdictSchema,
  error: problemSchema.nullable(),
  fields: z.array(fieldRowSchema).describe('Empty when a side has no receipt'),
  decisions: z.array(decisionSchema),
  foldedVariables: z.number().int().describe('Variables that differ as they do between any two logins'),
  outcomes: joinedSchema.nullable().describe('Null when refused, or when there are none'),
});
export type Comparison = z.infer<typeof comparisonSchema>;

export const resultSchema = z.object({
  format: z.literal(RESULT_FORMAT),
  command: z.string(),
  verdict: verdictSchema,
  exitCode: z.number().int(),
  error: problemSchema.nullable(),
  sides: z.array(sideResultSchema),
  comparisons: z.array(comparisonSchema),
  withheld: z.array(z.string()).optional().describe('Files that look like secrets and were not sent'),
  log: logSchema.optional().describe('From why --from: what was read, beside the fields and the outcomes'),
  couldMiss: z
    .object({ runs: z.number().int(), rate: z.number() })
    .optional()
    .describe(
      'Where no test differed: one that fails less often than this passes that many runs more than 1 time in 20',
    ),
  again: z
    .object({
      tests: z.number().int(),
      gone: z.array(z.string()).describe('Those of them that pytest no longer finds'),
    })
    .optional()
    .describe('From --again: only this many tests were chosen, so a pass is not one of the whole suite'),
  round: z
    .object({
      number: z.number().int(),
      changed: z.array(z.string()).describe('The first 20 files that changed since the round before'),
    })
    .optional()
    .describe('From --watch'),
  next: z.string().optional().describe('The command to run next'),
  wrote: z.string().optional().describe('From init: the file that it wrote'),
  removed: z
    .object({
      workspaces: z.array(z.object({ host: z.string(), path: z.string() })),
      runs: z.number().int().describe('Run folders on this machine'),
      left: z
        .array(z.object({ host: z.string(), path: z.string() }))
        .optional()
        .describe('What twinrun did not make, and so left in its folders'),
      kept: z.number().int().describe('Runs that were left, as they are in progress'),
    })
    .optional()
    .describe('From clean'),
  shown: z
    .object({ id: z.string(), sides: z.array(z.object({ name: z.string(), test: testResultSchema.nullable() })) })
    .optional()
    .describe('From show TEST: that test on each side, or null where a side has no result for it'),
  ...diagnosisShape,
  ...proofShape,
  ...checkShape,
  gate: gateSchema.optional(),
});
export type Result = z.infer<typeof resultSchema>;

/** The tests.json that lies beside a stored result. */
export const storedTestsSchema = z.object({
  format: z.literal(RESULT_FORMAT),
  sides: z.record(z.string(), z.array(testResultSchema)),
});
export type TestsBySide = z.infer<typeof storedTestsSchema>['sides'];

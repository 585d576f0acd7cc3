import * as z from 'zod';
import {
  brief,
  briefFailureSchema,
  type Counts,
  countsSchema,
  isFailure,
  type Outcome,
  outcomeSchema,
  severity,
  type TestResult,
} from './outcome.ts';
import { covers, type Located, missingResult, pairTests, translateId } from './pair.ts';

const testRowSchema = z.object({
  id: z.string(),
  remoteId: z.string().optional().describe('Its id on the host, where that holds another path, address or time'),
  module: z.boolean().optional().describe('A file or folder that a side could not collect, or skipped whole'),
  local: outcomeSchema,
  remote: outcomeSchema,
  localFailure: briefFailureSchema.optional(),
  remoteFailure: briefFailureSchema.optional(),
  localRepeats: countsSchema.optional(),
  remoteRepeats: countsSchema.optional(),
  flaky: z
    .array(z.enum(['local', 'remote']))
    .optional()
    .describe('The sides on which it varied under --repeat'),
});
export type TestRow = z.infer<typeof testRowSchema>;

export const joinedSchema = z.object({
  total: z.number().int(),
  diverging: z.array(testRowSchema),
  failing: z.array(testRowSchema).describe('Tests that fail on both sides, perhaps with different exceptions'),
  notRun: z.number().int().describe('Tests that one side or both never got to'),
});
export type Joined = z.infer<typeof joinedSchema>;

export function joinOutcomes(local: Located, remote: Located): Joined {
  const joined: Joined = { total: 0, diverging: [], failing: [], notRun: 0 };
  for (const [left, right] of sideBySide(local, remote)) {
    if (leftOut(left, right) || leftOut(right, left)) continue;
    joined.total += 1;
    const flaky = [...(varies(left) ? ['local' as const] : []), ...(varies(right) ? ['remote' as const] : [])];
    if (flaky.length > 0) joined.diverging.push({ ...rowOf(left, right), ...contrast(left, right), flaky });
    else if (left.outcome === 'not-run' || right.outcome === 'not-run') joined.notRun += 1;
    else if (left.outcome !== right.outcome) joined.diverging.push(rowOf(left, right));
    else if (isFailure(left.outcome)) joined.failing.push(rowOf(left, right));
  }
  return joined;
}

/** Adds a further run of one side to its first. Each test keeps its worst result, and a count of all. */
export function addRepeat(first: Located, next: Located, earlierRuns: number): void {
  for (const [earlier, later] of sideBySide(first, next, false)) {
    const repeats = earlier.repeats ?? { [earlier.outcome]: earlierRuns };
    repeats[later.outcome] = (repeats[later.outcome] ?? 0) + 1;
    const worst = severity(later.outcome) > severity(earlier.outcome) ? later : earlier;
    first.tests.set(earlier.id, { ...worst, id: earlier.id, module: earlier.module ?? later.module, repeats });
  }
}

function sideBySide(one: Located, other: Located, foldModules = true): [TestResult, TestResult][] {
  const pairs = pairTests(one, other);
  const paired = new Set(pairs.values());
  // A module that one side could not collect has one row, not one for each of its tests.
  const accountedFor = (run: Located, asker: Located) => {
    const modules = foldModules ? [...run.tests.values()].filter((test) => test.module) : [];
    return (test: TestResult) => modules.some((module) => covers(module.id, translateId(test.id, asker, run)));
  };
  const [foldedHere, foldedThere] = [accountedFor(one, other), accountedFor(other, one)];
  const rows: [TestResult, TestResult][] = [];
  for (const test of one.tests.values()) {
    const twin = pairs.get(test);
    if (twin) rows.push([test, twin]);
    else if (test.module || !foldedThere(test)) rows.push([test, standIn(test, one, other)]);
  }
  for (const test of other.tests.values()) {
    if (!paired.has(test) && (test.module || !foldedHere(test))) rows.push([standIn(test, other, one), test]);
  }
  return rows;
}

function standIn(test: TestResult, own: Located, lacking: Located): TestResult {
  return missingResult(lacking, { ...test, id: translateId(test.id, own, lacking) });
}

/** A module that was skipped whole is no difference where none of its tests was asked for. */
function leftOut(one: TestResult, other: TestResult): boolean {
  const skippedWhole = !!other.module && other.outcome === 'skipped';
  return one.outcome === 'deselected' && (other.outcome === 'deselected' || skippedWhole);
}

function rowOf(left: TestResult, right: TestResult): TestRow {
  return {
    id: left.id,
    ...(right.id !== left.id && { remoteId: right.id }),
    ...((left.module || right.module) && { module: true }),
    local: left.outcome,
    remote: right.outcome,
    ...(left.failure && { localFailure: brief(left.failure) }),
    ...(right.failure && { remoteFailure: brief(right.failure) }),
    ...(left.repeats && { localRepeats: left.repeats }),
    ...(right.repeats && { remoteRepeats: right.repeats }),
  };
}

function seen(repeats: Counts = {}): Outcome[] {
  return (Object.keys(repeats) as Outcome[]).filter((outcome) => outcome !== 'not-run');
}

/** Whether a test had several outcomes under --repeat. */
export function varies(test: TestResult): boolean {
  return seen(test.repeats).length > 1;
}

/** Two outcomes that were really seen and that differ, so that a diverging row never reads `failed  failed`. */
function contrast(left: TestResult, right: TestResult): Partial<TestRow> {
  if (left.outcome !== right.outcome) return {};
  const better = (test: TestResult) => seen(test.repeats).find((outcome) => outcome !== test.outcome);
  return varies(left) ? { local: better(left) } : { remote: better(right) };
}

import type { ErrorVerdict } from '../../error.ts';
import {
  type Counts,
  countOutcomes,
  isFailure,
  type Located,
  OUTCOMES,
  type TestResult,
  varies,
} from '../../outcomes/index.ts';
import type { Receipt } from '../../receipt/index.ts';
import type { Problem } from '../schema.ts';
import type { Verdict } from '../verdict.ts';

/** Stands in for a test where a command fails though none of its tests does. */
export const EXIT_ROW = '(exit code of the command)';

/** pytest's exit status for a session that collected nothing. */
const NO_TESTS = 5;

/** What is known of one side, from a live run or a saved file. Without `tests` or `problem`, it is a receipt alone. */
export interface Evidence extends Partial<Located> {
  side: string;
  receipt: Receipt | null;
  /** Why this is no full answer. */
  problem?: Problem & { verdict: ErrorVerdict };
  /** The command's own exit code; null if it never gave one. */
  exitCode?: number | null;
  /** pytest's exit status in each session; null for one that never reached its end. */
  sessions?: (number | null)[];
  /** JUnit spells ids in its own way, and knows fewer outcomes. */
  fromJunit?: boolean;
  /** Where a file names only the tests that did not pass: how many did. */
  unnamedPasses?: number;
  /** The tests that a log only counts as skipped, deselected or expected to fail. */
  unnamedOthers?: Counts;
  /** The failures that a log counts and does not name. */
  unnamedFailures?: number;
  /** A log's run stopped, as under -x, so a test that it does not name may not have run. */
  endedEarly?: boolean;
}

/** The verdict on one side by itself. A failure is an answer, even if -x then kept other tests from running. */
export function verdictOf(evidence: Evidence): Verdict {
  const { problem, tests } = evidence;
  if (testsOf(evidence).some(varies)) return 'diverge';
  const failed = hasFailure(evidence) || failedOutsideTests(evidence);
  if (problem && !(problem.code === 'tests-not-run' && failed)) return problem.verdict;
  if (failed) return 'fail';
  return tests ? 'pass' : 'incomplete';
}

/** All tests passed and yet the command failed, as under a coverage threshold or a wrapper's later step. */
export function failedOutsideTests(evidence: Evidence): boolean {
  const { exitCode = 0, sessions = [], problem } = evidence;
  const failed = exitCode !== 0 || sessions.some((status) => status !== 0 && status !== NO_TESTS);
  return failed && !problem && !hasFailure(evidence);
}

/** A side's own problem. One that twinrun stopped because of another side is not at fault. */
export function faultOf({ problem }: Evidence): Evidence['problem'] {
  return problem?.code === 'stopped' ? undefined : problem;
}

export function countsOf(evidence: Evidence): Counts {
  const counts = countOutcomes(testsOf(evidence).map(({ outcome }) => outcome));
  const unnamed = unnamedOf(evidence);
  for (const outcome of OUTCOMES) if (unnamed[outcome]) counts[outcome] = (counts[outcome] ?? 0) + unnamed[outcome];
  return counts;
}

/** The outcomes that a file gives as a mere number. `passed` is there, even as 0, if it names no pass. */
export function unnamedOf({ unnamedPasses, unnamedOthers, unnamedFailures }: Evidence): Counts {
  return {
    ...(unnamedPasses !== undefined && { passed: unnamedPasses }),
    ...unnamedOthers,
    ...(unnamedFailures && { failed: unnamedFailures }),
  };
}

export function testsOf({ tests }: Evidence): TestResult[] {
  return [...(tests?.values() ?? [])];
}

export function hasFailure(evidence: Evidence): boolean {
  return !!evidence.unnamedFailures || testsOf(evidence).some(({ outcome }) => isFailure(outcome));
}

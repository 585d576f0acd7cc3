import type { TwinrunError } from '../error.ts';
import { type Joined, joinOutcomes } from '../outcomes/index.ts';
import { compareReceipts, type ReceiptDiff, type Rules, refusePair, refuseSide } from '../receipt/index.ts';
import { asProblem, type Comparison, makeResult, type Result, type Verdict, worstVerdict } from '../result/index.ts';
import { failedOutsideTests, type Run } from '../side/index.ts';
import { sideResult, troubleOf, type Visit } from './visit.ts';

/** Stands in for a test where a command fails though none of its tests does. */
export const EXIT_ROW = '(exit code of the command)';

const NO_DIFF: ReceiptDiff = { fields: [], decisions: [], foldedVariables: 0 };

export function judge(command: string, local: Visit, hosts: Visit[], rules: Rules): Result {
  const comparisons = hosts.map((host) => judgeHost(local, host, rules));
  const verdict = worstVerdict(comparisons.map((comparison) => comparison.verdict));
  const isRefused = (comparison: Comparison | undefined) => comparison?.verdict === 'refused';
  return makeResult(command, verdict, {
    error: comparisons.find((comparison) => comparison.verdict === verdict)?.error ?? null,
    sides: [
      sideResult(local, comparisons.some(isRefused) && comparisons.every(({ outcomes }) => !outcomes)),
      ...hosts.map((host, index) => sideResult(host, isRefused(comparisons[index]))),
    ],
    comparisons,
  });
}

function diffOf(local: Visit, host: Visit): ReceiptDiff {
  return local.receipt && host.receipt ? compareReceipts(local.receipt, host.receipt) : NO_DIFF;
}

/** Why this pair cannot be compared, from what is known so far. */
export function refusalOf(
  local: Visit,
  host: Visit,
  rules: Rules,
  diff = diffOf(local, host),
): TwinrunError | undefined {
  const own = ({ name, receipt }: Visit) => receipt && refuseSide(name, receipt, rules);
  return own(local) ?? own(host) ?? refusePair(host.name, diff.fields, rules);
}

function judgeHost(local: Visit, host: Visit, rules: Rules): Comparison {
  const diff = diffOf(local, host);
  const conclude = (verdict: Verdict, error?: TwinrunError, outcomes: Joined | null = null): Comparison => ({
    host: host.name,
    verdict,
    error: asProblem(error),
    ...diff,
    outcomes,
  });
  const troubles = [troubleOf(local), troubleOf(host)].filter((trouble) => trouble !== undefined);
  const refusal = refusalOf(local, host, rules, diff) ?? troubles.find(({ verdict }) => verdict !== 'incomplete');
  if (refusal) return conclude(refusal.verdict, refusal);
  if (!local.run?.receipt || !host.run?.receipt)
    return conclude('incomplete', troubles[0] ?? local.run?.problem ?? host.run?.problem);

  const joined = joinRuns(local.run, host.run);
  const problem = troubles[0] ?? local.run.problem ?? host.run.problem;
  if (joined.diverging.length > 0) return conclude('diverge', undefined, joined);
  if (problem) return conclude('incomplete', problem, joined.total > 0 ? joined : null);
  return conclude(joined.failing.length > 0 ? 'fail' : 'pass', undefined, joined.total > 0 ? joined : null);
}

function joinRuns(local: Run, remote: Run): Joined {
  const joined = joinOutcomes(local, remote);
  const [left, right] = [exitOutcome(local), exitOutcome(remote)];
  const answered = !local.problem && !remote.problem && joined.diverging.length === 0;
  if (answered && (left.failure || right.failure)) {
    const row = {
      id: EXIT_ROW,
      local: left.outcome,
      remote: right.outcome,
      localFailure: left.failure,
      remoteFailure: right.failure,
    };
    (left.outcome === right.outcome ? joined.failing : joined.diverging).push(row);
  }
  return joined;
}

function exitOutcome(run: Run) {
  if (run.tests.size === 0 || !failedOutsideTests(run)) return { outcome: 'passed' } as const;
  const message = `no test failed, but the exit code is ${run.exitCode || Math.max(...run.sessions.map(Number))}; see the log`;
  return { outcome: 'failed', failure: { type: 'Failed', message, place: null } } as const;
}

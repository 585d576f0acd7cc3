import { incomplete, refused, type TwinrunError } from '../error.ts';
import { type Counts, countOutcomes, isFailure, type Joined } from '../outcomes/index.ts';
import { compareReceipts, type ReceiptDiff, type Rules, refusePair, refuseSide } from '../receipt/index.ts';
import { asProblem, makeResult, type Result, type Verdict } from '../result/index.ts';
import { joinSaved } from './join.ts';
import type { Saved } from './saved.ts';

const NO_DIFF: ReceiptDiff = { fields: [], decisions: [], foldedVariables: 0 };

interface Judged {
  verdict: Verdict;
  error?: TwinrunError;
  outcomes?: Joined;
}

/** Two saved sides, under the rules of `compare`. `notes` tell what the files could not. */
export function diffSaved(local: Saved, remote: Saved, rules: Rules): { result: Result; notes: string[] } {
  const sides = [local, remote];
  const diff = local.receipt && remote.receipt ? compareReceipts(local.receipt, remote.receipt) : NO_DIFF;
  const refusal =
    refuseBareJunit(sides, rules) ??
    sides.map(({ name, receipt }) => receipt && refuseSide(name, receipt, rules)).find(Boolean) ??
    refusePair(remote.name, diff.fields, rules);
  const { verdict, error, outcomes }: Judged = refusal
    ? { verdict: 'refused', error: refusal }
    : judgeTests(local, remote);
  const result = makeResult('diff', verdict, {
    error: asProblem(error),
    sides: sides.map((side) => ({
      name: side.name,
      receipt: side.receipt ?? null,
      exitCode: null,
      counts: verdict === 'refused' ? {} : countsOf(side),
      error: null,
    })),
    comparisons: [{ host: remote.name, verdict, error: asProblem(error), ...diff, outcomes: outcomes ?? null }],
  });
  return { result, notes: [...new Set([...local.notes, ...remote.notes, ...(refusal ? [] : testNotes(sides, diff))])] };
}

/** Two JUnit files can be compared for what they are, but they cannot answer a question about the processes. */
function refuseBareJunit(sides: Saved[], rules: Rules): TwinrunError | undefined {
  const bare = sides.filter(({ receipt }) => !receipt);
  if (bare.length === 0 || (bare.length === 2 && !rules.strict && !rules.requireFrozen)) return undefined;
  return refused(
    'no-receipt',
    `${bare[0]?.name} is a JUnit file, which holds no runtime receipt.`,
    'Give a receipt or log for each side, then the JUnit files: twinrun diff A B A.xml B.xml',
  );
}

function judgeTests(local: Saved, remote: Saved): Judged {
  if (!local.tests || !remote.tests) return { verdict: 'pass' };
  const empty = [local, remote].find((side) => Object.keys(countsOf(side)).length === 0);
  if (empty) return { verdict: 'incomplete', error: noTests(empty) };
  const outcomes = joinSaved(
    { ...local.tests, root: local.receipt?.cwd?.root },
    { ...remote.tests, root: remote.receipt?.cwd?.root },
  );
  if (!outcomes) {
    const message = `The tests of ${local.name} and ${remote.name} have no id in common.`;
    return { verdict: 'refused', error: refused('no-common-tests', message, 'Check that both ran the same suite.') };
  }
  if (outcomes.diverging.length > 0) return { verdict: 'diverge', outcomes };
  const error = [local, remote].map(unfinished).find(Boolean);
  if (error) return { verdict: 'incomplete', error, outcomes };
  return { verdict: outcomes.failing.length > 0 ? 'fail' : 'pass', outcomes };
}

function unfinished(side: Saved): TwinrunError | undefined {
  const { passed, xfailed, xpassed, 'not-run': notRun } = countsOf(side);
  const failed = side.tests?.named.some(({ outcome }) => isFailure(outcome));
  if (notRun || (side.tests?.notGreen && !failed)) {
    const message = `The run of ${side.name} ${notRun ? 'did not get to every test' : 'did not pass, though no test failed'}.`;
    return incomplete('ended-early', message, "See that run's log for the reason.");
  }
  return failed || passed || xfailed || xpassed ? undefined : noTests(side);
}

function noTests({ name }: Saved): TwinrunError {
  return incomplete('no-tests', `No tests ran on the side of ${name}.`, "See that run's log for the reason.");
}

function countsOf({ tests }: Saved): Counts {
  const counts = countOutcomes(tests?.named.map(({ outcome }) => outcome) ?? []);
  return tests?.unnamedPasses ? { ...counts, passed: tests.unnamedPasses } : counts;
}

function testNotes(sides: Saved[], { fields }: ReceiptDiff): string[] {
  const without = sides.filter(({ tests }) => !tests);
  if (without.length === 1)
    return [`${without[0]?.name}: it has no whole list of tests, so outcomes are not compared.`];
  if (fields.some(({ id, status }) => id === 'order' && status === 'same')) return [];
  return sides
    .filter(({ tests }) => tests?.unnamedPasses)
    .map(({ name }) => `${name}: it counts its passes without naming them, so a test shown as passed may be absent.`);
}

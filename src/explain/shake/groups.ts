import { inCopy, needsOfEach, type Runner, type Selection, selectionOf, union } from '../../experiment/index.ts';
import { groupBy } from '../../group-by.ts';
import type { TestResult } from '../../outcomes/index.ts';
import { isRisky, type Opening } from '../../receipt/index.ts';
import type { Run, Side } from '../../side/index.ts';
import { fieldsOf } from '../search/index.ts';
import type { Plan } from './plan.ts';

/** Tests that are shaken together, since the sandbox leaves the same open for them. */
export interface Group {
  tests: TestResult[];
  open: Opening[];
  /** Whether it is for the order alone, or for all else. Both if not said. */
  order?: boolean;
}

/** Runs the suite unvaried in the sandbox. Tests that cannot run there come apart, so that they cost the rest nothing. */
export async function groupsOf(runner: Runner, side: Side, tests: TestResult[], unvaried: Run): Promise<Group[]> {
  await runner.prepare('making a sandbox', () => side.sandbox.find());
  if (side.sandbox.kind === 'none') return [{ tests, open: [] }];
  runner.watch(tests, unvaried);
  const step = 'running the tests unvaried, in the sandbox';
  const conditions = { ...inCopy(side), select: suiteOf(tests) };
  const { results } = await runner.freshTrial({ side, conditions, label: 'unchanged', step });
  const disturbed = tests.flatMap((test) => {
    const now = results.get(test.id) as TestResult;
    const seen = { ...test, outcome: now.outcome, failure: now.failure };
    return now.outcome === test.outcome ? [] : { test: seen, wanted: test.outcome };
  });
  const needs = await needsOfEach(runner, side, [inCopy(side), {}], disturbed, unvaried);
  if (needs.size === 0) return [{ tests, open: [] }];
  // Tests that need the same are shaken together. Any test may break any other, so the order is varied among all.
  const alike = groupBy(tests, ({ id }) => needs.get(id)?.open ?? []);
  const groups = alike.map((group) => ({ tests: group, open: needs.get(group[0].id)?.open ?? [] }));
  if (groups.length === 1) return groups;
  const open = union(...groups.map((group) => group.open));
  return [...groups.map((group) => ({ ...group, order: false })), { tests, open, order: true }];
}

/** Pinning the order takes a shuffling plugin's noise away, and would take xdist's speed away too. */
export function suiteOf(tests: TestResult[]): Selection {
  return selectionOf(tests, !tests.some(({ worker }) => worker));
}

/** The plan without the moves that lack consent, which are then all that its `notCovered` tells of. */
export async function permittedPlan(side: Side, { tests, open, order }: Group, plan: Plan): Promise<Plan> {
  const rounds = plan.rounds.map((round) => round.filter(({ field }) => order !== (field !== 'order')));
  // No other side vouches for CI here, and a suite may take it for leave to wipe its database.
  const risky = rounds.flat().filter(({ field, conditions }) => field === 'env:CI' || isRisky(conditions));
  const barred = risky.length > 0 && !(await side.sandbox.permitsRisk(open)) ? risky : [];
  const ids = tests.map(({ id }) => id);
  return {
    rounds: rounds.map((round) => round.filter((move) => !barred.includes(move))).filter((round) => round.length > 0),
    notCovered:
      barred.length > 0 ? [{ kind: 'not-permitted', fields: fieldsOf(barred), side: side.name, tests: ids, open }] : [],
  };
}

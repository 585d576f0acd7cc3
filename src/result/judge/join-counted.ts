import {
  type Counts,
  covers,
  isFailure,
  type Joined,
  joinOutcomes,
  type Located,
  type Outcome,
  type TestResult,
} from '../../outcomes/index.ts';
import { plural } from '../../text/words.ts';
import type { Evidence } from './evidence.ts';

/** A side, its named tests, and those among them that the other side does not name. */
interface Counted {
  side: Evidence;
  run: Located;
  only: TestResult[];
}

/** The outcomes that either side gives as a mere number. */
export function countedOutcomes(...sides: Evidence[]): Outcome[] {
  return [...new Set(sides.flatMap((side) => Object.keys(unnamedOf(side)) as Outcome[]))];
}

/** Tests that one side only counts can be compared by number alone. `isExplained` if a module accounts for a gap. */
export function joinCounted(local: Counted, remote: Counted, counted: Outcome[], isExplained: boolean): Joined {
  const [here, there] = [leftOver(local, remote.only, counted), leftOver(remote, local.only, counted)];
  const joined = joinOutcomes(local.run, remote.run);
  const add = (count: number, mine: Outcome, theirs: Outcome) => {
    const id = `(${plural(count, 'test')} that a receipt counts and does not name)`;
    (mine === theirs ? joined.failing : joined.diverging).push({ id, local: mine, remote: theirs });
  };
  // What is left on each side once equal outcomes cancel out is paired off, the worst first.
  const surplus = (own: Counts, other: Counts) =>
    counted
      .map((outcome) => ({ outcome, count: (own[outcome] ?? 0) - (other[outcome] ?? 0) }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => Number(isFailure(b.outcome)) - Number(isFailure(a.outcome)));
  const [mine, theirs] = [surplus(here, there), surplus(there, here)];
  const mayBeAbsent = (outcome: Outcome, { side }: Counted) =>
    isFailure(outcome) || !(isExplained || side.endedEarly || outcome === 'deselected');
  for (const one of mine) {
    for (const other of theirs) {
      const count = Math.min(one.count, other.count);
      if (count > 0) add(count, one.outcome, other.outcome);
      one.count -= count;
      other.count -= count;
    }
    if (one.count > 0 && mayBeAbsent(one.outcome, remote)) add(one.count, one.outcome, 'absent');
  }
  for (const { outcome, count } of theirs) if (count > 0 && mayBeAbsent(outcome, local)) add(count, 'absent', outcome);
  const failing = Math.min(here.failed ?? 0, there.failed ?? 0);
  if (failing > 0) add(failing, 'failed', 'failed');
  const total = ({ deselected: _, ...counts }: Counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
  return { ...joined, total: joined.total + Math.max(total(here), total(there)) };
}

/**
 * Takes the tests with a counted outcome out of the side's run, puts in as passes those that the other side names with
 * another outcome, and gives the numbers that are left.
 */
function leftOver({ side, run, only }: Counted, theirs: TestResult[], counted: Outcome[]): Counts {
  const left = unnamedOf(side);
  for (const { id, outcome } of only.filter((test) => counted.includes(test.outcome))) {
    run.tests.delete(id);
    left[outcome] = (left[outcome] ?? 0) + 1;
  }
  const modules = only.filter(({ module }) => module);
  // After an early end, a test that the side does not name may never have run.
  if (side.unnamedPasses === undefined || side.endedEarly) return left;
  for (const { id, outcome, ordinal, module } of theirs) {
    if (counted.includes(outcome) || !left.passed || modules.some((each) => covers(each.id, id))) continue;
    run.tests.set(id, { id, outcome: 'passed', ordinal, seconds: 0 });
    if (!module) left.passed -= 1;
  }
  return left;
}

function unnamedOf({ unnamedPasses, unnamedOthers, unnamedFailures }: Evidence): Counts {
  return {
    ...(unnamedPasses !== undefined && { passed: unnamedPasses }),
    ...unnamedOthers,
    ...(unnamedFailures && { failed: unnamedFailures }),
  };
}

import {
  type Counts,
  covers,
  isFailure,
  type Joined,
  joinOutcomes,
  type Located,
  type Outcome,
  pairTests,
  type TestResult,
  type TestRow,
} from '../../outcomes/index.ts';
import { plural } from '../../text/words.ts';
import { type Evidence, testsOf, unnamedOf } from './evidence.ts';

/** What pytest's JUnit file makes of the outcomes that it has no word for. A deselected test is not in it at all. */
const IN_JUNIT: Partial<Record<Outcome, Outcome>> = { xpassed: 'passed', timeout: 'failed', crashed: 'error' };

/** A side's tests, in terms that the other side shares. `written` is an id as its file has it. */
interface List extends Pick<Evidence, 'root' | 'endedEarly'> {
  named: (TestResult & { written: string })[];
  unnamed: Counts;
}

/** Brings two saved lists of tests to the same terms, for `joinOutcomes`. Nothing, if whole lists share no test. */
export function joinSaved(local: Evidence, remote: Evidence): Joined | undefined {
  const listOf = local.fromJunit || remote.fromJunit ? inJunitTerms : asWritten;
  const [left, right] = sameScope(listOf(local), listOf(remote));
  const joined = joinLists(left, right);
  // pytest's spelling can be pasted into a command, so it is the one to show where a side has it.
  const bestLast = local.fromJunit ? [...left.named, ...right.named] : [...right.named, ...left.named];
  const written = new Map(bestLast.map((test) => [test.id, test.written]));
  const restore = ({ remoteId, ...row }: TestRow): TestRow => ({
    ...row,
    id: written.get(row.id) ?? row.id,
    ...(remoteId && { remoteId: written.get(remoteId) ?? remoteId }),
  });
  return joined && { ...joined, diverging: joined.diverging.map(restore), failing: joined.failing.map(restore) };
}

function asWritten(side: Evidence): List {
  return { ...side, named: testsOf(side).map((test) => ({ ...test, written: test.id })), unnamed: unnamedOf(side) };
}

function inJunitTerms(side: Evidence): List {
  const { xpassed, deselected: _, ...unnamed } = unnamedOf(side);
  const named = asWritten(side)
    .named.filter(({ outcome }) => outcome !== 'deselected')
    .map((test) => ({
      ...test,
      id: neutralId(test.id, !!side.fromJunit),
      outcome: IN_JUNIT[test.outcome] ?? test.outcome,
    }));
  return { ...side, named, unnamed: xpassed ? { ...unnamed, passed: (unnamed.passed ?? 0) + xpassed } : unnamed };
}

/** `tests/test_a.py::Cart::test_b[1.5]` and JUnit's `tests.test_a.Cart::test_b[1.5]` both become one list of names. */
function neutralId(id: string, fromJunit: boolean): string {
  const [, address = '', parameters = ''] = /^([^[]*)(.*)$/s.exec(id) ?? [];
  // Some writers of JUnit keep the path, so its ending goes there too.
  const bare = fromJunit && !address.includes('/') ? address : address.replace(/\.py(?=::|$)/, '');
  return bare.split(/::|[./\\]/).join('::') + parameters;
}

/** Another rootdir, or --junit-prefix, puts more names before every id of one side. */
function sameScope(left: List, right: List): [List, List] {
  const overlaps = (one: List, other: List) => pairTests(located(one), located(other)).size > 0;
  const narrowed = (side: List, other: List): List | undefined => {
    const first = /^[^[]+?(?:::|\/)/.exec(side.named[0]?.id ?? '')?.[0];
    if (!first || !side.named.every(({ id }) => id.startsWith(first))) return undefined;
    const shorter = { ...side, named: side.named.map((test) => ({ ...test, id: test.id.slice(first.length) })) };
    return overlaps(shorter, other) ? shorter : narrowed(shorter, other);
  };
  if (overlaps(left, right)) return [left, right];
  const shorter = narrowed(left, right);
  return shorter ? [shorter, right] : [left, narrowed(right, left) ?? right];
}

/** Tests that one side only counts can be compared by number alone. */
function joinLists(local: List, remote: List): Joined | undefined {
  const pairs = pairTests(located(local), located(remote));
  const paired = new Set([...pairs.keys(), ...pairs.values()]);
  const unpaired = ({ named }: List) => named.filter((test) => !paired.has(test));
  const [onlyHere, onlyThere] = [unpaired(local), unpaired(remote)];
  // The tests of a module that one side could not collect are already told in that module's row.
  const isExplained = [...onlyHere, ...onlyThere].some(({ module }) => module);
  const counted = Object.keys({ ...local.unnamed, ...remote.unnamed }) as Outcome[];
  const areUnrelated = pairs.size === 0 && !isExplained && onlyHere.length > 0 && onlyThere.length > 0;
  if (counted.length === 0 && areUnrelated) return undefined;

  const here = splitByCounted(local, onlyHere, onlyThere, counted);
  const there = splitByCounted(remote, onlyThere, onlyHere, counted);
  const joined = joinOutcomes(here.run, there.run);
  const add = (count: number, mine: Outcome, theirs: Outcome) => {
    const id = `(${plural(count, 'test')} that a receipt counts and does not name)`;
    if (count > 0) (mine === theirs ? joined.failing : joined.diverging).push({ id, local: mine, remote: theirs });
  };
  // What is left on each side once equal outcomes cancel out is paired off, the worst first.
  const surplus = (own: Counts, other: Counts) =>
    counted
      .map((outcome) => ({ outcome, count: Math.max(0, (own[outcome] ?? 0) - (other[outcome] ?? 0)) }))
      .sort((a, b) => Number(isFailure(b.outcome)) - Number(isFailure(a.outcome)));
  const [mine, theirs] = [surplus(here.counts, there.counts), surplus(there.counts, here.counts)];
  const mayBeAbsent = (outcome: Outcome, { endedEarly }: List) =>
    isFailure(outcome) || !(isExplained || endedEarly || outcome === 'deselected');
  for (const one of mine) {
    for (const other of theirs) {
      const count = Math.min(one.count, other.count);
      add(count, one.outcome, other.outcome);
      one.count -= count;
      other.count -= count;
    }
    if (mayBeAbsent(one.outcome, remote)) add(one.count, one.outcome, 'absent');
  }
  for (const { outcome, count } of theirs) if (mayBeAbsent(outcome, local)) add(count, 'absent', outcome);
  add(Math.min(here.counts.failed ?? 0, there.counts.failed ?? 0), 'failed', 'failed');
  const total = ({ deselected: _, ...counts }: Counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
  return { ...joined, total: joined.total + Math.max(total(here.counts), total(there.counts)) };
}

/**
 * A side's tests as those to compare by name and those to compare by number. A test that only this side names is merely
 * counted if either side counts its outcome. One that only the other side names is among this side's unnamed passes.
 */
function splitByCounted(side: List, own: TestResult[], theirs: TestResult[], counted: Outcome[]) {
  const [run, counts] = [located(side), { ...side.unnamed }];
  for (const { id, outcome } of own.filter((test) => counted.includes(test.outcome))) {
    run.tests.delete(id);
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  }
  // After an early end, a test that the side does not name may never have run.
  if (side.unnamed.passed === undefined || side.endedEarly) return { run, counts };
  const modules = own.filter(({ module }) => module);
  for (const { id, outcome, ordinal, module } of theirs) {
    if (counted.includes(outcome) || !counts.passed || modules.some((each) => covers(each.id, id))) continue;
    run.tests.set(id, { id, outcome: 'passed', ordinal, seconds: 0 });
    if (!module) counts.passed -= 1;
  }
  return { run, counts };
}

function located({ named, root, endedEarly }: List): Located {
  return { tests: new Map(named.map((test) => [test.id, test])), sequence: [], collected: !endedEarly, root };
}

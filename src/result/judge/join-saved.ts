import {
  type Joined,
  joinOutcomes,
  type Located,
  type Outcome,
  pairTests,
  type TestResult,
  type TestRow,
} from '../../outcomes/index.ts';
import { type Evidence, testsOf } from './evidence.ts';
import { countedOutcomes, joinCounted } from './join-counted.ts';

/** What pytest's JUnit file makes of the outcomes that it has no word for. A deselected test is not in it at all. */
const IN_JUNIT: Partial<Record<Outcome, Outcome>> = { xpassed: 'passed', timeout: 'failed', crashed: 'error' };

interface TestsOfSide extends Evidence {
  named: TestResult[];
}

/** Joins two saved lists of tests. Nothing, if two whole lists have no test in common. */
export function joinSaved(local: Evidence, remote: Evidence): Joined | undefined {
  const viaJunit = !!(local.fromJunit || remote.fromJunit);
  const shown = (side: Evidence) => testsOf(side).filter(({ outcome }) => !viaJunit || outcome !== 'deselected');
  const listed = (side: Evidence): TestsOfSide => ({
    ...side,
    ...(viaJunit && countsInJunitTerms(side)),
    named: shown(side).map((test) => (viaJunit ? inJunitTerms(test, !!side.fromJunit) : test)),
  });
  const [left, right] = sameScope(listed(local), listed(remote));
  // pytest's spelling can be pasted into a command, so it is the one to show where a side has it.
  const written = new Map<string, string>();
  for (const side of local.fromJunit ? [left, right] : [right, left])
    for (const [index, { id }] of shown(side).entries()) written.set(side.named[index]?.id ?? id, id);
  const joined = joinAlike(left, right);
  const restore = ({ remoteId, ...row }: TestRow): TestRow => ({
    ...row,
    id: written.get(row.id) ?? row.id,
    ...(remoteId && { remoteId: written.get(remoteId) ?? remoteId }),
  });
  return joined && { ...joined, diverging: joined.diverging.map(restore), failing: joined.failing.map(restore) };
}

function countsInJunitTerms({ unnamedPasses, unnamedOthers }: Evidence): Partial<Evidence> {
  const { xpassed, deselected: _, ...others } = unnamedOthers ?? {};
  return { unnamedOthers: others, unnamedPasses: xpassed ? (unnamedPasses ?? 0) + xpassed : unnamedPasses };
}

function inJunitTerms(test: TestResult, fromJunit: boolean): TestResult {
  return { ...test, id: neutralId(test.id, fromJunit), outcome: IN_JUNIT[test.outcome] ?? test.outcome };
}

/** `tests/test_a.py::Cart::test_b[1.5]` and JUnit's `tests.test_a.Cart::test_b[1.5]` both become one list of names. */
function neutralId(id: string, fromJunit: boolean): string {
  const [, address = '', parameters = ''] = /^([^[]*)(.*)$/s.exec(id) ?? [];
  // Some writers of JUnit keep the path, so its ending goes there too.
  const bare = fromJunit && !address.includes('/') ? address : address.replace(/\.py(?=::|$)/, '');
  return bare.split(/::|[./\\]/).join('::') + parameters;
}

/** Another rootdir, or --junit-prefix, puts more names before every id of one side. */
function sameScope(left: TestsOfSide, right: TestsOfSide): [TestsOfSide, TestsOfSide] {
  const overlaps = (one: TestsOfSide, other: TestsOfSide) => pairTests(located(one), located(other)).size > 0;
  const narrowed = (side: TestsOfSide, other: TestsOfSide): TestsOfSide | undefined => {
    const first = /^[^[]+?(?:::|\/)/.exec(side.named[0]?.id ?? '')?.[0];
    if (!first || !side.named.every(({ id }) => id.startsWith(first))) return undefined;
    const shorter = { ...side, named: side.named.map((test) => ({ ...test, id: test.id.slice(first.length) })) };
    return overlaps(shorter, other) ? shorter : narrowed(shorter, other);
  };
  if (overlaps(left, right)) return [left, right];
  const shorter = narrowed(left, right);
  return shorter ? [shorter, right] : [left, narrowed(right, left) ?? right];
}

function joinAlike(local: TestsOfSide, remote: TestsOfSide): Joined | undefined {
  const [left, right] = [located(local), located(remote)];
  const pairs = pairTests(left, right);
  const paired = new Set([...pairs.keys(), ...pairs.values()]);
  const [onlyLeft, onlyRight] = [local, remote].map(({ named }) => named.filter((test) => !paired.has(test))) as [
    TestResult[],
    TestResult[],
  ];
  // The tests of a module that one side could not collect are already told in that module's row.
  const explained = [...onlyLeft, ...onlyRight].some(({ module }) => module);
  const counted = countedOutcomes(local, remote);
  if (counted.length === 0) {
    const related = pairs.size > 0 || explained;
    return related || onlyLeft.length === 0 || onlyRight.length === 0 ? joinOutcomes(left, right) : undefined;
  }
  const here = { side: local, run: left, only: onlyLeft };
  const there = { side: remote, run: right, only: onlyRight };
  return joinCounted(here, there, counted, explained);
}

function located({ named, root, endedEarly }: TestsOfSide): Located {
  return { tests: new Map(named.map((test) => [test.id, test])), sequence: [], collected: !endedEarly, root };
}

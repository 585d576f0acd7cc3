import { groupBy } from '../../group-by.ts';
import {
  caseKey,
  fileOfTest,
  functionOfTest,
  isFailure,
  type Joined,
  joinOutcomes,
  type Located,
  missingResult,
  stableId,
  type TestResult,
  withoutGroup,
} from '../../outcomes/index.ts';
import type { CiRun } from '../../saved/index.ts';

const MASKED_NUMBER = /(?<=\*{3}.*\])#\d+$/;

/** The log's run in the ids of this machine's. Without an order in the log, its sequence is that of this machine. */
export function locatedLike(ci: CiRun, local: Located, changed: string[] = []): Located {
  const idOf = idMatcher(local, ci.tests?.named ?? []);
  const tests = new Map<string, TestResult>();
  for (const test of ci.tests?.named ?? []) {
    const unmatched = local.tests.has(test.id) ? `${test.id}?` : test.id;
    const id = idOf(test) ?? (test.outcome === 'crashed' ? crashedIn(test.id, local) : undefined) ?? unmatched;
    const earlier = tests.get(id);
    const { ordinal } = local.tests.get(id) ?? test;
    if (!earlier || !isFailure(earlier.outcome)) tests.set(id, { ...test, id, ordinal });
  }
  for (const { id, ordinal, module } of unnamedPasses(ci, local, tests, changed))
    tests.set(id, { id, ordinal, module, outcome: 'passed', seconds: 0 });
  const order = ci.order?.flatMap((id) => idOf({ id }) ?? []);
  for (const id of order ? [] : local.sequence)
    if (!tests.has(id)) tests.set(id, { ...(local.tests.get(id) as TestResult), outcome: 'not-run' });
  return { tests, sequence: order ?? local.sequence, collected: true, root: local.root, rootdir: local.rootdir };
}

/**
 * The tests of this machine that a log only counts among its passes. Where it counts too few, those in a file that has
 * `changed` since, or that has a skip, are left out; and all are, if that does not make up the difference.
 */
function unnamedPasses(ci: CiRun, local: Located, named: Located['tests'], changed: string[]): TestResult[] {
  const { unnamedPasses: count, unnamedFailures } = ci.tests ?? {};
  const hasBrokenModule = [...named.values()].some(({ module, outcome }) => module && isFailure(outcome));
  if (!count || unnamedFailures || ci.endedEarly || hasBrokenModule) return [];
  const isIn = (files: string[]) => {
    const names = new Set(files.map(fileName));
    return ({ id }: TestResult) => names.has(fileName(id));
  };
  const ran = [...local.tests.values()]
    .filter(({ id, outcome }) => !named.has(id) && (outcome === 'passed' || isFailure(outcome)))
    .filter(ci.files ? isIn(ci.files) : Boolean);
  if (ran.length <= count) return ran;
  const isDoubtful = isIn([...changed, ...(ci.skippedAt ?? [])]);
  const sure = ran.filter((test) => !isDoubtful(test));
  return sure.length <= count ? sure : [];
}

/** A crash dump names a file and a function, and no class or parameters. */
function crashedIn(id: string, { sequence }: Located): string | undefined {
  const [only, ...more] = sequence.filter(
    (each) => fileName(each) === fileName(id) && namesIn(each).at(-1) === namesIn(id).at(-1),
  );
  return more.length === 0 ? only : undefined;
}

function fileName(idOrPlace: string): string {
  return idOrPlace.replace(/::.*|:\d+$/s, '').replace(/^.*[\\/]/, '');
}

/** Only failures are compared. A log seldom names its skips, and a test that it lacks may be newer than its commit. */
export function joinWithLog(local: Located, logged: Located): Joined {
  const joined = joinOutcomes(local, logged);
  const diverging = joined.diverging.filter(
    (row) =>
      (isFailure(row.remote) ? !isFailure(row.local) : isFailure(row.local) && row.remote === 'passed') || row.flaky,
  );
  const failing = [
    ...joined.failing,
    ...joined.diverging.filter((row) => !row.flaky && isFailure(row.local) && isFailure(row.remote)),
  ];
  // What this machine never got to has not passed here.
  for (const test of logged.tests.values()) {
    const here = local.tests.get(test.id) ?? missingResult(local, test);
    if (isFailure(test.outcome) && here.outcome === 'not-run')
      diverging.push({ id: test.id, local: 'not-run', remote: test.outcome });
  }
  return { total: joined.total, diverging, failing, notRun: 0 };
}

/** Whether the project has at least half of the log's test files, by name. True if the log names none. */
export function namesProjectFiles({ tests, files = [] }: CiRun, paths: string[]): boolean {
  const stems = new Set(paths.map((path) => path.replace(/^.*\/|\.[^./]*$/g, '')));
  const logged = [...new Set([...(tests?.named ?? []).map(({ id }) => fileOfTest(id)), ...files])];
  const known = logged.filter((file) =>
    namesIn(file)
      .slice(tests?.fromJunit ? 0 : -1)
      .some((name) => stems.has(name)),
  );
  return 2 * known.length >= logged.length;
}

/** JUnit has dots for slashes, and a build may run its tests from a folder of its own, so ids are matched by their ends. */
function idMatcher({ tests, root }: Located, named: Pick<TestResult, 'id'>[]) {
  const files = new Set([...tests.keys()].map(fileOfTest));
  const unnumbered = (id: string) => id.replace(MASKED_NUMBER, '');
  const keyOf = (id: string) =>
    (namesIn(id).at(-1) ?? '') + stableId(unnumbered(withoutGroup(id)), root).replace(/^[^[]*/, '');
  const logged = new Map(
    groupBy(new Set(named.map(({ id }) => id)), unnumbered).map((ids) => [unnumbered(ids[0]), ids]),
  );
  const placeOf = (id: string) => tests.get(id)?.ordinal ?? 0;
  const byEnd = new Map(groupBy(new Set([...tests.keys(), ...files]), keyOf).map((ids) => [keyOf(ids[0]), ids]));
  const byPlace = new Map([...tests.values()].map((test) => [caseKey(test), test.id]));
  return ({ id, module }: Pick<TestResult, 'id' | 'module'>): string | undefined => {
    if ((tests.has(id) && !/\*{3}(?!\d+\])/.test(id)) || (module && files.has(id))) return id;
    // The receipt script puts a case's place among its function's for parameters that may be secret.
    const [, name, place] = /^(.*)\[\*{3}(\d+)\]$/s.exec(id) ?? [];
    if (name) return byPlace.get(`${name} ${place}`);
    const theirs = namesIn(id);
    const alike = (byEnd.get(keyOf(id)) ?? []).filter((candidate) => {
      const [short = [], long = []] = [namesIn(candidate), theirs].sort((a, b) => a.length - b.length);
      return short.join() === long.slice(-short.length).join() && (module || short.length > 1);
    });
    const exact = alike.filter((candidate) => namesIn(candidate).length === theirs.length);
    const ours = (exact.length > 0 ? exact : alike).sort((a, b) => placeOf(a) - placeOf(b));
    // Cases that are masked alike differ only by their place, which a log tells only if it names them all.
    const cases = logged.get(unnumbered(id)) ?? [id];
    return ours.length === cases.length ? ours[cases.indexOf(id)] : undefined;
  };
}

function namesIn(id: string): string[] {
  return functionOfTest(withoutGroup(id))
    .replace(/\.(?:py|txt|rst|md)(?=::|$)/, '')
    .split(/::|[./\\]/)
    .filter(Boolean);
}

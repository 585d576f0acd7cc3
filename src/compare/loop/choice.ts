import { covers, isFailure, type Located, type TestResult, translateId } from '../../outcomes/index.ts';
import type { Result, TestsBySide } from '../../result/index.ts';

export type ChosenTest = Pick<TestResult, 'id' | 'ordinal'>;

/** The tests that differed or failed in one run. */
export interface Choice extends Pick<Located, 'root' | 'rootdir'> {
  tests: ChosenTest[];
  /** The other tests of that run, so that none of them is taken for a chosen one that has gone. */
  others: ChosenTest[];
  /** Failures for which no test can stand, such as a file that no side could collect. */
  unnamed: string[];
}

/** What to run again after a result. `unanswered` are the tests that it was to run again itself, and did not. */
export function chooseAgain(result: Result, bySide: TestsBySide, unanswered: ChosenTest[] = []): Choice {
  const [first = { workspace: undefined, rootdir: undefined }] = result.sides;
  const sides = result.sides.map((side) =>
    (bySide[side.name] ?? []).map((test) => ({ ...test, id: translateId(test.id, side, first) })),
  );
  // The first side's spelling and place win.
  const known = new Map(sides.toReversed().flatMap((tests) => tests.map((test) => [test.id, test])));
  const rows = result.comparisons.flatMap(({ outcomes }) => (outcomes ? [outcomes.diverging, outcomes.failing] : []));
  const failed = sides.length === 1 ? (sides[0] ?? []).filter(({ outcome }) => isFailure(outcome)) : [];

  const chosen = new Map(unanswered.map((test) => [test.id, test]));
  const unnamed: string[] = [];
  for (const id of new Set([...rows.flat(), ...failed].map((row) => row.id))) {
    const test = known.get(id);
    const inside = () => [...known.values()].filter((each) => !each.module && covers(id, each.id));
    const tests = test && !test.module ? [test] : inside();
    if (tests.length === 0) unnamed.push(id);
    for (const each of tests) chosen.set(each.id, { id: each.id, ordinal: each.ordinal });
  }
  const others = (sides[0] ?? [])
    .filter(({ id, module }) => !module && !chosen.has(id))
    .map(({ id, ordinal }) => ({ id, ordinal }));
  return { tests: [...chosen.values()], others, unnamed, root: first.workspace, rootdir: first.rootdir };
}

/** Whether running the chosen tests alone would show if all that was wrong is now right. */
export function isUsable({ tests, unnamed }: Choice): boolean {
  return tests.length > 0 && unnamed.length === 0;
}

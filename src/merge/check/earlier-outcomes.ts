import { selectionOf } from '../../experiment/index.ts';
import { covers, type Outcome, type TestResult } from '../../outcomes/index.ts';
import { isForced, type Survey } from '../prove/index.ts';
import { type BaseRuns, openSandboxFor } from './base-runs.ts';
import type { BaseTests } from './base-tests.ts';

/** Outcomes that source can bring about in a test that nobody has edited, and that keep a run green. */
export const QUIET: Outcome[] = ['skipped', 'xfailed'];

/** By id. `forced` is a pass that some hook made of a failure. */
export type EarlierOutcomes = Map<string, Outcome | 'forced'>;

/** How the tests that do not plainly pass on the new source end with the whole base. */
export async function earlierOutcomes(
  survey: Survey,
  runs: BaseRuns,
  base: BaseTests | undefined,
): Promise<EarlierOutcomes> {
  const { halves, inventory, traces, breaker } = survey;
  const run = base?.run ?? survey.run;
  const failing = base?.failing ?? [];
  const tests = [
    ...failing,
    ...[...run.tests.values()].filter(({ outcome }) => QUIET.includes(outcome)),
    ...inventory.tests.filter((test) => !test.newness && isForced(test)),
    ...quietIn(failing, survey),
  ];
  if (halves.source.size === 0) return new Map(tests.map(({ id }) => [id, run.tests.get(id)?.outcome ?? 'absent']));
  if (tests.length === 0) return new Map();

  breaker.runner.watch(tests, run);
  const conditions = { ...runs.wholeBase, select: selectionOf(tests, false) };
  const { results, notes, reached } = await breaker.runner.trial({
    ...runs.experiment(conditions, 'running some tests without the patch'),
    probe: { plugin: traces.plugin },
    readNote: (data) => (data as { forced?: unknown } | null)?.forced === true || undefined,
  });
  if (await openSandboxFor(reached, results.values(), survey)) return earlierOutcomes(survey, runs, base);
  return new Map(
    [...results].map(([id, { outcome }]) => [id, outcome === 'passed' && notes.has(id) ? 'forced' : outcome]),
  );
}

/** The patch's own tests that do not pass, in files whose base version cannot be imported. */
export function quietIn(failing: TestResult[], { run }: Survey): TestResult[] {
  const modules = failing.filter(({ module }) => module);
  const isQuiet = ({ outcome, module }: TestResult) => !module && QUIET.includes(outcome);
  return [...run.tests.values()].filter((test) => isQuiet(test) && modules.some(({ id }) => covers(id, test.id)));
}

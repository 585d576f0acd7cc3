import { selectionOf } from '../../experiment/index.ts';
import { covers, isFailure, pairTests, type TestResult } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';
import { fileOf, functionOf, type Survey } from '../prove/index.ts';
import type { BaseRuns } from './base-runs.ts';
import type { BaseTests } from './base-tests.ts';
import type { Raised } from './concerns.ts';
import { failingStatement, howItFails } from './failing-statement.ts';
import { lineOf } from './places.ts';
import { casesByFunction, fromRoot } from './successors.ts';

/** The base's tests that the new source itself takes out of the run, as through a list of cases or a plugin. */
export async function lostTests(
  survey: Survey,
  runs: BaseRuns,
  before: Run,
  base: BaseTests | undefined,
): Promise<Raised[]> {
  const { patch, halves, breaker } = survey;
  const now = base?.run ?? survey.run;
  const modules = [...now.tests.values()].filter(({ module }) => module);
  const selected = (run: Run) => casesByFunction([...run.tests.values()].filter(isSelected), run);
  const [had, has] = [selected(before), selected(now)];
  const pairs = pairTests(before, now);
  // An id may change with the source, so a function has lost a case only if it has fewer.
  const lost = [...before.tests.values()].filter((test) => {
    const key = functionOf(fromRoot(test.id, before));
    if (!isSelected(test) || (has.get(key)?.length ?? 0) >= (had.get(key)?.length ?? 0) || isSelected(pairs.get(test)))
      return false;
    return !halves.source.has(fileOf(test.id, before)) && !modules.some(({ id }) => covers(id, test.id));
  });

  const hidden = lost.flatMap((test) => pairs.get(test) ?? []);
  const conditions = { copy: {}, ...base?.conditions, select: selectionOf(hidden, true) };
  breaker.runner.watch(hidden, now);
  const step = 'running the tests that the new source deselects';
  const trial = hidden.length > 0 ? await breaker.runner.trial(runs.experiment(conditions, step)) : undefined;
  const raised: Raised[] = [];
  for (const test of lost) {
    const id = fromRoot(test.id, before);
    const [file = '', ...names] = functionOf(id).split('::');
    const place = { test: test.id, file, line: lineOf(patch.text(file), names), names: [id] };
    raised.push({ ...(await fateOf(trial?.results.get(pairs.get(test)?.id ?? ''), survey)), ...place });
  }
  return raised;
}

async function fateOf(result: TestResult | undefined, survey: Survey): Promise<Raised> {
  const start = 'The base runs it, and the new source';
  if (result?.outcome === 'passed') return { kind: 'removed', detail: `${start} deselects it. It would still pass.` };
  if (!result?.failure || !isFailure(result.outcome))
    return { kind: 'rewritten', detail: `${start} takes it away, as by a shorter list of cases.` };
  const evidence = { code: await failingStatement(result.failure, survey), failure: howItFails(result.failure) };
  return { kind: 'silenced', detail: `${start} deselects it. It would fail.`, ...evidence };
}

function isSelected(test: TestResult | undefined): boolean {
  return !!test && !test.module && test.outcome !== 'deselected';
}

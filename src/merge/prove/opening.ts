import {
  type Disturbed,
  needsOfEach,
  opened,
  Runner,
  reachesOut,
  servicesAmong,
  union,
} from '../../experiment/index.ts';
import { isFailure, type TestResult } from '../../outcomes/index.ts';
import type { Opening } from '../../receipt/index.ts';
import { EXIT_ROW } from '../../result/index.ts';
import { gaveUp, type Job, type Run, type Side } from '../../side/index.ts';
import { listed } from '../../text/words.ts';

/** A control may take this many times as long as the whole plain run before it counts as hung. */
const SLACK = 5;

/** `seen` names the tests or the addresses that showed it, and `runs` is how many it took to find out. */
export interface SuiteNeeds {
  open: Opening[];
  seen: string;
  runs: number;
}

/** What the sandbox must leave open for a suite, given a plain run and one `inside` with only `open` open. */
export async function needsOfSuite(
  job: Job,
  side: Side,
  original: Run,
  inside: Run,
  open: Opening[],
): Promise<SuiteNeeds> {
  const refused = refusedIn(inside, open);
  if (refused) return { open: union(open, ['network']), seen: refused, runs: 0 };
  const timeout = job.settings.timeout ?? job.patience + SLACK * original.seconds;
  const runner = new Runner({ progress: job.progress, timeout });
  const places = [{ copy: {}, ...opened(open) }];
  const needs = await needsOfEach(runner, side, places, disturbedIn(inside, original), inside).catch((error) =>
    Promise.reject(runner.stopped?.cause ?? error),
  );
  const seen = listed([...needs.keys()].filter((id) => id !== EXIT_ROW));
  return { open: union(open, ...[...needs.values()].map((each) => each.open)), seen, runs: runner.runs };
}

/**
 * What the sandbox kept a run from reaching, if anything. Such a run is no evidence whatever its outcomes: a test may
 * answer a refusal by skipping, or by passing without its check.
 */
export function refusedIn({ reached }: Pick<Run, 'reached'>, open: Opening[]): string | undefined {
  if (open.includes('network') || !reachesOut(reached)) return undefined;
  return listed(servicesAmong(reached)) || 'a name server';
}

function disturbedIn(inside: Run, original: Run): Disturbed[] {
  if (gaveUp(inside) && inside.ended !== 'stopped')
    return [{ test: { id: EXIT_ROW, ordinal: 0, outcome: 'failed', seconds: 0, module: true }, wanted: 'passed' }];
  const isDisturbed = ({ id, outcome, module }: TestResult) => {
    // A module has a result of its own only if it was skipped or could not be loaded.
    const before = original.tests.get(id)?.outcome ?? (module ? 'passed' : undefined);
    return isFailure(outcome) || (before === 'passed' && outcome !== 'passed' && outcome !== 'not-run');
  };
  return [...inside.tests.values()]
    .filter(isDisturbed)
    .map((test) => ({ test, wanted: original.tests.get(test.id)?.outcome ?? 'passed' }));
}

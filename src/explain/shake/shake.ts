import type { TwinrunError } from '../../error.ts';
import {
  type Experiment,
  opened,
  Runner,
  type RunnerOptions,
  Stopped,
  selectionOf,
  unlessStopped,
} from '../../experiment/index.ts';
import { isFailure, type TestResult } from '../../outcomes/index.ts';
import type { Result } from '../../result/index.ts';
import type { Run, Side } from '../../side/index.ts';
import { type Answered, type Printer, toFindings, Varies } from '../search/index.ts';
import { groupsOf, permittedPlan, suiteOf } from './groups.ts';
import { type Plan, type PlanOptions, planShake } from './plan.ts';
import { gotWorse, type Played, playRounds, type Round } from './rounds.ts';
import { type Shaken, trace, type Untraceable } from './trace.ts';

export interface ShakeOptions extends RunnerOptions, PlanOptions {
  printer: Printer;
  /** More agents on the same tree, for rounds that run at once. */
  extraSides: Experiment['side'][];
}

export type Shake = Pick<Result, 'findings' | 'alreadyFailing' | 'flaky' | 'notCovered' | 'experiments'> & {
  /** What ended the runs, if it was not the budget. */
  cutShortBy?: TwinrunError;
};

/** Runs the tests of `unvaried` under varied conditions, and traces each change to its cause. */
export async function shake(side: Side, unvaried: Run, options: ShakeOptions): Promise<Shake> {
  const receipt = unvaried.receipt ?? {};
  const tests = [...new Set(unvaried.sequence)].flatMap((id) => unvaried.tests.get(id) ?? []);
  const runner = new Runner(options);
  const whole = planShake(receipt, tests, options);
  const plan: Plan = { rounds: [], notCovered: whole.notCovered };
  const played: Played = { rounds: [], notCovered: [], broke: [] };
  const answers: Answered[] = [];
  const others: Record<'flaky' | Untraceable | 'unsettled', string[]> = {
    flaky: [],
    located: [],
    twoClocks: [],
    unsettled: [],
  };
  const groups = whole.rounds.length > 0 ? await unlessStopped(groupsOf(runner, side, tests, unvaried)) : [];
  if (!groups) plan.rounds = whole.rounds;

  for (const group of groups ?? []) {
    const { open } = group;
    const own = await permittedPlan(side, group, planShake(receipt, group.tests, options));
    const suite = suiteOf(group.tests);
    runner.watch(group.tests, unvaried);
    const base = { select: suite, ...opened(open) };
    const { rounds, notCovered, broke } = await playRounds(
      runner,
      [side, ...options.extraSides],
      base,
      own.rounds,
      group.tests,
    );
    plan.rounds.push(...own.rounds);
    played.rounds.push(...rounds);
    played.notCovered.push(...own.notCovered, ...notCovered);
    played.broke.push(...broke);

    const changed = group.tests.filter((test) => rounds.some((round) => isWorthTracing(test, round)));
    runner.watch(changed, unvaried);
    const selections = { suite, sequence: selectionOf(group.tests, true), changed: selectionOf(changed, true) };
    const shaken: Shaken = { runner, side, isLocal: !side.host, receipt, rounds, open, ...selections };
    for (const test of changed) {
      const traced = await trace(shaken, test).catch((error) => {
        if (error instanceof Stopped) return 'unsettled' as const;
        if (error instanceof Varies) return 'flaky' as const;
        throw error;
      });
      if (typeof traced === 'string') others[traced].push(test.id);
      else answers.push(...traced);
    }
  }

  const { rounds } = played;
  runner.watch(
    answers.map(({ target }) => target.test),
    unvaried,
  );
  const findings = await toFindings(answers, side.name, options.printer, unvaried, 1);
  const accountedFor = new Set([...others.flaky, ...findings.map(({ test }) => test)]);
  const located = others.located.map(
    (id) => `${id} changes in any copy of the project, so what was varied there says nothing of it`,
  );
  return {
    findings,
    alreadyFailing: [...unvaried.tests.values()]
      .filter(({ id, outcome }) => isFailure(outcome) && !accountedFor.has(id))
      .map(({ id }) => id),
    flaky: others.flaky,
    cutShortBy: runner.stopped?.cause,
    notCovered: [
      ...new Set([
        ...plan.notCovered,
        ...played.notCovered,
        ...located,
        ...others.twoClocks.map(
          (id) =>
            `${id} changes when the clock moves by just a week or two; it may compare Python's time with another clock`,
        ),
        ...unplayed(plan.rounds, rounds, runner.stopped?.message),
      ]),
    ],
    experiments: {
      runs: runner.runs + 1,
      stopped: runner.stopped?.message ?? null,
      seed: options.seed,
      tests: tests.length,
      suiteRuns: rounds.length,
      covered: coverage(rounds),
      broke: played.broke,
      unsettled: others.unsettled,
    },
  };
}

function isWorthTracing(test: TestResult, { changed }: Round): boolean {
  const now = changed.get(test.id);
  return !!now && (isFailure(test.outcome) ? now.outcome === 'passed' : gotWorse(test, now));
}

function coverage(rounds: Round[]): Record<string, string[]> {
  const covered: Record<string, string[]> = {};
  for (const { field, label } of new Set(rounds.flatMap(({ moves }) => moves)))
    covered[field] = [...new Set([...(covered[field] ?? []), label])];
  return Object.fromEntries(Object.entries(covered).sort());
}

function unplayed(planned: Round['moves'][], played: Round[], stopped: string | undefined): string[] {
  return stopped && played.length < planned.length
    ? [`${planned.length - played.length} of ${planned.length} varied runs: ${stopped}`]
    : [];
}

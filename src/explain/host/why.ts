import { Runner, type RunnerOptions, unlessStopped } from '../../experiment/index.ts';
import { severity, type TestRow } from '../../outcomes/index.ts';
import { Consent, type ConsentOptions, Swaps } from '../../packages/index.ts';
import type { Finding } from '../../result/index.ts';
import type { Run, Side } from '../../side/index.ts';
import { type Answered, type Explanation, isLeftOut, type Printer, type Target, toFindings } from '../search/index.ts';
import type { Question } from './baselines.ts';
import { explain } from './explain.ts';
import { type Divergence, divergenceOf, selectionsFor } from './selections.ts';

/** A side that is still open, and its run in the comparison. */
export interface SideWithRun {
  side: Side;
  run: Run;
}

export interface Answers {
  findings: Finding[];
  runs: number;
  stopped: string | undefined;
  /** Packages are left as suspects that --swap-packages would have tried. */
  needsConsent: boolean;
}

export interface WhyOptions extends RunnerOptions, ConsentOptions {
  printer: Printer;
  /** How often each side has run already. */
  repeat: number;
}

/** The cause of each test that diverges between this machine and one host. */
export async function why(
  local: SideWithRun,
  host: SideWithRun,
  rows: TestRow[],
  options: WhyOptions,
): Promise<Answers> {
  const divergences = rows.map((row) => divergenceOf(row, local.run, host.run));
  const selectionsOf = selectionsFor(divergences, local.run, host.run);
  const runner = new Runner(options);
  const consent = new Consent(options.printer.job, host.side, options);
  const here = { side: local.side, receipt: local.run.receipt ?? {} };
  const there = { side: host.side, receipt: host.run.receipt ?? {} };
  const sides = {
    local: { ...here, where: 'local', swaps: new Swaps(here, there, consent, runner) },
    remote: { ...there, where: 'remote', swaps: new Swaps(there, here, consent, runner) },
  } as const;
  const tests = divergences.map(({ test }) => test);
  runner.watch(tests, local.run);

  const answers: Answered[] = [];
  for (const [index, divergence] of divergences.entries()) {
    const row = rows[index] as TestRow;
    const [bad, good] = isLocalWorse(divergence) ? (['local', 'remote'] as const) : (['remote', 'local'] as const);
    const target = targetOf(runner, row, divergence, bad);
    const question: Question = {
      target,
      failing: sides[bad],
      passing: sides[good],
      selections: selectionsOf(divergence),
    };
    const explanation = await unlessCutShort('it has not been rerun on both sides', (tell) =>
      explain(question, !!row.flaky, tell),
    );
    answers.push({ target, side: sides[bad].side.name, explanation });
  }
  const findings = await toFindings(answers, host.side.name, options.printer, local.run, 2 * options.repeat);
  const needsConsent = consent.wasMissing && findings.some(({ kind }) => kind === 'narrowed');
  return { findings, runs: runner.runs, stopped: runner.cutShort, needsConsent };
}

/** `bad` is the side whose outcome is to be explained. */
export function targetOf(runner: Runner, row: TestRow, divergence: Divergence, bad: 'local' | 'remote'): Target {
  const good = bad === 'local' ? 'remote' : 'local';
  return {
    runner,
    test: divergence.test,
    bad: { outcome: row[bad], failure: row[`${bad}Failure`] },
    good: divergence.test.module && !divergence[good].module ? 'passed' : row[good],
  };
}

/** After a stop, a test whose experiments have all been run for another still gets its answer. */
export async function unlessCutShort(
  start: string,
  work: (tell: (news: string) => void) => Promise<Explanation>,
): Promise<Explanation> {
  const known = [start];
  const explanation = await unlessStopped(work((news) => known.push(news)));
  return (
    explanation ?? {
      kind: 'unexplained',
      causes: [],
      unfinished: true,
      detail: `the search was cut short; ${known.at(-1)}`,
    }
  );
}

/** A test that one side left out or could not collect is explained as that, however it fared on the other. */
function isLocalWorse({ local, remote }: Divergence): boolean {
  if (!local.module !== !remote.module) return !!local.module;
  if (isLeftOut(local.outcome) !== isLeftOut(remote.outcome)) return isLeftOut(local.outcome);
  return severity(local.outcome) > severity(remote.outcome);
}

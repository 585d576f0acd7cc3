import { inCopy, opened, Runner } from '../../experiment/index.ts';
import { isFailure, type TestRow } from '../../outcomes/index.ts';
import { Consent, Swaps } from '../../packages/index.ts';
import { combine, fieldOfVariable, type Move, type Opening } from '../../receipt/index.ts';
import {
  type Answers,
  divergenceOf,
  type SideWithRun,
  selectionsFor,
  targetOf,
  unlessCutShort,
  type WhyOptions,
} from '../host/index.ts';
import { type Answered, type Explanation, isLeftOut, toFindings } from '../search/index.ts';
import { explainFromLog } from './explain.ts';
import type { LoggedJob } from './job.ts';
import { movesToJob } from './moves.ts';
import { CAPTURE_STEP } from './unexplained.ts';

const RARE_RUNS = 15;

/** The cause of each test whose outcome in a log is not this machine's. Every experiment runs here. */
export async function whyFromLog(
  local: SideWithRun,
  job: LoggedJob,
  rows: TestRow[],
  options: WhyOptions,
): Promise<Answers> {
  const { side, run } = local;
  const { name } = job.ci;
  const receipt = run.receipt ?? {};
  const runner = new Runner(options);
  const logged = { name, host: undefined, onThisMachine: false, packages: undefined };
  const consent = new Consent(options.printer.job, logged, options);
  const swaps = new Swaps({ side, receipt }, { side: logged, receipt: job.receipt }, consent, runner);
  const { config, settings } = options.printer.job;
  const pinned = Object.keys({ ...config.local.env, ...settings.env }).map(fieldOfVariable);
  const moves = movesToJob(job, receipt, pinned);
  const cases = rows.map((row) => ({
    row,
    divergence: divergenceOf(row, run, job.tests),
    obstacle: obstacleOf(row, job),
  }));
  const divergences = cases.flatMap(({ divergence, obstacle }) => (obstacle ? [] : divergence));
  runner.watch(
    divergences.map(({ test }) => test),
    run,
  );

  const asHere = selectionsFor(divergences, run, job.tests);
  let asShuffled: Promise<typeof asHere> | undefined;
  /** The plugin gives the job's order again, under its seed. */
  const learnOrder = async (made: Move[], open?: Opening[]) => {
    if (job.ci.order || !job.ci.shuffle || (job.ci.workers ?? 0) > 1) return asHere;
    const conditions = combine(
      inCopy(side),
      opened(open),
      ...made.flatMap((move) => (move.field === 'order' ? [] : move.conditions)),
    );
    const collect = () =>
      side.run({
        conditions,
        args: [...settings.args, '--collect-only'],
        probe: { experiment: true },
        timeout: options.timeout,
      });
    const { sequence } = await runner.prepare(`shuffling as ${name} did`, collect);
    const tests = new Map([...run.tests, ...job.tests.tests]);
    return sequence.length > 0 ? selectionsFor(divergences, run, { ...job.tests, tests, sequence }) : asHere;
  };

  const answers: Answered[] = [];
  const suite = run.sequence.flatMap((id) => run.tests.get(id) ?? []);
  for (const { row, divergence, obstacle } of cases) {
    const mends = isFailure(row.local);
    const target = { ...targetOf(runner, row, divergence, mends ? 'local' : 'remote'), isFromLog: !mends };
    const selections = [
      async () => asHere(divergence)[0],
      async (made: Move[], open?: Opening[]) => {
        asShuffled ??= learnOrder(made, open);
        return (await asShuffled)(divergence)[1];
      },
    ];
    const question = {
      target,
      job,
      side,
      receipt,
      swaps,
      mends,
      moves,
      pinned,
      selections,
      suite,
      repeat: Math.max(RARE_RUNS, options.repeat),
    };
    const explanation =
      obstacle ?? (await unlessCutShort('it has not been rerun', (tell) => explainFromLog(question, tell)));
    answers.push({ target, side: mends ? side.name : name, explanation });
  }
  const findings = await toFindings(answers, name, options.printer, run, options.repeat);
  const needsConsent = consent.wasMissing && findings.some(({ kind }) => kind === 'unexplained' || kind === 'narrowed');
  return { findings, runs: runner.runs, stopped: runner.cutShort, needsConsent };
}

/** The answer for a test that no experiment could settle. */
function obstacleOf({ local, remote, remoteFailure }: TestRow, { ci, checkout }: LoggedJob): Explanation | undefined {
  const answer = (detail: string, step: string): Explanation => ({ kind: 'unexplained', causes: [], detail, step });
  if (local === 'absent') {
    const commit = checkout?.source === 'assumed' ? ci.commits[0] : checkout?.id;
    const step = commit
      ? `Check out the job's commit, ${commit.slice(0, 12)}, and run this again.`
      : "Check out the job's commit, and run this again.";
    return answer('the run here has no such test', `${step} If only your own arguments leave it out, drop them.`);
  }
  if (isLeftOut(local) || local === 'not-run')
    return answer('it did not run here', 'Give arguments after -- that run it, and no -x.');
  if (!isFailure(local) && remote !== 'crashed' && remote !== 'timeout' && !remoteFailure?.type)
    return answer(
      `${ci.name} does not show its exception, so twinrun cannot tell whether a failure here is the same one`,
      CAPTURE_STEP,
    );
  return undefined;
}

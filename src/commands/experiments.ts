import { interrupted } from '../error.ts';
import { Turns, watchEdits } from '../experiment/index.ts';
import type { Printer } from '../explain/index.ts';
import { type Result, withError } from '../result/index.ts';
import type { Run } from '../side/index.ts';
import { commandLine } from './command-line.ts';
import type { Session } from './session.ts';

/** Without --timeout, an experiment counts as hung after this many times the first run, and a margin. */
const HUNG_FACTOR = 5;

/** What `why` and `shake` both give their experiments. */
export async function runnerOptions(session: Session, first: Run[], local: Printer['local']) {
  const { job, options, progress } = session;
  const edited = watchEdits(job.project.root, await job.tree(), (text) => progress.notice(text));
  const timeout = options.timeout ?? job.patience + HUNG_FACTOR * Math.max(...first.map(({ seconds }) => seconds));
  return {
    progress,
    budget: options.budget,
    edited,
    timeout,
    printer: printerOf(session, local),
    turns: new Turns(options),
  };
}

export function printerOf(session: Session, local: Printer['local']): Printer {
  const { job, folder } = session;
  let replays = 0;
  return {
    job,
    local,
    runLine: ({ host, replay, repeat = 1 }) =>
      commandLine('run', session, { host: host ? [host] : [], replay, repeat, 'swap-packages': false }),
    newReplayFile: () => folder.file(`replay-${++replays}.json`),
  };
}

/** What `why` gives its experiments, on two sides or from a log. */
export async function whyOptions(session: Session, first: Run[], local: Printer['local']) {
  const { repeat, 'swap-packages': swapPackages } = session.options;
  const { askYesOrNo } = session.progress;
  const ask = askYesOrNo && ((question: string) => askYesOrNo(question, session.signal));
  return { ...(await runnerOptions(session, first, local)), repeat, swapPackages, ask };
}

export function announceExperiments({ progress }: Pick<Session, 'progress'>): void {
  progress.notice('Rerunning tests to find the cause. Ctrl-C stops it.', { whileRunning: true });
}

/** Ctrl-C ends the experiments, and keeps what they showed. */
export function unlessInterrupted(result: Result, { signal }: Session): Result {
  return signal.aborted ? withError(result, interrupted()) : result;
}

import type { Printer } from '../diagnose/index.ts';
import { interrupted } from '../error.ts';
import type { LabOptions } from '../experiment/index.ts';
import { asProblem, makeResult, type Result } from '../result/index.ts';
import type { Run } from '../side/index.ts';
import { commandLine } from './command-line.ts';
import type { Invocation } from './invocation.ts';
import type { Session } from './session.ts';

/** Without --timeout, an experiment counts as hung after this many times the first run, and a margin. */
const HUNG_FACTOR = 5;

/** What `why` and `shake` both give their experiments. The budget starts now. */
export function labOptions(
  { options, terminal }: Invocation,
  session: Session,
  first: Run[],
  local: Printer['local'],
): LabOptions & { printer: Printer } {
  const { job, folder } = session;
  let replays = 0;
  return {
    progress: terminal,
    deadline: options.budget ? AbortSignal.timeout(Math.min(Math.ceil(options.budget * 1000), 2 ** 31 - 1)) : undefined,
    timeout: options.timeout ?? job.patience + HUNG_FACTOR * Math.max(...first.map(({ seconds }) => seconds)),
    printer: {
      job,
      local,
      runLine: ({ host, replay }) => commandLine('run', options, { host: host ? [host] : [], replay }),
      newReplayFile: () => folder.file(`replay-${++replays}.json`),
    },
  };
}

/** Ctrl-C ends the experiments, and keeps what they showed. */
export function unlessInterrupted(result: Result, { signal }: Invocation): Result {
  return signal.aborted
    ? makeResult(result.command, 'interrupted', { ...result, error: asProblem(interrupted()) })
    : result;
}

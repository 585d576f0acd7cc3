import { incomplete, TwinrunError } from '../error.ts';
import { groupBy } from '../group-by.ts';
import { type Receipt, storable } from '../receipt/index.ts';
import { asProblem, countsOf, type Evidence, faultOf, type SideResult } from '../result/index.ts';
import type { Run, Side } from '../side/index.ts';

/** In the place of a test's id, the probe's marks on a change that twinrun made itself, and on one that tests used. */
const [TWINRUN, USED] = ['twinrun', 'twinrun:used'];

/** What became of one side in a command, however far it got. */
export interface SideRecord {
  name: string;
  side?: Side;
  receipt?: Receipt;
  run?: Run;
  /** Why it has no run. */
  error?: TwinrunError;
}

/** A side's own error is data, so that the other sides go on. Ctrl-C and bugs are not. */
export function sideError(error: unknown): TwinrunError {
  if (error instanceof TwinrunError && error.verdict !== 'interrupted') return error;
  throw error;
}

/** A side without a run has been given up, or its run is yet to end. */
export function evidenceOf({ name, receipt, run, error }: SideRecord): Evidence {
  const problem =
    error ?? (run ? run.problem : incomplete('stopped', `The run on ${name} was stopped.`, 'Run it again.'));
  return run?.receipt ? { ...run, problem } : { side: name, receipt: receipt ?? null, problem };
}

/** `withheld` leaves out all that speaks of outcomes. */
export function sideResult(record: SideRecord, withheld = false): SideResult {
  const { name, side, run } = record;
  const evidence = evidenceOf(record);
  const tests = run && !withheld ? [...run.tests.values()] : [];
  return {
    name,
    receipt: evidence.receipt && storable(evidence.receipt),
    exitCode: withheld ? null : (run?.exitCode ?? null),
    counts: withheld ? {} : countsOf(evidence),
    error: asProblem(withheld && run?.receipt ? undefined : faultOf(evidence)),
    workspace: side?.root,
    synced: side?.host?.sync,
    config: side?.host?.file,
    mirror: side?.mirror,
    sent: side?.sent,
    ...(run && {
      seconds: Math.round(run.seconds * 1000) / 1000,
      log: run.log,
      rootdir: run.rootdir,
      sessions: run.sessions.length,
      changed: run.changes.filter(({ by }) => by !== TWINRUN && by !== USED),
      adjusted: adjustedIn(run),
      passedOnRerun: tests.filter((test) => test.reruns && test.outcome === 'passed').map(({ id }) => id),
      leftovers: run.leftovers,
    }),
  };
}

/** Each of xdist's workers reports for itself. */
function adjustedIn({ changes }: Run): SideResult['adjusted'] {
  const own = changes.filter(({ by }) => by === TWINRUN || by === USED);
  return groupBy(own, ({ field }) => field).map((reports) => ({
    field: reports[0].field,
    to: reports[0].to,
    used: reports.some(({ by }) => by === USED),
  }));
}

import type { Visit } from '../compare/index.ts';
import { Lab, type LabOptions, Stopped } from '../experiment/index.ts';
import { severity, type TestResult, type TestRow } from '../outcomes/index.ts';
import type { Comparison, Finding } from '../result/index.ts';
import type { Run } from '../side/index.ts';
import { contextsFor, type Divergence } from './contexts.ts';
import { explain, type Inquiry } from './explain.ts';
import { type Answered, toFindings } from './findings.ts';
import type { Party } from './premise.ts';
import type { Printer } from './reproduce.ts';
import { isLeftOut } from './subject.ts';

export interface Diagnosis {
  findings: Finding[];
  runs: number;
  stopped: string | undefined;
}

export interface WhyOptions extends LabOptions {
  printer: Printer;
  /** How often each side has run already. */
  repeat: number;
}

/** The cause of each test that diverges between this machine and one host. Both sides must still be open. */
export async function why(local: Visit, host: Visit, comparison: Comparison, options: WhyOptions): Promise<Diagnosis> {
  const rows = comparison.outcomes?.diverging ?? [];
  const [here, there] = [local.run, host.run];
  if (!local.side || !host.side || !here?.receipt || !there?.receipt)
    return { findings: [], runs: 0, stopped: undefined };
  const parties: Record<Party['where'], Party> = {
    local: { side: local.side, where: 'local', receipt: here.receipt },
    remote: { side: host.side, where: 'remote', receipt: there.receipt },
  };
  const divergences = rows.map((row) => divergenceOf(row, here, there));
  const contextsOf = contextsFor(divergences, here, there);
  const lab = new Lab(options);
  lab.watch(
    divergences.map(({ test }) => test),
    here.root,
  );

  const answers: Answered[] = [];
  for (const [index, divergence] of divergences.entries()) {
    const row = rows[index] as TestRow;
    const [bad, good] = isWorse(row.local, row.remote)
      ? (['local', 'remote'] as const)
      : (['remote', 'local'] as const);
    const inquiry: Inquiry = {
      subject: {
        lab,
        test: divergence.test,
        bad: { outcome: row[bad], failure: row[`${bad}Failure`] },
        good: row[good],
      },
      failing: parties[bad],
      passing: parties[good],
      contexts: contextsOf(divergence),
      counts: {
        [local.name]: row.localRepeats ?? { [row.local]: 1 },
        [host.name]: row.remoteRepeats ?? { [row.remote]: 1 },
      },
      progress: 'it has not been rerun on both sides',
    };
    // After a stop, a test whose experiments have all been run for another still gets its answer.
    const explanation = await explain(inquiry).catch((error) => {
      if (!(error instanceof Stopped)) throw error;
      return {
        kind: 'unexplained' as const,
        causes: [],
        unfinished: true,
        detail: `the search was cut short; ${inquiry.progress}`,
      };
    });
    answers.push({ subject: inquiry.subject, side: parties[bad].side.name, explanation });
  }
  const findings = await toFindings(answers, host.name, options.printer, here, 2 * options.repeat);
  return { findings, runs: lab.runs, stopped: lab.stopped };
}

/** A test that one side left out is explained as left out, however it fared on the other. */
function isWorse(one: TestRow['local'], other: TestRow['local']): boolean {
  return isLeftOut(one) === isLeftOut(other) ? severity(one) > severity(other) : isLeftOut(one);
}

function divergenceOf(row: TestRow, local: Run, remote: Run): Divergence {
  const [here, there] = [local.tests.get(row.id), remote.tests.get(row.remoteId ?? row.id)];
  const module = here?.module ?? there?.module;
  const test: TestResult = {
    id: row.id,
    ordinal: (here ?? there)?.ordinal ?? 0,
    outcome: row.local,
    seconds: 0,
    module,
  };
  if (isLeftOut(row.remote)) test.outcome = row.remote;
  return {
    test,
    local: { ...(here ?? test), outcome: row.local },
    remote: { ...(there ?? test), outcome: row.remote },
  };
}

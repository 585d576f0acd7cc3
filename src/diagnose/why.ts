import type { Visit } from '../compare/index.ts';
import { Lab, type LabOptions, Stopped } from '../experiment/index.ts';
import { severity, type TestResult, type TestRow, translateId } from '../outcomes/index.ts';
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
    here,
  );

  const answers: Answered[] = [];
  for (const [index, divergence] of divergences.entries()) {
    const row = rows[index] as TestRow;
    const [bad, good] = isLocalWorse(divergence) ? (['local', 'remote'] as const) : (['remote', 'local'] as const);
    const inquiry: Inquiry = {
      subject: {
        lab,
        test: divergence.test,
        bad: { outcome: row[bad], failure: row[`${bad}Failure`] },
        good: divergence.test.module && !divergence[good].module ? 'passed' : row[good],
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

/** A test that one side left out or could not collect is explained as that, however it fared on the other. */
function isLocalWorse({ local, remote }: Divergence): boolean {
  if (!local.module !== !remote.module) return !!local.module;
  if (isLeftOut(local.outcome) !== isLeftOut(remote.outcome)) return isLeftOut(local.outcome);
  return severity(local.outcome) > severity(remote.outcome);
}

function divergenceOf(row: TestRow, local: Run, remote: Run): Divergence {
  const [here, there] = [local.tests.get(row.id), remote.tests.get(row.remoteId ?? translateId(row.id, local, remote))];
  const outcome = isLeftOut(row.remote) ? row.remote : row.local;
  const test: TestResult = { id: row.id, ordinal: (here ?? there)?.ordinal ?? 0, outcome, seconds: 0 };
  return {
    test: { ...test, module: here?.module ?? there?.module },
    local: { ...(here ?? test), outcome: row.local },
    remote: { ...(there ?? test), outcome: row.remote },
  };
}

import { explain } from '../../src/diagnose/explain.ts';
import type { Explanation } from '../../src/diagnose/findings.ts';
import type { Party } from '../../src/diagnose/premise.ts';
import type { Subject } from '../../src/diagnose/subject.ts';
import { Lab } from '../../src/experiment/index.ts';
import type { TestResult } from '../../src/outcomes/index.ts';
import type { Conditions, Receipt } from '../../src/receipt/index.ts';
import type { Run, RunOptions } from '../../src/side/index.ts';

export const TEST: TestResult = { id: 'test_a.py::test_a', ordinal: 0, outcome: 'passed', seconds: 0 };

/** All that a simulated test can depend on. Variables are hidden ones, and a seed of null is random. */
export interface World {
  umask: number;
  root: boolean;
  seed: number | null;
  env: Record<string, string>;
}

/** Whether the test fails, or the message that it fails with. */
export type Fails = (world: World) => boolean | string;

/** A side with one test and no process, for decisions that take hundreds of runs to check. */
export function party(where: Party['where'], own: Partial<World>, fails: Fails): Party {
  const start = { umask: 0o022, root: false, seed: 0, env: {}, ...own };
  const run = async ({ conditions = {} }: RunOptions = {}) => {
    const world = under(conditions, start);
    const message = fails(world);
    const failure = typeof message === 'string' ? { type: 'AssertionError', message } : undefined;
    const tests = new Map([[TEST.id, { ...TEST, outcome: message ? 'failed' : 'passed', failure }]]);
    return {
      receipt: receiptOf(world),
      tests,
      sequence: [TEST.id],
      collected: true,
      ended: 'exited',
      listings: {},
    } as Run;
  };
  return { side: { name: where, run }, where, receipt: receiptOf(start) };
}

export function subject(message?: string): Subject {
  const lab = new Lab({ progress: { stage() {} }, timeout: 1 });
  lab.watch([TEST], {});
  const failure = message ? { type: 'AssertionError', message } : undefined;
  return { lab, test: TEST, bad: { outcome: 'failed', failure }, good: 'passed' };
}

/** What `why` says of a test that passed here and failed on a host. */
export function explainWith(
  local: Partial<World>,
  remote: Partial<World>,
  fails: Fails,
  message?: string,
): Promise<Explanation> {
  const [failing, passing] = [party('remote', remote, fails), party('local', local, fails)];
  return explain({
    subject: subject(message),
    failing,
    passing,
    contexts: [{ suite: false }],
    counts: {},
    progress: '',
  });
}

function under({ umask, env: { PYTHONHASHSEED: seed, ...changes } = {} }: Conditions, own: World): World {
  const env = Object.fromEntries(Object.entries(own.env).filter(([name]) => changes[name] !== null));
  return { ...own, umask: umask ?? own.umask, seed: seed ? Number(seed) : own.seed, env };
}

function receiptOf({ umask, root, seed, env }: World): Receipt {
  const digests = Object.entries(env).map(([name, digest]) => [name, { digest }]);
  return {
    umask,
    user: { root },
    hashseed: { declared: seed?.toString() ?? null, effective: seed },
    env: Object.fromEntries(digests),
  };
}

import { Runner } from '../../src/experiment/index.ts';
import { explain } from '../../src/explain/explain.ts';
import { hostProblem } from '../../src/explain/host/problem.ts';
import type { Answer, Start } from '../../src/explain/problem.ts';
import type { Target } from '../../src/explain/search/index.ts';
import type { BriefFailure, TestResult } from '../../src/outcomes/index.ts';
import type { Conditions, Receipt } from '../../src/receipt/index.ts';
import { factsText } from '../../src/report/facts.ts';
import type { Run, RunOptions } from '../../src/side/index.ts';

export const TEST: TestResult = { id: 'test_a.py::test_a', ordinal: 0, outcome: 'passed', seconds: 0 };

/** All that a simulated test can depend on. Variables are hidden ones, and a seed of null is random. */
export interface World {
  umask: number;
  root: boolean;
  seed: number | null;
  env: Record<string, string>;
  inCopy: boolean;
}

/** Whether the test fails, or the message that it fails with. */
export type Fails = (world: World) => boolean | string | BriefFailure;

/** A side with one test and no process, for decisions that take hundreds of runs to check. */
export function simulatedSide(where: Start['where'], own: Partial<World>, fails: Fails): Start {
  const start = { umask: 0o022, root: false, seed: 0, env: {}, inCopy: false, ...own };
  const run = async ({ conditions = {} }: RunOptions = {}) => {
    const world = under(conditions, start);
    const message = fails(world);
    const failure =
      typeof message === 'string'
        ? { type: 'AssertionError', message }
        : typeof message === 'object'
          ? message
          : undefined;
    const tests = new Map([[TEST.id, { ...TEST, outcome: message ? 'failed' : 'passed', failure }]]);
    return {
      receipt: receiptOf(world),
      tests,
      sequence: [TEST.id],
      collected: true,
      ended: 'exited',
      listings: {},
      reached: [] as string[],
    } as Run;
  };
  return { side: { name: where, run, restore: async () => {}, created: new Set() }, where, receipt: receiptOf(start) };
}

export function target(message?: string, random?: () => number): Target {
  const runner = new Runner({ progress: { stage() {} }, timeout: 1, random });
  runner.watch([TEST], {});
  const failure = message ? { type: 'AssertionError', message } : undefined;
  return { runner, test: TEST, bad: { outcome: 'failed', failure }, good: 'passed' };
}

/** What `why` says of a test that passed here and failed on a host. */
export function explainWith(
  local: Partial<World>,
  remote: Partial<World>,
  fails: Fails,
  message?: string,
  random?: () => number,
) {
  return explainSides(
    target(message, random),
    simulatedSide('remote', remote, fails),
    simulatedSide('local', local, fails),
  );
}

export async function explainSides(target: Target, failing: Start, passing: Start) {
  return inWords(await explain(hostProblem(target, failing, passing, [{ suite: false }])));
}

export function inWords(answer: Answer) {
  return { ...answer, detail: factsText(answer.detail) };
}

function under({ umask, copy, env: { PYTHONHASHSEED: seed, ...changes } = {} }: Conditions, own: World): World {
  const env = Object.fromEntries(Object.entries(own.env).filter(([name]) => changes[name] !== null));
  return { ...own, umask: umask ?? own.umask, seed: seed ? Number(seed) : own.seed, env, inCopy: !!copy };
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

import { Runner } from '../../src/experiment/index.ts';
import { explain } from '../../src/explain/explain.ts';
import { hostProblem } from '../../src/explain/host/problem.ts';
import type { Answer, Start } from '../../src/explain/problem.ts';
import type { Target } from '../../src/explain/search/index.ts';
import type { BriefFailure, TestResult } from '../../src/outcomes/index.ts';
import type { Conditions, Receipt } from '../../src/receipt/index.ts';
import { factsText } from '../../src/report/facts.ts';
import type { Run, RunOptions, Uses } from '../../src/side/index.ts';

const DAY = 86_400;

export const TEST: TestResult = { id: 'test_a.py::test_a', ordinal: 0, outcome: 'passed', seconds: 0 };

/** All that a simulated test can depend on. Variables are hidden ones, and a seed of null is random. */
export interface World {
  umask: number;
  root: boolean;
  seed: number | null;
  env: Record<string, string>;
  inCopy: boolean;
  /** Days by which Python's clock is ahead. */
  days: number;
  /** How many times slower it runs. */
  slow: number;
  /** What the test runs besides Python code. */
  unseen: Uses['unseen'];
}

/** Whether the test fails, or the message that it fails with. */
export type Fails = (world: World) => boolean | string | BriefFailure;

/** A side with one test and no process, for decisions that take hundreds of runs to check. */
export function simulatedSide(where: Start['where'], own: Partial<World>, fails: Fails): Start {
  const unseen = { programs: [], compiled: [] };
  const start = { umask: 0o022, root: false, seed: 0, env: {}, inCopy: false, days: 0, slow: 1, unseen, ...own };
  // Measuring a rate repeats one experiment a hundred times.
  const states = new WeakMap<Conditions, ReturnType<typeof stateUnder>>();
  const run = async ({ conditions = {} }: RunOptions = {}) => {
    const { world, receipt } = states.get(conditions) ?? stateUnder(conditions, start);
    states.set(conditions, { world, receipt });
    const message = fails(world);
    const failure =
      typeof message === 'string'
        ? { type: 'AssertionError', message }
        : typeof message === 'object'
          ? message
          : undefined;
    const tests = new Map([[TEST.id, { ...TEST, outcome: message ? 'failed' : 'passed', failure }]]);
    const uses: Uses = { touched: [], variables: [], hosts: [], unseen: world.unseen, wall: 0 };
    return {
      receipt,
      tests,
      sequence: [TEST.id],
      collected: true,
      ended: 'exited',
      listings: {},
      trace: { touches: new Map(), uses: new Map([[TEST.id, uses]]) },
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

function stateUnder(conditions: Conditions, start: World): { world: World; receipt: Receipt } {
  const world = under(conditions, start);
  const clock = { skew: world.days * DAY, moved: (world.days - start.days) * DAY };
  return { world, receipt: { ...receiptOf(world), clock } };
}

function under(
  { umask, copy, clock, slow = 1, env: { PYTHONHASHSEED: seed, ...changes } = {} }: Conditions,
  own: World,
): World {
  const env = Object.fromEntries(Object.entries(own.env).filter(([name]) => changes[name] !== null));
  const days = own.days + (clock && 'shift' in clock ? clock.shift / DAY : 0);
  return { ...own, umask: umask ?? own.umask, seed: seed ? Number(seed) : own.seed, env, inCopy: !!copy, days, slow };
}

function receiptOf({ umask, root, seed, env, days }: World): Receipt {
  const digests = Object.entries(env).map(([name, digest]) => [name, { digest }]);
  return {
    umask,
    user: { root },
    clock: { skew: days * DAY },
    hashseed: { declared: seed?.toString() ?? null, effective: seed },
    env: Object.fromEntries(digests),
  };
}

import { permitted, type Selection } from '../../experiment/index.ts';
import type { Move } from '../../receipt/index.ts';
import type { Attempt, Baseline, Fact, Problem, Scopes } from '../problem.ts';
import {
  causeFields,
  experimentOf,
  hasSameMessage,
  keyOf,
  learnFrom,
  observe,
  orderMove,
  readingIn,
  STARTS_AS,
  type Target,
} from '../search/index.ts';
import { packagesOf, packageTiers } from '../swaps.ts';
import { optionMoves } from './command.ts';
import { guessedOrders, guessesHere, resolvedPackages, slownessDoubts } from './guesses.ts';
import type { LogEvidence, LoggedJob } from './job.ts';
import { unexplained } from './unexplained.ts';

/**
 * The job cannot be run, so this machine is moved toward what its log says. `failsHere` if the job passed.
 * `jobOrder` gives the job's order of the tests before this one, which may take a run under the moves made so far.
 */
export function logProblem(
  target: Target,
  evidence: LogEvidence,
  failsHere: boolean,
  scopes: Scopes,
  jobOrder: (own: Baseline, made: Move[]) => Promise<Selection | undefined>,
): Problem {
  const { job, here } = evidence;
  const { ci } = job;
  // The seeds are not the job's own, so that a difference in them stays one.
  const pinned = ci.shuffle && { shuffleSeed: ci.shuffle.seed === 1 ? 2 : 1 };
  const hasSeedOne = job.receipt.hashseed?.effective === 1 || ci.variables.PYTHONHASHSEED === '1';
  let made: Move[] = [];
  return {
    target,
    [failsHere ? 'failing' : 'passing']: { ...here, pinned, isOnlyCopied: true, isTraced: true },
    reported: { name: ci.name, receipt: job.receipt },
    changedName: `the rebuilt job of ${ci.name}`,
    scopes,
    seeds: hasSeedOne ? [2] : [],
    async changes(target, own, { scope }) {
      const theirs = scope === scopes[0] ? scope.remote : await jobOrder(own, made);
      const differs = theirs && JSON.stringify(theirs.tests) !== JSON.stringify(scope.local?.tests);
      const order = differs ? [orderMove(`the test order of ${ci.name}`, theirs, own.deselected)] : [];
      return { moves: [...order, ...evidence.moves], lazyTiers: packageTiers(target, own) };
    },
    async *guesses(target, attempt) {
      made = attempt.first.made;
      const { inWorkers } = optionMoves(job.command.options, here.receipt);
      yield* await unlessIdle(target, attempt, inWorkers);
      if (!attempt.scope.suite) yield* await unlessIdle(target, attempt, await resolvedPackages(target, attempt, job));
      const rounds = attempt.scope.suite
        ? guessedOrders(job, here.receipt, evidence.suite)
        : guessesHere(target, attempt, evidence);
      for (const round of rounds) yield* await unlessIdle(target, attempt, round);
    },
    looksFurther: () => true,
    factsOn(cause) {
      const isUndated = packagesOf(cause)?.some((name) => here.swaps?.undated.includes(name));
      return [...cloneFacts(job, causeFields(cause)), ...(isUndated ? [{ kind: 'undated' } as const] : [])];
    },
    async withoutCause(attempts) {
      if (!failsHere && (await failsSometimes(target, attempts[0], evidence.repeat))) return undefined;
      return unexplained(target, evidence, attempts, failsHere ? [] : await slownessDoubts(target, attempts[0]));
    },
  };
}

/** A round of guesses on top of the rebuilt job. Most change nothing, which one run shows without a search. */
async function unlessIdle(target: Target, { first: { space, made } }: Attempt, guesses: Move[]): Promise<Move[][]> {
  const round = await permitted(space.side, space.base, guesses);
  if (round.length === 0) return [];
  const replaced = round.map(keyOf);
  const moves = [...made.filter((move) => !replaced.includes(keyOf(move))), ...round];
  const { reading } = await observe(target, experimentOf(space, moves));
  return reading === STARTS_AS[space.direction] || (reading === 'other' && round.length === 1) ? [] : [moves];
}

function cloneFacts({ checkout }: LoggedJob, causes: string[]): Fact[] {
  return checkout && causes.includes('checkout') ? [{ kind: 'as-in-clone', commit: checkout.id }] : [];
}

/** Whether the rebuilt job gives the log's failure in any of some more runs. A random seed is random again in those. */
async function failsSometimes(target: Target, { first: { space, made } }: Attempt, repeat: number): Promise<boolean> {
  const { env: _, ...base } = space.base;
  const fails = (trial: Baseline['trial']) => readingIn(target, trial) === 'bad' && hasSameMessage(target, trial);
  const isEnough = (failed: number, runs: number) => failed > 0 || runs >= repeat;
  const trials = await target.runner.sample(experimentOf({ ...space, base }, made), fails, { name: 'rare', isEnough });
  // A rare failure does not come again on demand, so these runs must show which parts of its message vary.
  const { failure: logged } = target.bad;
  const failures = trials.flatMap(({ results }) => results.get(target.test.id)?.failure ?? []);
  const messages = failures.flatMap(({ type, message }) => (type === logged?.type ? message : []));
  if (logged) learnFrom(logged, messages);
  return trials.some(fails);
}

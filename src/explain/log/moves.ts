import { isFailure, type TestResult } from '../../outcomes/index.ts';
import { clockMove, type Move, movesToward, type Receipt, versionOf } from '../../receipt/index.ts';
import { planShake } from '../shake/index.ts';
import { checkoutMoves } from './checkout.ts';
import { asGuesses } from './guesses.ts';
import type { LoggedJob } from './job.ts';
import { isTold, variableMoves } from './variables.ts';

const MOST_DOUBTFUL = 12;

/**
 * What makes this machine like the job, packages and the order aside. A guess is `approximate`. `pinned` are the
 * fields that the user has set for every run.
 */
export function movesToJob(job: LoggedJob, own: Receipt, pinned: string[]): Move[] {
  const { ci, receipt, checkout } = job;
  const told = movesToward(own, receipt, true).filter(({ field }) => isTold(field, receipt));
  const all = [
    ...told,
    ...(ci.shuffle ? [shuffleMove(ci.shuffle.seed)] : []),
    ...(ci.time ? [clockMove(ci.time)] : []),
    ...checkoutMoves(checkout, own.ignored_file ?? []),
    ...variableMoves({ ...ci, variables: { ...declaredIn(receipt), ...ci.variables } }, own),
    ...absenceMoves(own).filter(({ field }) => !isTold(field, receipt)),
  ];
  // Every CI system but a distribution's builder leaves the repository there.
  const keepsRepository = ci.commits.length > 0;
  return all.filter(
    ({ field, conditions }) => !pinned.includes(field) && !(keepsRepository && conditions.copy?.hide?.[0] === '.git/'),
  );
}

/** Guesses that exclude each other, a run for each: a package that the job may have lacked, then `shake`'s variations. */
export function guessedRounds(
  job: LoggedJob,
  own: Receipt,
  made: Move[],
  pinned: string[],
  failure: TestResult['failure'],
): Move[][] {
  const { ci, receipt } = job;
  const said = failure?.message.toLowerCase().replaceAll('_', '-') ?? '';
  const mayLack =
    ci.packagesKnown === 'installed' || /^(?:ModuleNotFound|Import|PackageNotFound)Error$/.test(failure?.type ?? '');
  const doubtful = (mayLack ? job.doubtfulPackages : []).toSorted(
    (a, b) => Number(said.includes(b)) - Number(said.includes(a)),
  );
  const known = [
    ...made.flatMap(({ field, approximate }) => (approximate ? [] : field)),
    ...pinned,
    'ignored_file',
    'order',
  ];
  const isOpen = ({ field }: Move) =>
    !known.includes(field) && !isTold(field, receipt) && !(field === 'clock' && ci.time);
  const shaken = planShake(own, [], { seed: 0, only: [], skip: ['speed'] }).rounds.map((round) => round.filter(isOpen));
  return [
    ...doubtful.slice(0, MOST_DOUBTFUL).map((name) => [lackMove(name)]),
    ...shaken.filter((round) => round.length > 0),
  ].map(asGuesses);
}

/** Only where the job's order was not this machine's, and the log does not give it. */
export function guessedOrders({ ci }: LoggedJob, own: Receipt, tests: TestResult[]): Move[][] {
  const wasReordered = (ci.workers ?? 0) > 1 || !!ci.shuffle;
  const runnable = tests.filter(({ module, outcome }) => !(module && isFailure(outcome)));
  return wasReordered && !ci.order
    ? planShake(own, runnable, { seed: 0, only: ['order'], skip: [] }).rounds.map(asGuesses)
    : [];
}

function shuffleMove(seed: number): Move {
  return {
    field: 'shuffle_seed',
    label: `the shuffle seed ${seed}`,
    conditions: { shuffleSeed: seed },
    took: () => true,
  };
}

function lackMove(name: string): Move {
  const took = ({ packages }: Receipt) => !versionOf(packages?.versions ?? {}, name);
  return { field: 'packages', part: name, label: `no ${name}`, conditions: { packages: { [name]: null } }, took };
}

/** A job has no ignored files unless it built them, and no settings for pytest above its clone. */
function absenceMoves({ ignored_file = [], pytest_config: config }: Receipt): Move[] {
  const none = config && { ...config, file: null, conftests: [], outsideDigest: null };
  return asGuesses(
    movesToward({ ignored_file, pytest_config: config }, { ignored_file: [], pytest_config: none }, true),
  );
}

function declaredIn({ timezone, locale }: Receipt): Record<string, string> {
  return { ...(timezone?.declared && { TZ: timezone.declared }), ...locale?.declared };
}

import {
  inCopy,
  type Needs,
  opened,
  permitted,
  type Selection,
  selectionOf,
  unlessStopped,
} from '../../experiment/index.ts';
import type { TestResult } from '../../outcomes/index.ts';
import type { Swaps } from '../../packages/index.ts';
import { type Conditions, combine, type Move, type Opening, type Receipt, seedMove } from '../../receipt/index.ts';
import type { Side } from '../../side/index.ts';
import { listed } from '../../text/words.ts';
import { type Bisected, needsFor, type Selections, sharpen, swapMoves, withRelease } from '../host/index.ts';
import {
  type Cause,
  causeFields,
  confirmCause,
  countOutcomesOf,
  type Explanation,
  experimentOf,
  isRandom,
  keyOf,
  observe,
  orderMove,
  SEEDS_TRIED,
  type Search,
  type SearchSpace,
  search,
  seedThatGives,
  type Target,
  unlessItVaries,
  without,
} from '../search/index.ts';
import { confirmed, sidesOf } from './confirmed.ts';
import { explainFlaky, failsSometimes } from './flaky.ts';
import type { LoggedJob } from './job.ts';
import { watchHere } from './leads.ts';
import { guessedOrders, guessedRounds } from './moves.ts';
import { unexplained } from './unexplained.ts';

const MOST_CAUSES = 4;

/** One test whose outcome in the log is not this machine's, and all that is known before any experiment. */
export interface LogQuestion {
  target: Target;
  job: LoggedJob;
  side: Side;
  /** This machine's, from the first run. */
  receipt: Receipt;
  swaps: Swaps;
  /** It fails here, and the experiments look for the job's pass. */
  mends: boolean;
  moves: Move[];
  pinned: string[];
  /** Where to look for it, cheapest first. The last need the job's order, which may take a run to learn. */
  selections: ((made: Move[], open?: Opening[]) => Promise<Selections | undefined>)[];
  suite: TestResult[];
  /** How often the rebuilt job is run in search of a rare failure. */
  repeat: number;
  /** What the sandbox leaves open for it. */
  needs?: Needs;
}

/** The steps of docs/ci.md. `tell` gets what is known so far, for when the experiments are cut short. */
export async function explainFromLog(
  given: LogQuestion,
  tell: (news: string) => void,
  lastResort = false,
): Promise<Explanation> {
  const question = { ...given, needs: await needsHere(given, lastResort) };
  const { target, side, mends, needs } = question;
  const searches: Search[] = [];
  const read: string[] = [];
  let first: SearchSpace | undefined;
  for (const selectionAfter of question.selections) {
    // 1. Show this machine's outcome again.
    const selection = await selectionAfter(searches[0]?.made ?? [], needs.open);
    const base = selection && (await baselineOf(question, selection));
    if (!selection || !base) continue;
    tell('it was the same again on a rerun here');

    // 2. Rebuild the job.  3. Failing that, guess.
    const space = spaceOf(question, selection, base);
    first ??= space;
    const rebuilt = await unlessItVaries(search(target, space));
    if (!rebuilt) return explainFlaky(question, space);
    const leads = rebuilt.cause || selection.suite ? undefined : await watchHere(question, space);
    const found =
      rebuilt.cause ?? (await unlessItVaries(guess(question, selection, space, rebuilt.made, leads?.rounds)));
    searches.push(rebuilt);
    read.push(...(leads?.variables ?? []));
    if (!found) continue;
    tell(`${listed(causeFields(found))} is suspected, and not confirmed`);
    const cause = await unlessItVaries(sharpen(target, found, []));

    // 4. Confirm, once.  5. Look for further causes, and find the release.
    if (!cause || !(await confirmCause(target, cause))) return explainFlaky(question, space);
    const causes = [cause, ...((await unlessStopped(unlessItVaries(otherCauses(question, space, found)))) ?? [])];
    const bisected: Bisected[] = [];
    for (const each of causes)
      bisected.push((await unlessStopped(withRelease(target, sidesOf(question), each))) ?? each);
    return confirmed(question, selection, bisected);
  }

  // 6. Look for a rare failure.
  const selection = (await question.selections[0]?.([])) as Selections;
  if (!first && !lastResort) return explainFromLog(given, tell, true);
  const base = { ...inCopy(side), select: selection.local, ...opened(needs.open) };
  if (!first)
    return (await differsInCopy(question, base)) ?? explainFlaky(question, spaceOf(question, selection, base));
  if (!mends && (await failsSometimes(question, first, searches[0]?.made ?? []))) return explainFlaky(question, first);
  return unexplained(question, searches, read);
}

/** The checkout is the user's, so no experiment runs there. */
async function differsInCopy({ target, side, mends }: LogQuestion, base: Conditions): Promise<Explanation | undefined> {
  const outcomes = await countOutcomesOf(target, experimentOf({ side, base }, []));
  if (outcomes.includes(mends ? target.bad.outcome : target.good)) return undefined;
  return {
    kind: 'unexplained',
    causes: [],
    detail: `its outcome is "${outcomes[0]}" in any copy of the project, with nothing else changed, so no experiment could be made`,
    step: "Look for a dependence on the project's own path or on the temp folder: the job had others too.",
  };
}

/** Where the sandbox need leave nothing open, the baseline needs this run anyway. */
async function needsHere(question: LogQuestion, lastResort: boolean): Promise<Needs> {
  const { target, side, mends, selections, suite } = question;
  const alone = (await selections[0]?.([]))?.local;
  const controls = [alone, selectionOf(suite, true)].map((select) =>
    experimentOf({ side, base: unchanged(question, select, 1) }, []),
  );
  return needsFor(target, controls, mends ? 'bad' : 'good', lastResort);
}

/** A copy is only evidence if it behaves like the original. */
async function baselineOf(question: LogQuestion, { local: select, suite }: Selections) {
  const { target, side, receipt, mends } = question;
  const seed = await seedThatGives(
    target,
    mends ? 'bad' : 'good',
    SEEDS_TRIED[suite ? 'suite' : 'bad'],
    (each) => experimentOf({ side, base: unchanged(question, select, each) }, []),
    receipt,
  );
  return seed ? unchanged(question, select, seed) : undefined;
}

/** The seeds are not the job's own, so that a difference in them stays one. */
function unchanged(
  { side, receipt, job, needs }: LogQuestion,
  select: Selection | undefined,
  seed: number,
): Conditions {
  const shuffled = job.ci.shuffle && { shuffleSeed: job.ci.shuffle.seed === 1 ? 2 : 1 };
  const own = job.receipt.hashseed?.effective === 1 || job.ci.variables.PYTHONHASHSEED === '1' ? 1 : 0;
  const pinned = isRandom(receipt) ? seedMove(seed + own).conditions : {};
  return combine(inCopy(side), { select, ...shuffled }, pinned, opened(needs?.open));
}

function spaceOf(
  { target, side, swaps, mends, moves }: LogQuestion,
  selection: Selections,
  base: Conditions,
): SearchSpace {
  const { local, remote } = selection;
  const differs = remote && JSON.stringify(remote.tests) !== JSON.stringify(local?.tests);
  const order = differs ? [orderMove(`the test order of ${swaps.other.side.name}`, remote)] : [];
  return {
    side,
    base,
    mends,
    moves: [...order, ...moves],
    dearer: swaps.tiers.map((names) => () => swapMoves(target, { side, base, swaps }, mends, names)),
    orders: ordersOf(selection, remote, mends),
  };
}

function ordersOf(
  { local, victims }: Selections,
  theirs: Selection | undefined,
  mends: boolean,
): SearchSpace['orders'] {
  if (!local || !theirs || !victims) return undefined;
  return mends ? { failing: local, passing: theirs, victims } : { failing: theirs, passing: local, victims };
}

/** Each round is tried on top of the rebuilt job. */
async function guess(
  question: LogQuestion,
  selection: Selections,
  space: SearchSpace,
  made: Move[],
  leads: Move[][] = [],
): Promise<Cause | undefined> {
  const { target, job, receipt, pinned, mends } = question;
  const rounds = selection.suite
    ? guessedOrders(job, receipt, question.suite)
    : [...leads, ...guessedRounds(job, receipt, made, pinned, target.bad.failure)];
  for (const guesses of rounds) {
    const round = await permitted(space.side, space.base, guesses);
    if (round.length === 0) continue;
    const replaced = round.map(keyOf);
    const moves = [...made.filter((move) => !replaced.includes(keyOf(move))), ...round];
    const { reading } = await observe(target, experimentOf(space, moves));
    if (reading === (mends ? 'bad' : 'good') || (reading === 'other' && round.length === 1)) continue;
    const orders = ordersOf(selection, round[0]?.conditions.select ?? selection.remote, mends);
    const { cause } = await search(target, { ...space, moves, dearer: [], orders });
    if (cause) return cause;
  }
  return undefined;
}

/** What else the log tells that gives its failure alone. Nobody is asked for leave to fetch packages for that. */
async function otherCauses({ target, swaps, mends }: LogQuestion, space: SearchSpace, first: Cause): Promise<Cause[]> {
  const found: Cause[] = [];
  while (!mends && found.length < MOST_CAUSES) {
    const rest = without(
      space,
      [first, ...found].flatMap(({ moves }) => moves),
    );
    const { cause } = await search(target, { ...rest, dearer: swaps.consent.isGiven ? rest.dearer : [] });
    if (!cause || !(await confirmCause(target, cause))) break;
    found.push(cause);
  }
  return found;
}

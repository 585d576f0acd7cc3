import type { Setup } from '../experiment/index.ts';
import { type Conditions, combine, type Move, type Receipt } from '../receipt/index.ts';
import { listed } from '../text/words.ts';
import { minimise } from './minimise.ts';
import { findPolluters, type Orders, type Polluters } from './polluters.ts';
import { hasSameMessage, observe, type Sighting, type Subject, sightingIn } from './subject.ts';

/** How many moves may turn out to derail the test in some other way before the search gives up on a side. */
const MOST_SET_ASIDE = 8;

/** A side on which moves are tried. Under `base` alone the test is known to pass there, or to fail if `mends`. */
export interface Arena {
  side: Setup['side'];
  base: Conditions;
  moves: Move[];
  /** The moves lead from the failing values to the passing ones, not the other way. */
  mends: boolean;
  /** With a move for the order: the two sequences. */
  orders?: Orders;
}

export interface Cause extends Partial<Polluters> {
  arena: Arena;
  moves: Move[];
  failing: Setup;
  passing: Setup;
  /** The other moves, if the test still passes with all of them at their failing values. */
  ruledOut?: Move[];
  rest: Move[];
}

export interface Search {
  cause?: Cause;
  /** The moves that were made together, and took effect. */
  made: Move[];
  /** Those that changed the outcome in some other way, or stopped pytest. */
  setAside: Move[];
  /** The side's receipt with all of `made`. */
  aligned?: Receipt | null;
}

/** Makes all moves at once, and if that turns the outcome, finds the smallest set of failing values. */
export async function search(subject: Subject, arena: Arena): Promise<Search> {
  const setAside: Move[] = [];
  let made = arena.moves;
  const order = made.find(({ field }) => field === 'order');
  // Runs of a whole suite are the dear ones, and the order alone is their usual answer.
  if (order && !arena.mends && (await see(subject, arena, [order])) === 'bad') {
    return { made, setAside, cause: await causeOf(subject, arena, [order]) };
  }
  while (made.length > 0 && setAside.length <= MOST_SET_ASIDE) {
    const trial = await subject.lab.trial(setupOf(arena, made));
    const { receipt } = trial;
    if (receipt && made.some((move) => !move.took(receipt))) {
      made = made.flatMap((move) => (move.took(receipt) ? move : (move.fallback ?? [])));
      continue;
    }
    const sighting = sightingIn(subject, trial);
    if (sighting === (arena.mends ? 'bad' : 'good')) return { made, setAside, aligned: receipt };
    let culprit: Move | undefined;
    if (sighting === 'other') {
      culprit = (await minimise(made, async (some) => (await see(subject, arena, some)) === 'other')).at(-1);
    } else {
      const narrowed = { ...arena, moves: made };
      const moves = await minimise(made, async (some) => (await see(subject, arena, toMake(narrowed, some))) === 'bad');
      culprit = await falseLikeness(subject, narrowed, moves);
      if (!culprit) return { made, setAside, aligned: receipt, cause: await causeOf(subject, narrowed, moves) };
    }
    setAside.push(culprit as Move);
    made = made.filter((move) => move !== culprit);
  }
  return { made: [], setAside };
}

export function setupOf({ side, base }: Pick<Arena, 'side' | 'base'>, made: Move[]): Setup {
  const what =
    made.length > 0
      ? `with ${listed(
          made.map(({ label }) => label),
          2,
        )}`
      : 'unchanged';
  return {
    side,
    conditions: combine(base, ...made.map(({ conditions }) => conditions)),
    label: base.copy ? `in a copy, ${what}` : what,
  };
}

/** The moves to make so that just `failing` are at their failing values. */
function toMake({ moves, mends }: Arena, failing: Move[]): Move[] {
  return moves.filter((move) => failing.includes(move) !== mends);
}

/** An experiment in which a move did not take says nothing about that move. */
async function see(subject: Subject, arena: Arena, made: Move[]): Promise<Sighting> {
  const trial = await subject.lab.trial(setupOf(arena, made));
  const { receipt } = trial;
  return receipt && made.some((move) => !move.took(receipt)) ? 'other' : sightingIn(subject, trial);
}

/** Taking a variable away can break a test on the same line as the other side does, and for another reason. */
async function falseLikeness(subject: Subject, arena: Arena, moves: Move[]): Promise<Move | undefined> {
  const approximate = arena.mends ? undefined : moves.find((move) => move.approximate);
  return approximate && !hasSameMessage(subject, await subject.lab.trial(setupOf(arena, moves)))
    ? approximate
    : undefined;
}

async function causeOf(subject: Subject, arena: Arena, moves: Move[]): Promise<Cause> {
  const rest = arena.moves.filter((move) => !moves.includes(move));
  const cause = {
    arena,
    moves,
    rest,
    failing: setupOf(arena, toMake(arena, moves)),
    passing: setupOf(arena, toMake(arena, [])),
  };
  const harmless = rest.length === 0 || (await see(subject, arena, toMake(arena, rest))) === 'good';
  const inOrder = arena.orders && moves.some(({ field }) => field === 'order');
  const polluted = inOrder && (await findPolluters(subject, cause.failing, arena.orders as Orders));
  if (!polluted) return { ...cause, ruledOut: harmless ? rest : undefined };
  const { failingOrder, passingOrder, ...polluters } = polluted;
  const under = (setup: Setup, select: Conditions['select']) => ({
    ...setup,
    conditions: { ...setup.conditions, select },
  });
  const label =
    polluters.polluters.length > 0
      ? `after ${listed(polluters.polluters, 1)}`
      : `without ${listed(polluters.needs, 1)}`;
  return {
    ...cause,
    ...polluters,
    ruledOut: harmless ? rest : undefined,
    failing: { ...under(cause.failing, failingOrder), label },
    passing: { ...under(cause.passing, passingOrder), label: 'in the order that passes' },
  };
}

export async function isSeen(
  subject: Subject,
  arena: Pick<Arena, 'side' | 'base'>,
  expected: Sighting,
): Promise<boolean> {
  return (await observe(subject, setupOf(arena, []))) === expected;
}

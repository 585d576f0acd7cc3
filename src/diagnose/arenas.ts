import { listingMove, type Move, movesToward } from '../receipt/index.ts';
import { orderMove } from './polluters.ts';
import type { Footing, Premise } from './premise.ts';
import type { Arena } from './search.ts';

const known = new WeakMap<Footing['trial'], WeakMap<Footing['trial'], Move[]>>();

/**
 * Where to try the moves, in order. Breaking the passing side comes first: what does that is enough by itself.
 * Some values can only be taken away where they are, so mending the failing side follows.
 */
export function arenasOf({ context, failing, passing }: Premise): Arena[] {
  const [bad, good] = [context[failing.where], context[passing.where]];
  const orders = bad && good && context.victims ? { failing: bad, passing: good, victims: context.victims } : undefined;
  const arena = (own: Footing, other: Footing, inCopy: boolean): Arena => ({
    side: own.side,
    base: inCopy ? { ...own.base, copy: {} } : own.base,
    moves: movesBetween(own, other).filter((move) => inCopy || !move.conditions.copy),
    mends: own === failing,
    orders,
  });
  return [
    arena(passing, failing, false),
    arena(passing, failing, true),
    arena(failing, passing, true),
    arena(failing, passing, false),
  ];
}

/** Tests with one premise get the very same moves, which is what lets them share experiments cheaply. */
export function movesBetween(own: Footing, other: Footing): Move[] {
  const byOther = known.get(own.trial) ?? new WeakMap();
  const moves = byOther.get(other.trial) ?? [
    ...orderMoves(own, other),
    ...listingMoves(own, other),
    ...movesToward(own.receipt, other.receipt, own.where === 'local'),
  ];
  known.set(own.trial, byOther.set(other.trial, moves));
  return moves;
}

function orderMoves(own: Footing, other: Footing): Move[] {
  const { select } = other.base;
  const differs = own.receipt.order?.digest !== other.receipt.order?.digest;
  return select?.ordered && differs ? [orderMove(`the test order of ${other.side.name}`, select)] : [];
}

/** A host's orders can only rearrange names that are already there. */
function listingMoves({ trial: own }: Footing, { trial: other, side }: Footing): Move[] {
  const differing = Object.entries(other.listings).filter(
    ([key, order]) => own.listings[key] && own.listings[key].join() !== order.join(),
  );
  const orders = Object.fromEntries(differing);
  return differing.length > 0 ? [listingMove(`the listing order of ${side.name}`, { mode: 'replay', orders })] : [];
}

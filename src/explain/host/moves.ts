import { listingMove, type Move, movesToward } from '../../receipt/index.ts';
import { type Cause, experimentOf, observe, orderMove, type SearchSpace, type Target } from '../search/index.ts';
import type { Baseline, Baselines } from './baselines.ts';
import { type Sharpened, sharpen } from './sharpen.ts';
import { leadMoves } from './traces.ts';

const known = new WeakMap<Baseline['trial']['results'], WeakMap<Baseline['trial']['results'], Move[]>>();

/** One side, with the moves that lead to the other. */
export function spaceOf(
  target: Target,
  { selection, failing, passing }: Baselines,
  mends: boolean,
  withPackages = true,
): SearchSpace {
  const [own, other] = mends ? [failing, passing] : [passing, failing];
  const [bad, good, victims] = [selection[failing.where], selection[passing.where], selection.victims];
  const leads = leadMoves(own, other);
  // A program that lies beside the interpreter is better named by the package that brings it.
  const isOfPackage = ({ program = '' }: Move) =>
    own.trial.trace?.touches.get(program)?.at === own.receipt.interpreter?.executable.replace(/[^/]*$/, program) &&
    !!program &&
    own.receipt.python_build?.kind !== 'system';
  return {
    side: own.side,
    base: own.base,
    moves: movesBetween(own, other).filter(({ conditions }) => own.base.copy || !conditions.copy),
    dearer: [
      async () => leads.filter((move) => !isOfPackage(move)),
      ...(withPackages ? (own.swaps?.tiers ?? []) : []).map((names) => () => swapMoves(target, own, mends, names)),
      async () => leads.filter(isOfPackage),
    ],
    mends,
    orders: bad && good && victims && { failing: bad, passing: good, victims },
  };
}

export function sharpened(target: Target, baselines: Baselines, cause: Cause): Promise<Sharpened> {
  const { mends } = cause.space;
  const [own, other] = mends ? [baselines.failing, baselines.passing] : [baselines.passing, baselines.failing];
  const otherPlace = { space: spaceOf(target, baselines, !mends), leads: leadMoves(other, own) };
  return sharpen(target, cause, leadMoves(own, other), otherPlace);
}

/** A throwaway environment is only evidence if, unchanged, it gives the outcome that the side's own does. */
export async function swapMoves(
  target: Target,
  own: Pick<Baseline, 'side' | 'base' | 'swaps'>,
  fails: boolean,
  names: string[],
): Promise<Move[]> {
  const control = experimentOf({ ...own, base: { ...own.base, packages: {} } }, []);
  const { reading } = await observe(target, { ...control, label: 'in a throwaway environment, unchanged' });
  if (reading === (fails ? 'bad' : 'good')) return (await own.swaps?.movesFor(names)) ?? [];
  own.swaps?.unfaithfulFor.add(target.test.id);
  return [];
}

/** Tests with the same baselines get the very same moves, which is what lets them share experiments cheaply. */
export function movesBetween(own: Baseline, other: Baseline): Move[] {
  const byOther = known.get(own.trial.results) ?? new WeakMap();
  const moves = byOther.get(other.trial.results) ?? [
    ...orderMoves(own, other),
    ...listingMoves(own, other),
    ...movesToward(own.receipt, other.receipt, own.where === 'local'),
  ];
  known.set(own.trial.results, byOther.set(other.trial.results, moves));
  return moves;
}

function orderMoves(own: Baseline, other: Baseline): Move[] {
  const { select } = other.base;
  const differs = own.receipt.order?.digest !== other.receipt.order?.digest;
  return select?.ordered && differs ? [orderMove(`the test order of ${other.side.name}`, select)] : [];
}

/** A host's orders can only rearrange names that are already there. */
function listingMoves({ trial: own }: Baseline, { trial: other, side }: Baseline): Move[] {
  const differing = Object.entries(other.listings).filter(
    ([key, order]) => own.listings[key] && own.listings[key].join() !== order.join(),
  );
  const orders = Object.fromEntries(differing);
  return differing.length > 0 ? [listingMove(`the listing order of ${side.name}`, { mode: 'replay', orders })] : [];
}

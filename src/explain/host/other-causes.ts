import type { Experiment } from '../../experiment/index.ts';
import { PYTHON } from '../../packages/index.ts';
import { isAlike, type Move } from '../../receipt/index.ts';
import {
  type Cause,
  confirmCause,
  experimentOf,
  fieldsOf,
  isMadeEqual,
  isPathLike,
  keyOf,
  observe,
  search,
  type Target,
  without,
} from '../search/index.ts';
import type { Baselines } from './baselines.ts';
import { movesBetween, sharpened, spaceOf, swapMoves } from './moves.ts';
import type { Sharpened } from './sharpen.ts';

const MOST_CAUSES = 4;

export interface OtherCauses {
  /** Each is enough by itself, and has been confirmed. */
  alternatives: Sharpened[];
  cleared: string[];
  /** The test still fails without all of them, by something that was not found. */
  hasMore: boolean;
  /** The failing side with the causes undone, if it then passes. */
  mended?: Experiment;
}

/** What the other differences do, beside a cause that has been confirmed. */
export async function findOtherCauses(target: Target, baselines: Baselines, first: Sharpened): Promise<OtherCauses> {
  const { failing, passing } = baselines;
  const alternatives: Sharpened[] = [];
  const moved = () => [first, ...alternatives].flatMap(({ moves, coarse = [] }) => [...moves, ...coarse]);
  while (alternatives.length < MOST_CAUSES) {
    // The passing side never gets a hidden value, so only the failing side, with the causes undone, can clear all.
    const undone = await undo(target, baselines, [first, ...alternatives]);
    if (undone?.reading === 'good') {
      const tried = fieldsOf([...movesBetween(failing, passing), ...movesBetween(passing, failing)]);
      const fields = [...tried, ...(failing.swaps?.differing.some((name) => name !== PYTHON) ? ['packages'] : [])];
      const cleared = fields.filter(
        (id) => undone.receipt && failing.trial.receipt && isAlike(id, undone.receipt, failing.trial.receipt),
      );
      return { alternatives, cleared, hasMore: false, mended: undone.experiment };
    }
    // Without a sign of another cause, nobody is asked for leave to fetch packages.
    const rest = without(spaceOf(target, baselines, false, !!undone || !!passing.swaps?.consent.isGiven), moved());
    const broken = first.space.mends ? undefined : await search(target, rest);
    const mending = undone?.reading === 'bad' && {
      ...without(spaceOf(target, baselines, true), undone.moves),
      base: undone.experiment.conditions,
    };
    const next = broken?.cause ?? (mending ? (await search(target, mending)).cause : undefined);
    if (!next) {
      const cleared = fieldsOf(broken?.made ?? []).filter((id) =>
        isMadeEqual(id, [broken?.receipt], [failing.trial.receipt]),
      );
      return { alternatives, cleared: undone ? [] : cleared, hasMore: !!undone };
    }
    const sharp = await sharpened(target, baselines, next);
    // All of PATH or HOME can lead back to a cause that is known.
    if (sharp.moves.every((move) => moved().map(keyOf).includes(keyOf(move))))
      return { alternatives, cleared: [], hasMore: false };
    if (!(await confirmCause(target, sharp))) break;
    alternatives.push(sharp);
  }
  return { alternatives, cleared: [], hasMore: true };
}

/** The failing side with the passing side's values for these causes. Undefined where they cannot be undone there. */
async function undo(target: Target, { failing, passing }: Baselines, causes: Cause[]) {
  const toUndo = causes.flatMap(({ space, moves }) => (space.mends ? [] : moves));
  const parts = toUndo.flatMap(({ part }) => part ?? []);
  const back = [
    ...movesBetween(failing, passing).filter(({ approximate, conditions }) => !approximate && !conditions.copy),
    ...(parts.length > 0 ? await swapMoves(target, failing, true, parts) : []),
  ];
  const reversed = toUndo.map((move) => back.find((each) => keyOf(each) === keyOf(move)));
  if (!reversed.every((move) => move !== undefined)) return undefined;
  const moves: Move[] = [...reversed, ...causes.flatMap(({ space, moves }) => (space.mends ? moves : []))];
  const experiment = experimentOf(failing, moves);
  const { receipt, reading } = await observe(target, experiment);
  if (!receipt || !moves.every((move) => move.took(receipt))) return undefined;
  // The local HOME or PATH leads nowhere on a host, so its failing to mend shows no second cause.
  return reading !== 'good' && fieldsOf(moves).some(isPathLike) ? undefined : { moves, experiment, receipt, reading };
}

import type { Move } from '../../receipt/index.ts';

/** For values that the log does not show. A finding lists such causes in `assumed`. */
export function asGuesses(moves: Move[]): Move[] {
  return moves.map((move) => ({ ...move, approximate: true }));
}

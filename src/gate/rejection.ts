import { badInput } from '../error.ts';
import type { Problem, Verdict } from '../result/index.ts';

/** Why the gate stays shut over a receipt that is itself sound. A receipt that is not sound is a bad input. */
export interface Rejection extends Problem {
  verdict: Verdict;
}

export const RUN_AGAIN = 'Run the tests with `twinrun run`, and leave the receipt as it writes it.';

export function falls(code: string, message: string, hint: string): Rejection {
  return { verdict: 'fail', code, message, hint };
}

export function checkNonce(found: unknown, wanted: string | undefined): void {
  if (wanted === undefined || (found != null && String(found) === wanted)) return;
  throw badInput(
    'nonce-mismatch',
    'The receipt does not carry this nonce, so it may be from an earlier run.',
    'Have the tests run again with `twinrun run --nonce VALUE`, and verify with the same value.',
  );
}

export function subsetRejection(subset: string): Rejection {
  const hint =
    'Run `twinrun run` in the project root, with no paths or options that choose tests, in PYTEST_ADDOPTS too.';
  return falls('subset', `--require-full: only a subset of the tests ran (${subset}).`, hint);
}

export function proofMissing(): Rejection {
  const hint = 'Write one with `twinrun prove --receipt test-receipt.json`.';
  return falls('proof-missing', '--require-proof: the receipt holds no result of prove.', hint);
}

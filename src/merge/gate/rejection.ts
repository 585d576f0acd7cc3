import { badInput, type TwinrunError } from '../../error.ts';
import type { Problem, Verdict } from '../../result/index.ts';
import { listed } from '../../text/words.ts';

/** Why a well-formed receipt is not accepted. One that is not well formed is a bad input. */
export interface Rejection extends Problem {
  verdict: Verdict;
}

/** What a receipt's proof or check leaves out, and why it would not do where one is required. */
export type Assessment = { notes: string[]; rejection?: Rejection };

export const RUN_AGAIN = 'Run the tests with `twinrun run`, and leave the receipt as it writes it.';
export const KEEP_SOURCE_STILL =
  'If a test writes there, untrack the file and have git ignore it, or name it under "exclude" in hosts.json. ' +
  'Then run `twinrun run` again, and edit nothing meanwhile.';
const FILES_NAMED = 10;

export function failsGate(code: string, message: string, hint: string): Rejection {
  return { verdict: 'fail', code, message, hint };
}

export function requireNonce(found: unknown, wanted: string | undefined): void {
  if (wanted === undefined || (found != null && String(found) === wanted)) return;
  const hint = 'Have the tests run again with `twinrun run`, and verify with the same value.';
  throw badInput('nonce-mismatch', 'The receipt does not carry this nonce, so it may be from an earlier run.', hint);
}

export function subsetRejection(subset: string[]): Rejection {
  const hint =
    'Run `twinrun run` in the project root. Take that choice of tests out of its arguments, PYTEST_ADDOPTS and addopts.';
  return failsGate('subset', `--require-full: only a subset of the tests ran (${listed(subset)}).`, hint);
}

/** What --require-full, --require-check and --require-proof say, given the `proof` and `check` that a receipt has. */
export function unmetDemand(
  demands: Record<'full' | 'proof' | 'check', boolean>,
  subset: string[],
  { proof, check }: { proof?: Assessment; check?: Assessment } = {},
) {
  if (demands.full && subset.length > 0) return subsetRejection(subset);
  if (demands.check && !check)
    return failsGate('check-missing', '--require-check: the receipt is not from a check.', 'Run `twinrun check`.');
  if (demands.check && check?.rejection) return check.rejection;
  if (!demands.proof) return undefined;
  const message = '--require-proof: the receipt holds no result of prove.';
  return proof ? proof.rejection : failsGate('proof-missing', message, 'Write one with `twinrun prove`.');
}

export function changedDuringRun(files: string[]): Rejection {
  const message = `The receipt is stale: ${listed(files, FILES_NAMED)} changed while the tests ran.`;
  return { verdict: 'error', code: 'changed-during-run', message, hint: KEEP_SOURCE_STILL };
}

export function stale(why: string, files: string[]): Rejection {
  const message = `The receipt is stale. ${why}${files.length > 0 ? `: ${listed(files, FILES_NAMED)}` : ''}.`;
  const hint = 'Run `twinrun run` again, on the source as it is now.';
  return { verdict: 'error', code: 'receipt-stale', message, hint };
}

export function asRejection({ verdict, code, message, hint }: TwinrunError): Rejection {
  return { verdict, code, message, hint };
}

import type { Counts } from '../../outcomes/index.ts';
import type { Project } from '../../project/index.ts';
import type { Rules } from '../../receipt/index.ts';
import type { Rejection } from '../../report/index.ts';
import type { Gate, Problem, Verdict } from '../../result/index.ts';
import { Rejected } from './rejection.ts';
import type { StampedReceipt } from './schema.ts';

/** What the verifier asks of a test record. */
export interface Demands {
  project: Project;
  file: string;
  /** The files that this command reads and writes for itself. */
  own: string[];
  rules: Rules;
  nonce: string | undefined;
  full: boolean;
  proof: boolean;
  check: boolean;
  /** The branch that the checked one started from, if not the default branch. */
  base: string | undefined;
  rerun: boolean;
}

/** What a record says was run, and with what result. A rerun is held against it. */
export interface Claim {
  args: string[];
  subfolder: string;
  counts: Counts;
  /** A plain record has only its JUnit file's coarser counts, and none if that file did not travel. */
  exact?: Pick<StampedReceipt, 'tests_digest' | 'outcomes' | 'outcomes_omitted' | 'junit_sha256'>;
  isCreated(path: string): boolean;
}

export interface Verified {
  gate: Gate;
  claim: Claim;
  /** The gate's own, or a problem that any command could have. */
  rejection?: Rejection | (Problem & { verdict: Verdict });
}

/** What a record's proof or check leaves out, and why it would not do where one is required. */
export type Assessment = { notes: string[]; rejection?: Rejection };

export function requireNonce(found: unknown, wanted: string | undefined): void {
  if (wanted !== undefined && (found == null || String(found) !== wanted))
    throw new Rejected({ code: 'nonce-mismatch' });
}

/** What --require-full, --require-check and --require-proof say, given the `proof` and `check` that a record has. */
export function unmetDemand(
  demands: Demands,
  subset: string[],
  { proof, check }: { proof?: Assessment; check?: Assessment } = {},
): Rejection | undefined {
  if (demands.full && subset.length > 0) return { code: 'subset', subset };
  if (demands.check && !check) return { code: 'check-missing' };
  if (demands.check && check?.rejection) return check.rejection;
  if (!demands.proof) return undefined;
  return proof ? proof.rejection : { code: 'proof-missing' };
}

import { resolve } from 'node:path';
import { badInput, type TwinrunError } from '../error.ts';
import { type Counts, isFailure, OUTCOMES } from '../outcomes/index.ts';
import type { Project } from '../project/index.ts';
import { type Rules, refuseSide } from '../receipt/index.ts';
import type { Gate } from '../result/index.ts';
import { oneLine } from '../text/printable.ts';
import { listed, plural } from '../text/words.ts';
import { assertNotes } from './asserts.ts';
import { clip, rungOf } from './evidence.ts';
import { readJunit } from './junit-file.ts';
import { checkProof } from './proof.ts';
import { checkNonce, falls, type Rejection, subsetRejection } from './rejection.ts';
import type { StampedReceipt } from './schema.ts';
import { changesSince, createdData } from './stale.ts';

const FILES_NAMED = 10;

/** What the verifier asks of a receipt. */
export interface Demands {
  project: Project;
  file: string;
  /** The files that this command reads and writes for itself. */
  own: string[];
  rules: Rules;
  nonce: string | undefined;
  full: boolean;
  proof: boolean;
  rerun: boolean;
}

/** What a receipt says was run, and with what result. A rerun is held against it. */
export interface Claim {
  args: string[];
  subfolder: string;
  counts: Counts;
  /** A plain receipt has only its JUnit file's coarser counts, and none if that file did not travel. */
  exact?: Pick<StampedReceipt, 'tests_digest' | 'outcomes' | 'outcomes_omitted'>;
  isCreated(path: string): boolean;
}

export interface Checked {
  gate: Gate;
  claim: Claim;
  rejection?: Rejection;
}

/** Throws if the receipt is for another challenge, or has lost its JUnit file. */
export async function checkStamped(receipt: StampedReceipt, demands: Demands): Promise<Checked> {
  const { project, file } = demands;
  const { source, subset, counts, junit_path: path } = receipt;
  checkNonce(receipt.nonce, demands.nonce);
  const candidates = [resolve(project.root, path)];
  const junit = readJunit({ path, sha256: receipt.junit_sha256, candidates, folders: [project.root] }, demands.rerun);
  const { stale, fault } = await staleness(receipt, demands);
  const proof = await checkProof(receipt, project);
  const rejection =
    fault ??
    runRejection(receipt) ??
    refusal(receipt, demands.rules) ??
    (demands.full && subset.length > 0 ? subsetRejection(listed(subset)) : undefined) ??
    (demands.proof ? proof.rejection : undefined);
  const notes = [
    ...source.unwatched.map((side) => `Not known: whether the source on ${side} changed during the run.`),
    ...(source.exclude.length > 0 ? [`Not covered, by "exclude": ${clip(oneLine(listed(source.exclude, 5)))}`] : []),
    ...assertNotes(receipt),
    ...(fault ? [] : proof.notes),
  ];
  const failures = fault ? [] : receipt.failures;
  const rung = rejection ? 'none' : rungOf(receipt);
  return {
    gate: { file, junit: junit?.file, rung, counts, subset, stale, failures, notes },
    claim: { args: receipt.args, subfolder: receipt.subfolder, counts, exact: receipt, isCreated: createdData(source) },
    rejection,
  };
}

export function changedDuringRun(files: string[]): Rejection {
  const message = `The receipt is stale: ${listed(files, FILES_NAMED)} changed while the tests ran.`;
  const hint = 'Run them again. If a test writes there, have git ignore it, or name it under "exclude" in hosts.json.';
  return asRejection(badInput('changed-during-run', message, hint));
}

export function asRejection(error: TwinrunError): Rejection {
  return { verdict: error.verdict, code: error.code, message: error.message, hint: error.hint };
}

async function staleness({ source }: StampedReceipt, { project, own }: Demands) {
  if (source.changed.length > 0) return { stale: source.changed, fault: changedDuringRun(source.changed) };
  const changes = await changesSince(project, source, own);
  if (!changes) return { stale: [] };
  const names = changes.map(({ path, how }) => clip(oneLine(path)) + (how === 'changed' ? '' : ` (${how})`));
  const base = source.commit ? `; the run began from commit ${source.commit.slice(0, 12)}` : '';
  const which = names.length > 0 ? `: ${listed(names, FILES_NAMED)}` : `, in files that cannot be named here${base}`;
  const message = `The receipt is stale. The source has changed since the run${which}.`;
  return {
    stale: changes.slice(0, 1000).map(({ path }) => clip(oneLine(path))),
    fault: asRejection(badInput('receipt-stale', message, 'Run `twinrun run` again, on the source as it is now.')),
  };
}

/** `ok` is not taken on trust: the counts and exit codes must bear it out. */
function runRejection({ ok, verdict, exit_code, problem, counts, sides }: StampedReceipt): Rejection | undefined {
  const all = [counts, ...sides.map((side) => side.counts)];
  const failed = Math.max(...all.map((each) => OUTCOMES.filter(isFailure).reduce((n, key) => n + (each[key] ?? 0), 0)));
  const ranNone = all.some((each) => !each.passed && !each.xfailed && !each.xpassed);
  const why = problem ? ` ${problem.message}` : '';
  const again = 'Mend that, then run `twinrun run` again.';
  if (verdict === 'refused') return falls('run-refused', `The run was refused, so it has no outcomes.${why}`, again);
  if (verdict === 'diverge')
    return falls('run-diverged', 'The run did not pass: outcomes differ between its sides or repeats.', again);
  if (verdict === 'fail' || (verdict === 'pass' && (failed > 0 || exit_code !== 0))) {
    const how =
      failed > 0 ? `${plural(failed, 'test')} did not pass` : `no test failed, but the exit code is ${exit_code}`;
    return falls('run-failed', `The run failed: ${how}.`, again);
  }
  if (problem ? problem.code === 'no-tests' : ranNone) return falls('no-tests', `The run had no tests.${why}`, again);
  if (!ok || verdict !== 'pass' || all.some((each) => each['not-run']))
    return falls('run-unfinished', `The run did not finish.${why}`, again);
  return undefined;
}

/** The runner's --allow does not bind the verifier. */
function refusal({ receipt, sides }: StampedReceipt, rules: Rules): Rejection | undefined {
  const [error] = sides.flatMap(
    (side, index) =>
      refuseSide(side.name, (index === 0 ? receipt : side.receipt) ?? {}, { ...rules, freeze: false }) ?? [],
  );
  return error && asRejection(error);
}

import { resolve } from 'node:path';
import { type Counts, isFailure, OUTCOMES } from '../../outcomes/index.ts';
import type { Project } from '../../project/index.ts';
import { type Rules, refuseSide } from '../../receipt/index.ts';
import type { Gate } from '../../result/index.ts';
import { listed, plural } from '../../text/words.ts';
import { clip } from './outcomes.ts';
import { unprovedNotes, verifyProof } from './proof.ts';
import { readJunit } from './read.ts';
import { asRejection, failsGate, type Rejection, requireNonce, unmetDemand } from './rejection.ts';
import { summaryOf, verifyCheck } from './required-check.ts';
import type { StampedReceipt } from './schema.ts';
import { createdData } from './source.ts';
import { compareSource } from './stale.ts';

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
  check: boolean;
  /** The branch that the checked one started from, if not the default branch. */
  base: string | undefined;
  rerun: boolean;
}

/** What a receipt says was run, and with what result. A rerun is held against it. */
export interface Claim {
  args: string[];
  subfolder: string;
  counts: Counts;
  /** A plain receipt has only its JUnit file's coarser counts, and none if that file did not travel. */
  exact?: Pick<StampedReceipt, 'tests_digest' | 'outcomes' | 'outcomes_omitted' | 'junit_sha256'>;
  isCreated(path: string): boolean;
}

export interface Verified {
  gate: Gate;
  claim: Claim;
  rejection?: Rejection;
}

/** Throws if the receipt is for another challenge, or has lost its JUnit file. */
export async function verifyStamped(receipt: StampedReceipt, demands: Demands): Promise<Verified> {
  const { project, file } = demands;
  const { source, subset, counts, junit_path: path } = receipt;
  requireNonce(receipt.nonce, demands.nonce);
  const candidates = [resolve(project.root, path)];
  const junit = readJunit({ path, sha256: receipt.junit_sha256, candidates, folders: [project.root] }, demands.rerun);
  const { files, fault, links } = await compareSource(project, source, demands.own);
  const proof = receipt.prove && (await verifyProof(receipt.prove, project));
  const check = receipt.check && (await verifyCheck(receipt.check, source.exclude, demands));
  const rejection =
    fault ?? runRejection(receipt) ?? refusal(receipt, demands.rules) ?? unmetDemand(demands, subset, { proof, check });
  const extras = (receipt.sides[0]?.name !== 'local' && receipt.receipt?.ignored_file) || [];
  const unproved = unprovedNotes(receipt.prove?.proof.unproved ?? []);
  const notes = [
    ...source.unwatched.map((side) => `Not known: whether the source on ${side} changed during the run.`),
    ...(source.exclude.length > 0 ? [`Not covered, by "exclude": ${clip(listed(source.exclude, 5))}`] : []),
    ...(links.length > 0 ? [`Not covered, as links that lead out of the source: ${clip(listed(links, 5))}`] : []),
    ...(extras.length > 0 ? [`Not covered, though its workspace held them: ${clip(listed(extras, 5))}`] : []),
    ...assertNotes(receipt),
    ...(fault ? [] : check ? [...check.notes, ...unproved] : (proof?.notes ?? [])),
  ];
  const failures = fault ? [] : receipt.failures;
  const rung = rejection ? 'none' : rungOf(receipt);
  const summary = receipt.check && summaryOf(receipt.check);
  return {
    gate: { file, junit: junit?.file, rung, counts, subset, stale: files, failures, check: summary, notes },
    claim: { args: receipt.args, subfolder: receipt.subfolder, counts, exact: receipt, isCreated: createdData(source) },
    rejection,
  };
}

/** The rung of a receipt that is genuine and for this source. */
export function rungOf({ ok, sides, prove, check }: StampedReceipt): Gate['rung'] {
  if (!ok) return 'none';
  if (check && check.verdict !== 'pass') return 'stamped';
  if (sides.length > 1 && sides.some(({ remote }) => remote)) return 'repeated';
  const calls = prove?.tests.some(({ verdict }) => verdict === 'bites' || verdict === 'reaches');
  const noticed = prove?.changes.some(({ noticedBy }) => noticedBy.length > 0);
  return prove?.verdict === 'pass' && (calls || noticed) ? 'proved' : 'stamped';
}

/** `python -O` drops every assert but those that pytest rewrites. */
export function assertNotes({ command, receipt }: StampedReceipt): string[] {
  const level = receipt?.env?.PYTHONOPTIMIZE;
  const isSet = level && level.value !== '' && level.value !== '0';
  const optimised = isSet || /\b(?:python|pypy)[\d.]*(?: -\w+)* -[a-zA-Z]*O+ /.test(command.join(' '));
  return optimised ? ['Python was optimised (-O), so no asserts were run but those that pytest rewrites.'] : [];
}

/** `ok` is not taken on trust: the counts and exit codes must bear it out. */
function runRejection({ ok, verdict, exit_code, problem, counts, sides }: StampedReceipt): Rejection | undefined {
  const all = [counts, ...sides.map((side) => side.counts)];
  const failed = Math.max(...all.map((each) => OUTCOMES.filter(isFailure).reduce((n, key) => n + (each[key] ?? 0), 0)));
  const ranNone = all.some((each) => !each.passed && !each.xfailed && !each.xpassed);
  const why = problem ? ` ${problem.message}` : '';
  const again = 'Fix that, then run `twinrun run` again.';
  if (verdict === 'refused')
    return failsGate('run-refused', `The run was refused, so it has no outcomes.${why}`, again);
  if (verdict === 'diverge') {
    const hint = 'To find the cause, run `twinrun why`. Then write the receipt again.';
    return failsGate('run-diverged', 'The run did not pass: outcomes differ between its sides or repeats.', hint);
  }
  if (verdict === 'fail' || (verdict === 'pass' && (failed > 0 || exit_code !== 0))) {
    const how =
      failed > 0 ? `${plural(failed, 'test')} did not pass` : `no test failed, but the exit code is ${exit_code}`;
    return failsGate('run-failed', `The run failed: ${how}.`, again);
  }
  if (problem ? problem.code === 'no-tests' : ranNone)
    return failsGate('no-tests', `The run had no tests.${why}`, 'Run `twinrun run` on tests that are not all skipped.');
  if (!ok || verdict !== 'pass' || all.some((each) => each['not-run']))
    return failsGate('run-unfinished', `The run did not finish.${why}`, again);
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

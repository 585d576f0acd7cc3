import { randomBytes } from 'node:crypto';
import { accessSync, constants, mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { badInput, messageOf } from '../error.ts';
import { isFailure } from '../outcomes/index.ts';
import { readSmallFile, replaceFile } from '../project/index.ts';
import { isCore, type Receipt } from '../receipt/index.ts';
import { type Result, type Verdict, worstVerdict } from '../result/index.ts';
import { failedOutsideTests, type Job, type Run, withinCopy } from '../side/index.ts';
import { describeSource } from './describe.ts';
import { clip, failuresOf, outcomesOf, subsetOfRun } from './evidence.ts';
import { RECEIPT_FILE, RECEIPT_FORMAT, type StampedReceipt, WRAPPER } from './schema.ts';
import { isCode, statsOf } from './source.ts';
import { stampOf } from './stamp.ts';
import { keepJunit, updateLedger } from './store.ts';
import type { Watched } from './watch.ts';

const MOST_LISTED = 500;
const MOST_NOTICERS = 10;

export interface Evidence {
  result: Result;
  /** The runs whose outcomes count, in the order of the result's sides. */
  runs: Run[];
  /** The names of the sides that are not processes of this machine. */
  remote: string[];
  junit: string;
  watched: Watched;
  nonce: string | undefined;
}

/** Removes the last run's receipt, so that it cannot pass for that of a run that never ends. */
export function clearReceipt(file: string): void {
  const stats = statsOf(file);
  if (stats && !((stats.isFile() || stats.isSymbolicLink()) && mayReplace(file, stats.size))) {
    const hint = 'Give --receipt another path, or remove what is there.';
    throw badInput('receipt-in-the-way', `${file} exists and is not a receipt, so it was left alone.`, hint);
  }
  writing(file, () => {
    mkdirSync(dirname(file), { recursive: true });
    accessSync(dirname(file), constants.W_OK);
    rmSync(file, { force: true });
  });
}

export async function writeReceipt(job: Job, file: string, evidence: Evidence): Promise<StampedReceipt> {
  const { project, secrets } = job;
  const { result, runs, watched } = evidence;
  const [first] = runs;
  const runtime = result.sides[0]?.receipt ?? null;
  const { source, manifest } = await describeSource(project, job.config.exclude, watched);
  const junit = keepJunit(project, evidence.junit);
  const files = watched.entries.map(({ path }) => path);
  const subsets = await Promise.all(runs.map((run) => subsetOfRun(job, run, job.settings.args, files)));
  const verdict = verdictOnTests(result, runs);
  const problem = verdict === 'pass' ? null : (result.error ?? runs.find((run) => run.problem)?.problem);
  const { counts, ...outcomes } = outcomesOf(first);
  const receipt: StampedReceipt = {
    format: RECEIPT_FORMAT,
    wrapper: WRAPPER,
    ok: verdict === 'pass',
    verdict,
    exit_code: (runs.find(({ exitCode }) => exitCode !== 0) ?? first)?.exitCode ?? null,
    problem: problem ? { code: problem.code, message: clip(secrets.mask(problem.message).split('\n')[0] ?? '') } : null,
    counts,
    failures: failuresOf(runs),
    subset: [...new Set(subsets.flat())],
    command: first?.argv ?? [],
    args: job.settings.args.map((word) => secrets.mask(withinCopy(word, project))),
    python: runtime?.python_build?.version ?? runtime?.interpreter?.version ?? null,
    cwd: runtime?.cwd?.path ?? join(project.root, project.subfolder),
    subfolder: project.subfolder,
    nonce: evidence.nonce ?? randomBytes(16).toString('hex'),
    pid: process.pid,
    finished_at: new Date().toISOString(),
    duration_sec: Math.round(Math.max(0, ...runs.map(({ seconds }) => seconds)) * 1000) / 1000,
    junit_path: junit.path,
    junit_sha256: junit.sha256,
    ...outcomes,
    ...(result.proof && { prove: proofOf(result, result.proof) }),
    sides: result.sides.map(({ name, exitCode, counts, receipt }, index) => ({
      name,
      remote: evidence.remote.includes(name),
      exit_code: exitCode,
      counts,
      ...(index > 0 && { receipt: receipt && coreOf(receipt) }),
    })),
    receipt: runtime && {
      ...runtime,
      ...((runtime.ignored_file?.length ?? 0) > MOST_LISTED && { ignored_file: undefined }),
    },
    source,
  };
  writing(file, () => replaceFile(file, `${JSON.stringify({ ...receipt, stamp: stampOf(receipt) }, null, 2)}\n`));
  updateLedger(project, { receipts: { [file]: [junit.path, ...(manifest ? [manifest] : [])] } });
  return receipt;
}

/** A receipt of any wrapper, or an empty file such as mktemp makes. */
function mayReplace(file: string, size: number): boolean {
  if (basename(file) === RECEIPT_FILE) return true;
  if (size === 0) return !isCode(file);
  const text = readSmallFile(file, 1 << 26) ?? '';
  return /^\s*\{/.test(text) && ['ok', 'exit_code', 'command'].every((key) => text.includes(`"${key}":`));
}

/** `prove` may fail over tests that all passed, and then the receipt is still one of a green run. */
function verdictOnTests(result: Result, runs: Run[]): Verdict {
  const verdicts = runs.map((run): Verdict => {
    const failed = failedOutsideTests(run) || [...run.tests.values()].some(({ outcome }) => isFailure(outcome));
    return failed ? 'fail' : (run.problem?.verdict ?? 'pass');
  });
  const isOwn = result.command === 'prove' ? result.verdict === 'refused' : result.verdict !== 'pass';
  return isOwn ? result.verdict : worstVerdict(verdicts);
}

function proofOf(result: Result, proof: NonNullable<Result['proof']>): StampedReceipt['prove'] {
  const isGood = ({ verdict }: { verdict: string }) => Number(verdict === 'bites');
  return {
    verdict: result.verdict,
    tests: result.tests.toSorted((a, b) => isGood(a) - isGood(b)).slice(0, MOST_LISTED),
    changes: result.changes
      .toSorted((a, b) => Math.sign(a.noticedBy.length) - Math.sign(b.noticedBy.length))
      .slice(0, MOST_LISTED)
      .map((change) => ({ ...change, noticedBy: change.noticedBy.slice(0, MOST_NOTICERS) })),
    proof: { ...proof, unproved: proof.unproved.slice(0, MOST_LISTED) },
  };
}

function coreOf(receipt: Receipt): Receipt {
  return Object.fromEntries(
    Object.entries(receipt).filter(([id]) => isCore(id) || id === 'source' || id === 'platform'),
  );
}

function writing(file: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    const hint = 'Give --receipt a path in a folder that you can write to.';
    throw badInput('receipt-unwritable', `Cannot write ${file}: ${messageOf(error)}.`, hint, error);
  }
}

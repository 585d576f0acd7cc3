import { basename, dirname, join, relative, resolve } from 'node:path';
import { badInput } from '../../error.ts';
import { realPathInside, statsOf } from '../../files.ts';
import { type Counts, countOutcomes, junitTests } from '../../outcomes/index.ts';
import { afterPytest, isCode, readArguments, readTree, wordsOf } from '../../project/index.ts';
import { decodeText } from '../../text/decode.ts';
import { oneLine } from '../../text/printable.ts';
import { plural } from '../../text/words.ts';
import { clip } from './outcomes.ts';
import { readJunit } from './read.ts';
import { failsGate, type Rejection, RUN_AGAIN, requireNonce, stale, unmetDemand } from './rejection.ts';
import type { PlainReceipt } from './schema.ts';
import type { Demands, Verified } from './stamped.ts';
import { DESELECTING, subsetOf } from './subset.ts';

/** A checkout writes its files one after another, a committed receipt among them. */
const SAME_MOMENT_MS = 2000;
const NARROWING = /^(?:-[kmoc]|--(?:deselect|ignore|ignore-glob|lf|stepwise))$/;

/** A hand-written wrapper's receipt, checked as far as it allows. */
export async function verifyPlain(receipt: PlainReceipt, demands: Demands): Promise<Verified> {
  const { project, file } = demands;
  requireNonce(receipt.nonce, demands.nonce);
  const here = receipt.cwd?.startsWith('/') ? realPathInside(project.root, receipt.cwd) : undefined;
  const junit = junitOf(receipt, demands, here);
  const counts = junit && (await countsIn(junit.file, junit.bytes));

  const { entries } = await readTree(project, { include: [], exclude: [], omit: [] });
  const files = entries.map(({ path }) => path);
  const written = (statsOf(file)?.mtimeMs ?? 0) + SAME_MOMENT_MS;
  const isNewer = (path: string) => isCode(path) && (statsOf(join(project.root, path))?.mtimeMs ?? 0) > written;
  const newer = here === undefined ? [] : files.filter(isNewer).map(oneLine);

  const args = afterPytest(typeof receipt.command === 'string' ? wordsOf(receipt.command) : receipt.command);
  const narrowed = readArguments(args).flatMap(({ kind, name }) =>
    kind === 'path' || NARROWING.test(name) ? name : [],
  );
  const subfolder = here ?? '';
  // Nothing says how many tests were deselected, so an option that may have done so counts.
  const deselected = narrowed.some((name) => DESELECTING.includes(name)) ? 1 : 0;
  const selection = { narrowed, given: args, deselected, root: project.root, subfolder, rootdir: '.' };
  const subset = (await subsetOf(selection, project.root, files)).map(clip);

  const rejection =
    (newer.length > 0 ? stale('The source is newer than it is', newer) : undefined) ??
    runRejection(receipt, counts) ??
    unmetDemand(demands, subset);
  const notes = ['This receipt is plain: it cannot show an edit, nor which source was tested.'];
  return {
    gate: { file, junit: junit?.file, rung: rejection ? 'none' : 'plain', counts, subset, stale: newer, notes },
    claim: { args, subfolder, counts: counts ?? {}, isCreated: () => false },
    rejection,
  };
}

function junitOf({ junit_path: path, junit_sha256: sha256, cwd, ok }: PlainReceipt, demands: Demands, here = '') {
  const { project, file, rerun } = demands;
  if (!path || !sha256) {
    if (rerun || !ok) return undefined;
    const hint = 'Have the wrapper write junit_path and junit_sha256, or add --rerun.';
    throw badInput('junit-missing', 'The receipt names no JUnit file with its hash, so it is missing.', hint);
  }
  // An absolute path is one of the machine that ran the tests.
  const near = path.startsWith('/') && cwd?.startsWith('/') ? relative(cwd, path) : path;
  const starts = [dirname(file), join(project.root, here), project.root];
  const candidates = [...new Set(starts.map((start) => resolve(start, near)))];
  return readJunit({ path, sha256, candidates, folders: [project.root, dirname(file)] }, rerun);
}

async function countsIn(file: string, bytes: Buffer): Promise<Counts> {
  const tests = await junitTests(decodeText(bytes), file).catch((error) => {
    throw badInput('junit-malformed', `The JUnit file ${oneLine(basename(file))} is not valid XML.`, RUN_AGAIN, error);
  });
  return countOutcomes(tests.map(({ outcome }) => (outcome === 'xfailed' ? 'skipped' : outcome)));
}

function runRejection({ ok, exit_code }: PlainReceipt, counts: Counts | undefined): Rejection | undefined {
  const again = 'Fix that, then run the tests again.';
  const failed = (counts?.failed ?? 0) + (counts?.error ?? 0);
  if (failed > 0) return failsGate('run-failed', `The run failed: ${plural(failed, 'test')} did not pass.`, again);
  if (exit_code === 5 || (exit_code === 0 && counts && !counts.passed))
    return failsGate('no-tests', 'The run had no tests, or skipped them all.', again);
  if (ok && exit_code === 0) return undefined;
  return failsGate('run-failed', `The run failed: "ok" is ${ok}, and the exit code is ${exit_code}.`, again);
}

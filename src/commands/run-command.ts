import { incomplete, messageOf, TwinrunError } from '../error.ts';
import { findProject, type Project } from '../project/index.ts';
import { FIELDS } from '../receipt/index.ts';
import { asProblem, makeResult } from '../result/index.ts';
import { Secrets, secretsIn } from '../text/secrets.ts';
import type { Caller, MaskedOutput, Output, Part } from './context.ts';
import { refuseDebugger } from './debugger.ts';
import { maskOutput } from './masked-output.ts';
import { newRunName, RunFolder } from './runs.ts';
import { type CommandName, OPTIONS, type Options } from './table.ts';

/** A command's code is loaded only when it runs. */
const LOADERS = {
  compare: () => import('./compare.ts'),
  why: () => import('./why.ts'),
  shake: () => import('./shake.ts'),
  doctor: () => import('./doctor.ts'),
  run: () => import('./run.ts'),
  check: () => import('./check.ts'),
  verify: () => import('./verify.ts'),
  prove: () => import('./prove.ts'),
  receipt: () => import('./receipt.ts'),
  diff: () => import('./diff.ts'),
  show: () => import('./show.ts'),
  init: () => import('./init.ts'),
  clean: () => import('./clean.ts'),
  completion: () => import('./completion.ts'),
};

/** Those that always start pytest. `show` must not offer an earlier pass after one of them has broken off. */
const ALWAYS_KEPT: CommandName[] = ['compare', 'why', 'shake', 'doctor', 'run', 'check', 'prove'];

/** Runs a command, and keeps its result for `show`. An error becomes a result, and so does a rejection of `options`. */
export async function runCommand(
  command: CommandName,
  options: Options | Promise<Options>,
  caller: Caller,
  secrets = new Secrets(),
): Promise<MaskedOutput> {
  secrets.allow([
    caller.cwd,
    ...Object.keys(OPTIONS),
    ...Object.keys(LOADERS),
    ...FIELDS.map(({ id }) => id),
    'twinrun',
  ]);
  secrets.add(secretsIn(caller.env));
  let found: Promise<Project> | undefined;
  const project = () => (found ??= findProject(caller.cwd));
  const runName = newRunName();
  let isKept = ALWAYS_KEPT.includes(command);
  let output: Output<Part>;
  try {
    const context = { ...caller, command, options: await options, secrets, project, runName };
    refuseDebugger(context);
    output = await (await LOADERS[command]()).default(context);
  } catch (thrown) {
    const error = thrown instanceof TwinrunError ? thrown : unexpected(thrown, caller);
    output = { result: makeResult(command, error.verdict, { error: asProblem(error) }) };
    // A typing slip does not take the place of the last real result.
    isKept &&= error.verdict !== 'error';
  }
  const masked = maskOutput(output, secrets);
  const own = await (isKept ? project() : found)?.catch(() => undefined);
  const folder = own && new RunFolder(own, runName);
  if (isKept || folder?.exists) folder?.save(masked, caller.progress);
  return masked;
}

function unexpected(error: unknown, { progress }: Caller): TwinrunError {
  if (error instanceof Error) progress.step('twinrun', error.stack ?? '');
  const hint =
    'If the message names a file, check its permissions and the free space. Otherwise this is a fault in twinrun: --verbose shows where.';
  return incomplete('unexpected', messageOf(error), hint, error);
}

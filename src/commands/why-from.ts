import { type } from 'node:os';
import { failuresOf, runAlone } from '../compare/index.ts';
import { badInput, incomplete } from '../error.ts';
import {
  compareWithLog,
  describeLogs,
  detailsOf,
  findCommit,
  namesProjectFiles,
  planCommand,
  readJob,
  resemblesLoggedFailure,
  whyFromLog,
  withPinnedPackages,
} from '../explain/index.ts';
import { isFailure, type TestRow } from '../outcomes/index.ts';
import { secretsInArguments } from '../project/index.ts';
import { LOCALE_KINDS, storable } from '../receipt/index.ts';
import { wordFinding } from '../report/index.ts';
import {
  asProblem,
  type Comparison,
  countsOf,
  type LogResult,
  makeResult,
  type Result,
  type SideResult,
} from '../result/index.ts';
import { asEvidence, type CiRun, GH_TOKENS, isUrl } from '../saved/index.ts';
import { listed, plural } from '../text/words.ts';
import { commandLine } from './command-line.ts';
import type { Context, Output } from './context.ts';
import { announceExperiments, unlessInterrupted, whyOptions } from './experiments.ts';
import { readLogs } from './logs.ts';
import { type Session, withSession } from './session.ts';
import { firstGiven } from './settings.ts';
import { withSandboxes } from './side-effects.ts';
import { logComesOnStdin } from './table.ts';

type WhyOutput = Output<'experiments' | 'next' | 'log'>;

/** `why --ci` and `why --from`: the other side is a log, and every run is made here. */
export async function whyFrom(given: Context): Promise<WhyOutput> {
  const { options } = given;
  const clash = firstGiven(options, ['again', 'host', 'serial', 'parallel', 'strict', 'require-frozen']);
  if (clash) {
    const message = `${options.ci ? '--ci' : '--from'} compares with a log, so --${clash} does not go with it.`;
    throw badInput('bad-usage', message, 'Drop one of them.');
  }
  const tokens = tokensForGh(given);
  const context = { ...given, env: { ...given.env, ...Object.fromEntries(tokens.map((name) => [name, undefined])) } };

  // The project's secrets are known before the log is read, and its files before the log's arguments are.
  const { ci, commit, command, log } = await withSession(context, (session) => readProject(session, given.env));
  if (options.budget === 0) return onlyRead(ci, log, context);
  if (tokens.length > 0)
    log.notes.push(`Only gh was given ${listed(tokens, 4)}. If the tests need it, add --env ${tokens[0]}.`);
  context.progress.receipts(makeResult('why', 'incomplete', { log }));
  const args = [...options.args, ...command.args];

  return withSession({ ...context, options: { ...options, args } }, async (session) => {
    const { progress, rules, folder } = session;
    const side = await session.sides.local();
    const probe = { experiment: true, watch: true, keepOutput: true, tryLocales: Object.values(LOCALE_KINDS).flat() };
    const first = { command: 'why', rules, probe, repeat: options.repeat, logFor: folder.logFor };
    const { result: alone, run, tests } = await runAlone(side, progress, first);
    if (!run.receipt || alone.verdict === 'refused' || run.tests.size === 0)
      return { result: { ...alone, log }, tests };

    const job = await readJob(ci, side, run, commit, command);
    const comparison = compareWithLog(job, run);
    const rows = comparison.outcomes?.diverging ?? [];
    const result = resultOf(alone, comparison, ci, log);
    const all = { ...tests, [ci.name]: [...job.tests.tests.values()] };
    if (rows.length === 0) return { result, tests: all };

    progress.receipts(result);
    announceExperiments(session);
    const answers = await whyFromLog({ side, run }, job, rows, log, await whyOptions(session, [run], { side, run }));
    const experiments = { runs: options.repeat + answers.runs, stopped: answers.stopped ?? null };
    const swap = answers.needsConsent ? { 'swap-packages': true } : {};
    const findings = answers.findings.map(wordFinding);
    const answered = withSandboxes({ ...result, findings, experiments }, context, [side], swap);
    // A printed line with `--from -` would wait for the log to be typed.
    const next = logComesOnStdin(options) ? undefined : answered.next;
    return { result: unlessInterrupted({ ...answered, next }, session), tests: all };
  });
}

/** All that is known before pytest runs. Only gh gets `env`. */
async function readProject(session: Session, env: Context['env']) {
  const { options, secrets, job, sides } = session;
  const [{ entries }, side] = await Promise.all([job.tree(), sides.local()]);
  const here = { system: type(), python: side.python?.version.join('.') };
  const { red, green } = await readLogs({ ...session, env }, here);
  const commit = await findCommit(job.project, red.commits);
  const paths = entries.map(({ path }) => path);
  if (commit?.source !== 'logged' && !namesProjectFiles(red, paths)) throw otherProject(red);
  if (green && !green.url && !namesProjectFiles(green, paths)) throw otherProject(green);
  secrets.add([red, green, ...(red.jobs ?? [])].flatMap((each) => secretsInArguments(each?.args ?? [])));

  const ci = await withPinnedPackages(red, commit, job.project, side.packages);
  // Without its own commit, the green run would seem to have had today's lock. Then neither run gets its lock.
  const earlier = green && (await findCommit(job.project, green.commits));
  const pair =
    green && earlier?.source === 'logged'
      ? { green: await withPinnedPackages(green, earlier, job.project, side.packages), red: ci }
      : green && { green, red };
  const command = planCommand(ci, job, entries);
  const log = describeLogs(ci, pair, command.args, here.system);
  const others = [...command.options.map(({ words }) => words.join(' ')), ...command.dropped, ...command.unknown];
  if (options.budget === 0) log.read = detailsOf(ci, others, await side.packages?.installed());
  return { ci, commit, command, log };
}

/** The variables that log gh in, unless the user gives one to the tests too. */
function tokensForGh({ options, env }: Context): string[] {
  const usesGh = options.ci || options.from.some(isUrl);
  return usesGh
    ? GH_TOKENS.filter((name) => env[name] && !options.env.some((each) => each.split('=')[0] === name))
    : [];
}

function onlyRead(ci: CiRun, log: LogResult, context: Context): WhyOutput {
  const next = logComesOnStdin(context.options) ? undefined : commandLine('why', context, {});
  const hint = next ? `To find the cause: ${next}` : 'Drop --budget 0 to find the cause.';
  const error = asProblem(incomplete('nothing-run', 'No test was run here, as --budget is 0.', hint));
  const tests = [...(asEvidence(ci).tests?.values() ?? [])];
  const sides = [{ ...loggedSide(ci), failures: failuresOf(tests) }];
  const problem = untoldOutcomes(ci) ?? asEvidence(ci).problem;
  if (problem) log.notes.push(problem.message);
  return { result: makeResult('why', 'incomplete', { error, sides, log, next }), tests: { [ci.name]: tests } };
}

function loggedSide(ci: CiRun): SideResult {
  return {
    name: ci.name,
    receipt: storable(ci.receipt),
    exitCode: null,
    counts: countsOf(asEvidence(ci)),
    error: null,
  };
}

function resultOf(alone: Result, comparison: Comparison, ci: CiRun, log: LogResult): Result {
  const untold = untoldOutcomes(ci) ?? asEvidence(ci).problem;
  // A failure is an answer, wherever either run then ended.
  const isAnswered = comparison.verdict === 'diverge' || comparison.verdict === 'fail';
  const error = isAnswered && ci.tests ? null : (asProblem(untold) ?? alone.error);
  const verdict = error ? 'incomplete' : comparison.verdict;
  const [local] = alone.sides.map(({ failures: _, ...side }) => side);
  const notes = [...log.notes, ...failureNotes(alone, comparison, ci.name)];
  return makeResult('why', verdict, {
    error,
    sides: [...(local ? [local] : []), loggedSide(ci)],
    comparisons: [{ ...comparison, verdict, error }],
    log: { ...log, notes },
  });
}

function untoldOutcomes({ name, tests }: CiRun) {
  if (tests && !tests.unnamedFailures) return undefined;
  const message = tests
    ? `${name} counts ${plural(tests.unnamedFailures ?? 0, 'failure')} that it does not name.`
    : `${name} holds a receipt, and no test outcomes.`;
  return incomplete(
    'no-outcomes',
    message,
    'Add its JUnit file with a second --from, or have the job run: python receipt.py -- PYTEST_ARGS',
  );
}

/** For the tests that fail here as things are. */
function failureNotes({ sides }: Result, { outcomes }: Comparison, name: string): string[] {
  const { failing = [], diverging = [] } = outcomes ?? {};
  const isSame = ({ localFailure, remoteFailure }: TestRow) =>
    !remoteFailure?.type || resemblesLoggedFailure(remoteFailure, localFailure);
  const compared = new Set([...failing, ...diverging].map(({ id }) => id));
  const onlyHere = (sides[0]?.failures ?? []).filter(({ id, outcome }) => isFailure(outcome) && !compared.has(id));
  const note = (tests: { id: string }[], words: string) =>
    tests.length > 0 ? `${words}: ${listed(tests.map(({ id }) => id))}` : [];
  return [
    note(failing.filter(isSame), 'Failing here too, with nothing changed, so the machines are not to blame'),
    note(
      failing.filter((row) => !isSame(row)),
      `Failing here in another way than in ${name}, so fix that first`,
    ),
    note(onlyHere, `Failing here, and not known to have run in ${name}`),
  ].flat();
}

function otherProject({ name, tests, files }: CiRun) {
  const message = `${name} seems to be from another project: this one lacks most of its test files. The first is ${tests?.named[0]?.id ?? files?.[0]}.`;
  return badInput(
    'other-project',
    message,
    "Change to that project's folder, or check out the branch that the job ran.",
  );
}

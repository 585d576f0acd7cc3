import { isDeepStrictEqual } from 'node:util';
import { runAlone } from '../../compare/index.ts';
import { incomplete, refused } from '../../error.ts';
import { type Disturbed, inCopy, needsOfEach, opened, Runner, union } from '../../experiment/index.ts';
import { caseKey, covers, isFailure, type TestResult } from '../../outcomes/index.ts';
import { LOCALE_KINDS, type Opening, type Rules } from '../../receipt/index.ts';
import { EXIT_ROW, type Problem, type Result, type Verdict } from '../../result/index.ts';
import { gaveUp, type Job, type Run, type Side } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import { listed } from '../../text/words.ts';
import type { Patch } from '../patch/patch.ts';
import { type Trace, Traces } from './traces.ts';

/** How many times as long as the suite a run may take before it counts as hung. Tracing is slow before 3.12. */
const SLACK = { traced: 30, untraced: 5 };

export interface ControlOptions {
  /** The run that the user typed, which has passed. */
  plain: Run;
  rules: Rules;
  logFor(side: string, round: number): string;
}

/** The unbroken source, run as every experiment will be: in a copy, in the sandbox. It is traced as well. */
export interface Control {
  run: Run;
  traces: Traces;
  /** What the sandbox must leave open for this suite. The base's tests may need more. */
  open: Opening[];
  /** Tests that failed only in this run. In `run` they end as in the plain one. */
  unsteady: Set<string>;
  runs: number;
}

export interface NoControl {
  error: Problem & { verdict: Verdict };
  runs: number;
}

interface TracedRun {
  result: Result;
  run: Run;
  traces: Traces;
}

/** `seen` names the tests, addresses or files that showed the need. */
interface Needs {
  open: Opening[];
  seen: string;
}

/** Opens the sandbox step by step, as far as the user consents, until it no longer disturbs the suite. */
export async function runControl(
  job: Job,
  side: Side,
  patch: Patch,
  options: ControlOptions,
): Promise<Control | NoControl> {
  const { plain, rules, logFor } = options;
  const reruns = new Runner({ progress: job.progress, timeout: hangLimit(job, plain) });
  job.progress.stage('experiment', 'tracing the tests in a copy');
  let round = 0;
  const runTraced = async (open: Opening[]): Promise<TracedRun> => {
    const traces = new Traces(patch);
    round += 1;
    const made = await runAlone(side, job.progress, {
      command: 'prove',
      rules,
      logFor: (name) => logFor(`${name}-traced`, round),
      conditions: { ...inCopy(side), open },
      probe: { experiment: true, plugin: traces.plugin, tryLocales: Object.values(LOCALE_KINDS).flat() },
      onNote: traces.onNote,
      timeout: hangLimit(job, plain, SLACK.traced),
      stopsAtOutside: !open.includes('network'),
    });
    return { ...made, traces };
  };
  let needs: Needs = { open: [], seen: '' };
  while (await side.sandbox.permitsRisk(needs.open)) {
    const { open } = needs;
    const inside = await runTraced(open);
    const { result, run, traces } = inside;
    needs = side.sandbox.refusedIn(run.reached, open) ?? (await needsOfDisturbed(reruns, side, plain, run, open));
    if (needs.open.length === open.length)
      needs = (await unseenNeeds(inside, open, side.sandbox.unseenIn(run.reached), runTraced)) ?? needs;
    if (needs.open.length > open.length) continue;

    const runs = round + reruns.runs;
    const error = whyUnusable(result, run, traces);
    return error ? { error, runs } : { run, traces, open, unsteady: forgiveFailures(inside, plain), runs };
  }
  return { error: side.sandbox.refusal(needs.open, needs.seen), runs: round + reruns.runs };
}

/** In seconds, for a run that does no more than `suite` did. */
export function hangLimit({ settings, patience }: Job, suite: Run, slack = SLACK.untraced): number {
  return settings.timeout ?? patience + slack * suite.seconds;
}

/** Tests can mind the sandbox though it refuses them nothing, as when they rename a folder in an overlay. */
async function needsOfDisturbed(runner: Runner, side: Side, plain: Run, inside: Run, open: Opening[]) {
  const places = [{ ...inCopy(side), ...opened(open) }];
  const needs = await needsOfEach(runner, side, places, disturbedIn(inside, plain), inside).catch((error) =>
    Promise.reject(runner.stopped?.cause ?? error),
  );
  const seen = listed([...needs.keys()].filter((id) => id !== EXIT_ROW));
  return { open: union(open, ...[...needs.values()].map((each) => each.open)), seen };
}

/**
 * Where the sandbox refuses without seeing, a test may have passed without its check. The traces must show that, against
 * those of a run that is refused nothing. Its code is unbroken, so it is as harmless as the plain run and needs no consent.
 */
export async function unseenNeeds(
  inside: TracedRun,
  open: Opening[],
  unseen: Opening[],
  runTraced: (open: Opening[]) => Promise<TracedRun>,
): Promise<Needs | undefined> {
  if (unseen.length === 0) return undefined;
  const tests = [...inside.run.tests.values()];
  const needing = (more: Opening[], some: TestResult[]) => ({
    open: union(open, more),
    seen: listed(some.map(({ id }) => id)),
  });
  const connecting = tests.filter((test) => inside.traces.traceOf(test)?.outside.includes('socket'));
  if (unseen.includes('network') && connecting.length > 0) return needing(['network'], connecting);
  const outside = await runTraced(union(open, unseen));
  const unlike = tests.filter((test) => !isAlike(inside.traces.traceOf(test), outside.traces.traceOf(test)));
  return unlike.length > 0 ? needing(unseen, unlike) : undefined;
}

/** In all that a verdict rests on. */
function isAlike(...traces: [Trace | undefined, Trace | undefined]): boolean {
  const [one, other] = traces.map(
    (trace) =>
      trace && [
        trace.forced,
        trace.production > 0,
        new Set(trace.called.map(String)),
        new Set(trace.lines.map(String)),
      ],
  );
  return isDeepStrictEqual(one, other);
}

function disturbedIn(inside: Run, plain: Run): Disturbed[] {
  if (gaveUp(inside) && inside.ended !== 'stopped')
    return [{ test: { id: EXIT_ROW, ordinal: 0, outcome: 'failed', seconds: 0, module: true }, wanted: 'passed' }];
  const isDisturbed = ({ id, outcome, module }: TestResult) => {
    // A module has a result of its own only if it was skipped or could not be loaded.
    const before = plain.tests.get(id)?.outcome ?? (module ? 'passed' : undefined);
    return isFailure(outcome) || (before === 'passed' && outcome !== 'passed' && outcome !== 'not-run');
  };
  return [...inside.tests.values()]
    .filter(isDisturbed)
    .map((test) => ({ test, wanted: plain.tests.get(test.id)?.outcome ?? 'passed' }));
}

function whyUnusable({ verdict, error }: Result, run: Run, { sessions }: Traces): NoControl['error'] | undefined {
  const failed = failuresOf(run);
  const onlyTestsFail = verdict === 'fail' && failed.length > 0 && !failed.some(({ module }) => module);
  const output = `The whole output is in ${run.log}`;
  if (verdict !== 'pass' && !onlyTestsFail) {
    const hint = `They may need a file that git ignores: name it under "include" in hosts.json. ${output}`;
    const message = 'The tests pass as they are, but not in a traced copy of the project.';
    return error ? { ...error, verdict } : incomplete('fails-in-copy', message, hint);
  }
  if (sessions.length === 0) return incomplete('not-traced', `pytest on ${run.side} did not report its calls.`, output);
  // Breaks would not reach code that is imported from elsewhere, so every test would look like theater.
  const foreign = (run.receipt?.source?.foreign ?? []).map(({ module, path }) => [module, path]);
  const [found] = [...sessions.flatMap(({ shadowed }) => shadowed), ...foreign];
  if (!found) return undefined;
  return refused(
    'imported-elsewhere',
    oneLine(`The tests import ${found[0]} from ${found[1]}, where twinrun cannot break it.`),
    'Install the project with pip install -e ., or set pythonpath in the pytest settings.',
  );
}

export function forgiveFailures({ run, traces }: TracedRun, plain: Run): Set<string> {
  const failed = failuresOf(run);
  const modules = [...plain.tests.values()].filter(({ module }) => module);
  const unpaired = [...plain.tests.values()].filter(({ id }) => !run.tests.has(id));
  const byPlace = new Map(unpaired.map((test) => [caseKey(test), test]));
  for (const test of failed) {
    const own = plain.tests.get(test.id) ?? byPlace.get(caseKey(test)) ?? modules.find(({ id }) => covers(id, test.id));
    run.tests.set(test.id, { ...test, outcome: own?.outcome ?? 'deselected' });
    const trace = traces.traceOf(test);
    // pytest reported the failure, so this pass is not of the patch's making.
    if (trace) trace.forced = false;
  }
  return new Set(failed.map(({ id }) => id));
}

function failuresOf({ tests }: Run): TestResult[] {
  return [...tests.values()].filter(({ outcome }) => isFailure(outcome));
}

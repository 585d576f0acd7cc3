import { posix } from 'node:path';
import { incomplete } from '../error.ts';
import { type Experiment, selectionOf } from '../experiment/index.ts';
import { isFailure, type TestResult } from '../outcomes/index.ts';
import { reverted, type Survey } from '../prove/index.ts';
import type { Conditions } from '../receipt/index.ts';
import type { Job, Run } from '../side/index.ts';
import { lastLines } from '../text/words.ts';
import { argumentsForBase } from './base-arguments.ts';

/** A run of the base's tests may take this much longer than the patch's own before it counts as hung. */
const SLACK = { seconds: 60, factor: 5 };
const STEP = "running the base's tests on the new source";

/** The base's tests, test data, conftests and pytest settings, on the new source. */
export interface BaseTests {
  run: Run;
  conditions: Conditions;
  /** Those that failed twice. */
  failing: TestResult[];
  /** Those that failed, and then passed in the same company. */
  flaky: TestResult[];
  /** Why pytest gave up on the base's conftests or settings. The tests then ran under the patch's. */
  setUpFault?: { message: string; onBaseToo: boolean };
}

/** Undefined where they are the patch's own tests, which have just passed. */
export async function runBaseTests(job: Job, survey: Survey): Promise<BaseTests | undefined> {
  const { patch, halves, breaker, inventory } = survey;
  const edited = patch.edits.filter(({ file }) => halves.source.has(file));
  const examples = edited.flatMap(({ file, withOldExamples: text }) => (text ? [[file, text] as const] : []));
  const runsExamples = inventory.tests.some(({ trace }) => trace?.kind === 'doctest');
  const paths = [...halves.tests, ...halves.support];
  if (paths.length === 0 && !(runsExamples && examples.length > 0)) return undefined;
  const attempt = (conditions: Conditions) => breaker.runner.run(onBaseFiles(job, survey, conditions, STEP));
  const withBase = (paths: Iterable<string>) => ({ ...reverted(patch, paths), patch: Object.fromEntries(examples) });
  if (!argumentsForBase(job, survey)) return undefined;

  breaker.runner.watch([], survey.run);
  let conditions = withBase(paths);
  let run = await attempt(conditions);
  let setUpFault: BaseTests['setUpFault'];
  if (typeof run !== 'string' && gaveUp(run)) {
    const control = await attempt({ ...wholeBase(survey), select: selectionOf([], true) });
    setUpFault = { message: faultOf(run), onBaseToo: typeof control === 'string' || gaveUp(control) };
    conditions = withBase(paths.filter((path) => !isSetUp(path, survey)));
    run = await attempt(conditions);
  }
  if (typeof run === 'string' || (gaveUp(run) && !setUpFault)) throw cannotRun(typeof run === 'string' ? run : '');
  return {
    run,
    conditions,
    ...(await confirmFailures(survey, run, onBaseFiles(job, survey, conditions, STEP))),
    setUpFault,
  };
}

export function wholeBase({ patch, halves }: Survey): Conditions {
  return reverted(patch, [...halves.tests, ...halves.source]);
}

/** A run in a copy that has some of the base's files. */
export function onBaseFiles(job: Job, survey: Survey, conditions: Conditions, step: string): Experiment {
  const { side, run } = survey;
  const timeout = job.settings.timeout ?? SLACK.seconds + SLACK.factor * run.seconds;
  return { side, conditions, args: argumentsForBase(job, survey), step, label: step, timeout };
}

export function isSetUp(path: string, { halves }: Survey): boolean {
  return posix.basename(path) === 'conftest.py' || halves.settings.some(({ file }) => file === path);
}

/** Alone first, as that is quick. A test that then passes may have failed through another, so the suite runs again. */
async function confirmFailures({ breaker: { runner } }: Survey, run: Run, whole: Experiment) {
  const open = [...run.tests.values()].filter(({ outcome }) => isFailure(outcome) || outcome === 'not-run');
  if (open.length === 0) return { failing: [], flaky: [] };
  runner.watch(open, run);
  const alone = await runner.trial({ ...whole, conditions: { ...whole.conditions, select: selectionOf(open, false) } });
  const failsIn = ({ results }: typeof alone, { id }: TestResult) => isFailure(results.get(id)?.outcome ?? 'absent');
  for (const test of open) if (test.outcome === 'not-run') run.tests.set(test.id, alone.results.get(test.id) ?? test);
  const failed = open.flatMap(({ id }) => run.tests.get(id) ?? []).filter(({ outcome }) => isFailure(outcome));
  const unreached = [...run.tests.values()].some(({ outcome }) => outcome === 'not-run');
  if (unreached && failed.length === 0) throw cannotRun(run.problem?.message ?? '');
  const again = failed.every((test) => failsIn(alone, test)) ? alone : await runner.trial(whole);
  const failing = failed.filter((test) => failsIn(alone, test) || failsIn(again, test));
  return { failing, flaky: failed.filter((test) => !failing.includes(test)) };
}

/** It never got to the tests, or a hook of the project's crashed it. */
function gaveUp({ collected, ended, sessions }: Run): boolean {
  return !collected || (ended !== 'timeout' && sessions.some((status) => status === 3 || status === 4));
}

function faultOf({ tail, tests, problem }: Run): string {
  const failure = [...tests.values()].find(({ failure, module }) => module && failure)?.failure;
  const errors = tail.split('\n').filter((line) => /^E |\berror: |^ERROR: (?!usage)|^INTERNALERROR> \w/.test(line));
  return failure?.message ?? errors.at(-1)?.replace(/^E\s+/, '') ?? problem?.message ?? lastLines(tail, 1);
}

function cannotRun(why: string) {
  const hint = "Check out the base's test files in a copy of the project, and run pytest there to see why.";
  return incomplete('base-tests-not-run', `The base's tests did not all run on the new source. ${why}`.trim(), hint);
}

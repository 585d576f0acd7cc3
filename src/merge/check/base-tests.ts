import { posix } from 'node:path';
import { incomplete } from '../../error.ts';
import { type Experiment, selectionOf } from '../../experiment/index.ts';
import { isFailure, type TestResult } from '../../outcomes/index.ts';
import { withTestSettingsOf } from '../../project/index.ts';
import type { Conditions } from '../../receipt/index.ts';
import { gaveUp, type Run } from '../../side/index.ts';
import { lastLines } from '../../text/words.ts';
import { reverted, type Survey } from '../prove/index.ts';
import { type BaseRuns, openSandboxFor } from './base-runs.ts';

const STEP = "running the base's tests on the new source";

/** The base's tests, test data, conftests and pytest settings, on the new source. */
export interface BaseTests {
  run: Run;
  conditions: Conditions;
  /** Those that failed twice. */
  failing: TestResult[];
  /** Those that failed, and then passed in the same company. */
  flaky: TestResult[];
  setUpFault?: SetUpFault;
}

/** Why pytest gave up with all of the base's test files. */
export interface SetUpFault {
  message: string;
  onBaseToo: boolean;
  /** The paths that then stayed as the patch has them, conftests and settings first. */
  kept: string[];
}

/** Undefined where they are the patch's own tests, which have just passed. */
export async function runBaseTests(survey: Survey, runs: BaseRuns): Promise<BaseTests | undefined> {
  const { patch, halves, breaker } = survey;
  const edited = patch.edits.filter(({ file }) => halves.source.has(file));
  const examples = edited.flatMap(({ file, withOldExamples: text }) => (text ? [[file, text] as const] : []));
  const paths = [...halves.tests, ...halves.support];
  if (paths.length === 0 && !(examples.length > 0 && runsExamples(survey))) return undefined;

  const settings = await oldSettings(survey);
  breaker.runner.watch([], survey.run);
  const attempt = async (conditions: Conditions): Promise<Run> => {
    const run = await breaker.runner.run(runs.experiment(conditions, STEP));
    if (typeof run === 'string') throw cannotRun(run);
    return (await openSandboxFor(run.reached, run.tests.values(), survey)) ? attempt(conditions) : run;
  };
  let fault: Omit<SetUpFault, 'kept'> | undefined;
  let message = '';
  for (const old of lessAndLess(paths, survey)) {
    const partly = settings.filter(([file]) => old.includes(file));
    const whole = old.filter((path) => !partly.some(([file]) => file === path));
    const conditions = { ...reverted(patch, whole), patch: Object.fromEntries([...examples, ...partly]) };
    const run = await attempt(conditions);
    if (!gaveUp(run)) {
      const kept = paths.filter((path) => !old.includes(path));
      kept.sort((a, b) => Number(isSetUp(b, survey)) - Number(isSetUp(a, survey)));
      const failures = await confirmFailures(survey, run, runs.experiment(conditions, STEP));
      return { run, conditions, ...failures, setUpFault: fault && { ...fault, kept } };
    }
    message = faultOf(run);
    fault ??= { message, onBaseToo: gaveUp(await attempt({ ...runs.wholeBase, select: selectionOf([], true) })) };
  }
  throw cannotRun(message);
}

function runsExamples({ inventory: { tests }, patch }: Survey): boolean {
  const importsDoctest = (file: string) => /^\s*(?:import|from)\b.*\bdoctest\b/m.test(patch.text(file));
  return (
    tests.some(({ trace }) => trace?.kind === 'doctest') ||
    [...new Set(tests.map(({ file }) => file))].some(importsDoctest)
  );
}

/** The rest of a file such as pyproject.toml goes with the source. */
async function oldSettings({ halves, patch }: Survey): Promise<[string, string][]> {
  const texts: [string, string][] = [];
  for (const { file } of halves.settings.filter(({ file }) => patch.baseFiles.has(file) && patch.text(file))) {
    const text = await withTestSettingsOf(posix.basename(file), patch.text(file), await patch.baseText(file));
    if (text !== undefined) texts.push([file, text]);
  }
  return texts;
}

/** What to take from the base: all, then not the set-up or the new files that it may need, and then only the tests. */
function lessAndLess(paths: string[], survey: Survey): string[][] {
  const { patch, halves } = survey;
  const isModule = (path: string) => halves.modules.has(path);
  const withoutSetUp = paths.filter((path) => isModule(path) || (patch.baseFiles.has(path) && !isSetUp(path, survey)));
  const choices = [paths, withoutSetUp, paths.filter(isModule)];
  return choices.filter((choice, index) => choice.length !== choices[index - 1]?.length);
}

function isSetUp(path: string, { halves }: Survey): boolean {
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

export function faultOf({ tail, tests, problem }: Run): string {
  const failure = [...tests.values()].find(({ failure, module }) => module && failure)?.failure;
  const errors = tail.split('\n').filter((line) => /^E |\berror: |^ERROR: (?!usage)|^INTERNALERROR> \w/.test(line));
  return failure?.message ?? errors.at(-1)?.replace(/^E\s+/, '') ?? problem?.message ?? lastLines(tail, 1);
}

function cannotRun(why: string) {
  const hint = "Check out the base's test files in a copy of the project, and run pytest there to see why.";
  return incomplete('base-tests-not-run', `The base's tests did not all run on the new source. ${why}`.trim(), hint);
}

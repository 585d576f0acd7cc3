import { posix } from 'node:path';
import { incomplete } from '../../error.ts';
import type { Trial } from '../../experiment/index.ts';
import { isFailure, type TestResult } from '../../outcomes/index.ts';
import { withTestSettingsOf } from '../../project/index.ts';
import type { Conditions } from '../../receipt/index.ts';
import { gaveUp, type Run } from '../../side/index.ts';
import { lastLines } from '../../text/words.ts';
import { isConftest } from '../patch/test-code.ts';
import { fileOf } from '../survey/ids.ts';
import { reverted, type Survey } from '../survey/survey.ts';
import type { BaseRunner } from './runner.ts';
import { seenInPlainRun } from './seen-in-plain-run.ts';

const STEP = "running the base's tests on the new source";

/** The base's tests, test data, conftests and pytest settings, on the new source. */
export interface BaseTests {
  run: Run;
  /** Undefined where these are the patch's own tests, so that `run` is the control. */
  conditions?: Conditions;
  /** Those that failed twice. */
  failing: TestResult[];
  /** Those that failed, and then passed in the same company. */
  flaky: TestResult[];
  /** Why pytest gave up with all of the base's test files, and the paths that then stayed as the patch has them. */
  setUpFault?: { message: string; kept: string[] };
}

/** A file that may be test data and may be the product is tried as both. A test passes only if it does both times. */
export async function runBaseTests(survey: Survey, runner: BaseRunner, listing?: Run | string): Promise<BaseTests> {
  const withExamples = runsExamples(survey, listing);
  const { tests, support, doubtful } = survey.halves;
  const paths = [...tests, ...support];
  const editsExamples = withExamples && survey.patch.edits.some(({ withOldExamples }) => withOldExamples);
  const seen = typeof listing === 'object' && !editsExamples && seenInPlainRun(paths, survey, listing);
  if (seen) return { run: seen, conditions: reverted(survey, paths), failing: [], flaky: [] };
  const base = await runWithOld(paths, withExamples, survey, runner);
  if (doubtful.length === 0) return base;
  const other = await runWithOld(
    paths.filter((path) => !doubtful.includes(path)),
    withExamples,
    survey,
    runner,
  );
  const failing = other.failing.filter(({ id }) => !base.failing.some((test) => test.id === id));
  const quieted = [...other.run.tests.values()].filter(
    (test) => isQuiet(test) && base.run.tests.get(test.id)?.outcome === 'passed',
  );
  for (const test of [...failing, ...quieted]) base.run.tests.set(test.id, test);
  const flaky = [...base.flaky, ...other.flaky];
  return { ...base, failing: [...base.failing, ...failing], flaky, setUpFault: base.setUpFault ?? other.setUpFault };
}

/** Source can bring this about in a test that nobody has edited, and the run stays green. */
export function isQuiet({ outcome }: TestResult): boolean {
  return outcome === 'skipped' || outcome === 'xfailed';
}

export function faultOf({ tail, tests, problem }: Run): string {
  const failure = [...tests.values()].find(({ failure, module }) => module && failure)?.failure;
  const errors = tail.split('\n').filter((line) => /^E |\berror: |^ERROR: (?!usage)|^INTERNALERROR> \w/.test(line));
  return failure?.message ?? errors.at(-1)?.replace(/^E\s+/, '') ?? problem?.message ?? lastLines(tail, 1);
}

/** Whether the examples in docstrings are tests, here or on the base. Otherwise they are only text. */
function runsExamples({ inventory: { tests }, patch, halves }: Survey, listing?: Run | string): boolean {
  if (typeof listing === 'string' || tests.some(({ trace }) => trace?.kind === 'doctest')) return true;
  const baseFiles = listing ? [...listing.tests.keys()].map((id) => fileOf(id, listing)) : [];
  if (baseFiles.some((file) => halves.source.has(file))) return true;
  const support = [...patch.files, ...patch.baseFiles].filter(
    (path) => path.endsWith('.py') && patch.isSurelyTest(path),
  );
  const files = new Set([...tests.map(({ file }) => file), ...baseFiles, ...support]);
  return [...files].some((file) =>
    /^\s*(?:import|from)\b.*\bdoctest\b/m.test(`${patch.text(file)}\n${patch.baseText(file)}`),
  );
}

async function runWithOld(
  paths: string[],
  withExamples: boolean,
  survey: Survey,
  runner: BaseRunner,
): Promise<BaseTests> {
  const { patch, halves } = survey;
  const edited = patch.edits.filter(({ file }) => withExamples && halves.source.has(file) && !paths.includes(file));
  const examples = edited.flatMap(({ file, withOldExamples: text }) => (text ? [[file, text] as const] : []));
  if (paths.length + examples.length === 0) return { run: survey.run, failing: [], flaky: [] };

  const settings = await oldSettings(survey);
  const faults: string[] = [];
  for (const old of fallbackFileSets(paths, survey)) {
    const partly = settings.filter(([file]) => old.includes(file));
    const whole = old.filter((path) => !partly.some(([file]) => file === path));
    const conditions = reverted(survey, whole, Object.fromEntries([...examples, ...partly]));
    const run = await runner.run(conditions, STEP);
    if (typeof run === 'string') throw cannotRun(run);
    if (gaveUp(run)) {
      faults.push(faultOf(run));
      continue;
    }
    const kept = paths.filter((path) => !old.includes(path));
    kept.sort((a, b) => Number(isSetUp(b, survey)) - Number(isSetUp(a, survey)));
    const setUpFault = faults[0] === undefined ? undefined : { message: faults[0], kept };
    return { run, conditions, setUpFault, ...(await confirmFailures(run, conditions, runner)) };
  }
  throw cannotRun(faults.at(-1) ?? '');
}

/** The rest of a file such as pyproject.toml goes with the source. */
async function oldSettings({ halves, patch }: Survey): Promise<[string, string][]> {
  const texts: [string, string][] = [];
  for (const { file } of halves.settings.filter(({ file }) => patch.baseFiles.has(file) && patch.text(file))) {
    const text = await withTestSettingsOf(posix.basename(file), patch.text(file), patch.baseText(file));
    if (text !== undefined) texts.push([file, text]);
  }
  return texts;
}

/** What to take from the base: all, then not the set-up or the new files that it may need, and then only the tests. */
function fallbackFileSets(paths: string[], survey: Survey): string[][] {
  const { patch, halves } = survey;
  const isModule = (path: string) => halves.modules.has(path);
  const withoutSetUp = paths.filter((path) => isModule(path) || (patch.baseFiles.has(path) && !isSetUp(path, survey)));
  const choices = [paths, withoutSetUp, paths.filter(isModule)];
  return choices.filter((choice, index) => choice.length !== choices[index - 1]?.length);
}

function isSetUp(path: string, { halves }: Survey): boolean {
  return isConftest(path) || halves.settings.some(({ file }) => file === path);
}

/** Alone first, as that is quick. A test that then passes may have failed through another, so the suite runs again. */
async function confirmFailures(run: Run, conditions: Conditions, runner: BaseRunner) {
  const open = [...run.tests.values()].filter(({ outcome }) => isFailure(outcome) || outcome === 'not-run');
  if (open.length === 0) return { failing: [], flaky: [] };
  const alone = await runner.rerun(open, run, conditions, STEP);
  const failsIn = ({ results }: Trial, { id }: TestResult) => isFailure(results.get(id)?.outcome ?? 'absent');
  for (const test of open) if (test.outcome === 'not-run') run.tests.set(test.id, alone.results.get(test.id) ?? test);
  const failed = open.flatMap(({ id }) => run.tests.get(id) ?? []).filter(({ outcome }) => isFailure(outcome));
  const unreached = [...run.tests.values()].some(({ outcome }) => outcome === 'not-run');
  if (unreached && failed.length === 0) throw cannotRun(run.problem?.message ?? '');
  const isSettled = failed.every((test) => failsIn(alone, test));
  const again = isSettled ? alone : await runner.rerun(open, run, { ...conditions, select: undefined }, STEP);
  const failing = failed.filter((test) => failsIn(alone, test) || failsIn(again, test));
  return { failing, flaky: failed.filter((test) => !failing.includes(test)) };
}

function cannotRun(why: string) {
  const hint = "Check out the base's test files in a copy of the project, and run pytest there to see why.";
  return incomplete('base-tests-not-run', `The base's tests did not all run on the new source. ${why}`.trim(), hint);
}

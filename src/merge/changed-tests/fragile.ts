import { posix } from 'node:path';
import { ONLY_SELECTED_FILES, type Runner, selectionOf, unlessStopped } from '../../experiment/index.ts';
import { groupBy } from '../../group-by.ts';
import { caseKey, functionOfTest, type TestResult } from '../../outcomes/index.ts';
import { PYTEST_CONFIG_FILES, wordsOf } from '../../project/index.ts';
import type { Conditions, Opening } from '../../receipt/index.ts';
import { type Fact, type FindingFacts, factsText } from '../../report/index.ts';
import type { Run, Side } from '../../side/index.ts';
import { listed, plural } from '../../text/words.ts';
import { type Proof, withFragile } from '../judge/proof.ts';
import { isConftest } from '../patch/test-code.ts';
import { isInert, type Test } from '../survey/inventory.ts';
import { cleanCopy, type Survey } from '../survey/survey.ts';
import { inForks } from './forks.ts';

/** Each sets up its fixtures anew. */
const MOST_ALONE = 40;
const PINNING_VARIABLES = { hashseed: 'PYTHONHASHSEED', timezone: 'TZ', locale: 'LC_ALL|LANG|PYTHONUTF8' };
const SEED_PIN = /\bPYTHONHASHSEED["'\]]* *[?:]?=/g;
/** A call, a comprehension, or a display of two or more items. */
const SET = /\b(?:frozen)?set\(|\{[^{}:]+(?:,|\bfor\b)[^{}:]+\}/;
const SESSION_FILES = ['tox.toml', 'noxfile.py', 'hatch.toml'];

/** Do these tests of `run`, which pass there, pass on another machine's terms? */
export interface FragilityQuestion {
  runner: Runner;
  side: Side;
  run: Run;
  tests: TestResult[];
  open: Opening[];
  /** The fields that must not be varied. */
  pinned: string[];
  /** More seeds than usual are worth their time. */
  suspectsSeed: boolean;
  /** Those that a quick look did not see pass by themselves. */
  mayFailAlone(): Promise<TestResult[]>;
  /** What lets another seed through, where the patch itself pins one. */
  unseeded?: Conditions;
}

export interface Fragility {
  findings: FindingFacts[];
  /** The ids of those that failed in some run, with no cause that a rerun bore out. */
  unexplained: string[];
  notCovered: Fact[];
}

/** The explainer lies above this folder, so the caller gives it. */
export type FindFragile = (question: FragilityQuestion) => Promise<Fragility>;

/** Runs the new and changed tests under other hash seeds, zones and locales, and each by itself. */
export async function tryElsewhere(survey: Survey, proof: Proof, find: FindFragile) {
  const { inventory } = survey;
  const tests = inventory.tests.filter(({ newness, outcome, module }) => newness && outcome === 'passed' && !module);
  if (tests.length === 0) return { findings: [], notes: [] };
  const pinned = pinnedFields(survey);
  const makesSet = inventory.changes.some(({ lines, first, last }) =>
    SET.test(lines.slice(first - 1, last).join('\n')),
  );
  const suspectsSeed = makesSet || accusedTests(proof).length > 0;
  const alone = firstCasesFirst(tests).slice(0, MOST_ALONE);
  // The only test is by itself in every varied run.
  const isAloneAlready = tests.length === 1 && pinned.length < Object.keys(PINNING_VARIABLES).length;
  const inOrder = tests.filter((test) => alone.includes(test));
  const mayFailAlone = async () => (isAloneAlready ? [] : notPassingAlone(survey, inOrder));
  const question = { ...askedOf(survey), tests, pinned, suspectsSeed, mayFailAlone };
  const { findings = [], unexplained = [], notCovered = [] } = (await unlessStopped(find(question))) ?? {};
  const notes = [
    pinned.length > 0 && `Not varied for the new tests, as the base's configuration sets it: ${pinned.join(', ')}`,
    ...groupBy(notCovered, (fact) => ('field' in fact ? fact.field : fact.kind)).map(
      ([fact]) => `Not tried for the new tests: ${factsText([fact])}`,
    ),
    tests.length > alone.length &&
      `${alone.length} of ${plural(tests.length, 'new or changed test')} ran by themselves.`,
    unexplained.length > 0 && `Failed in a varied run, and no rerun showed a cause: ${listed(unexplained)}`,
  ];
  return { findings, notes: notes.flatMap((note) => note || []) };
}

/** For `prove`, which varies nothing else: a test is not `theater` until it has passed under other seeds. */
export async function withSeedsTried(survey: Survey, proof: Proof, find: FindFragile): Promise<Proof> {
  const tests = accusedTests(proof);
  if (tests.length === 0) return proof;
  const pinned = [...pinnedFields(survey), 'timezone', 'locale'];
  const question = { ...askedOf(survey), tests, pinned, suspectsSeed: true, mayFailAlone: async () => [] };
  return withFragile(proof, (await unlessStopped(find(question)))?.findings ?? []);
}

function askedOf(survey: Survey) {
  const { runner, side, run, open } = survey;
  return { runner, side, run, open, unseeded: unseeded(survey) };
}

/** Those called `theater` that another seed could still make fail. */
function accusedTests({ tests }: Proof): Test[] {
  return [...tests].flatMap(([test, { verdict }]) => (verdict === 'theater' && !isInert(test) ? test : []));
}

/** A pin of the patch's own does not count, and nor does one of the caller's, such as --freeze. */
export function pinnedFields({ job, patch }: Pick<Survey, 'job' | 'patch'>): string[] {
  const configured = Object.entries(job.config.local.env).map(([name, value]) => `${name}=${value}`);
  // Whatever a conftest sets outright wins anyway.
  const defaults = [...patch.baseFiles]
    .filter(isConftest)
    .flatMap((file) => [...patch.baseText(file).matchAll(/environ\.setdefault\(\s*["'](\w+)/g)])
    .map(([, name]) => `${name}=`);
  const text = [...pinningFiles(job).map(patch.baseText), ...configured, ...defaults]
    .join('\n')
    .replace(/(?:^|\s)[#;].*/gm, '');
  const isSet = (names: string) =>
    new RegExp(`\\b(?:${names})["'\\]]* *\\??[=:](?![ "']*(?:random|\\{env:|null))`).test(text);
  return Object.entries(PINNING_VARIABLES).flatMap(([field, names]) => (isSet(names) ? field : []));
}

/** The patch's scripts and settings, in which the seed goes to a variable that nothing reads. */
function unseeded({ job, patch }: Survey): Conditions | undefined {
  const files = pinningFiles(job).filter((file) => patch.touched.includes(file) && patch.text(file).match(SEED_PIN));
  const texts = files.map((file) => [file, patch.text(file).replace(SEED_PIN, 'UNUSED_$&')]);
  return files.length > 0 ? { patch: Object.fromEntries(texts) } : undefined;
}

function pinningFiles({ settings, project }: Survey['job']): string[] {
  const scripts = wordsOf(settings.command).map((word) => (word === 'make' ? 'Makefile' : word));
  return ['.', project.subfolder].flatMap((folder) =>
    [...PYTEST_CONFIG_FILES, ...SESSION_FILES, ...scripts].map((name) => posix.join(folder, name)),
  );
}

/** So that a function with many cases does not crowd out the others. */
function firstCasesFirst(tests: Test[]): Test[] {
  const functions = groupBy(tests, ({ id }) => functionOfTest(id));
  return [...functions.map(([first]) => first), ...functions.flatMap(([, ...rest]) => rest)];
}

async function notPassingAlone(survey: Survey, tests: Test[]): Promise<Test[]> {
  const conditions = { ...cleanCopy(survey), select: selectionOf(tests, true), ...ONLY_SELECTED_FILES };
  const notes = await inForks(
    survey,
    { conditions, step: 'running each new test by itself' },
    { module: 'alone' },
    tests.length,
  );
  const passed = new Set([...notes].map(([id, ordinal]) => caseKey({ id, ordinal: Number(ordinal) })));
  return tests.filter((test) => !passed.has(caseKey(test)));
}

import { posix } from 'node:path';
import { type Experiment, union } from '../../experiment/index.ts';
import { pathInside } from '../../files.ts';
import type { TestResult } from '../../outcomes/index.ts';
import { readArguments, wordsOf } from '../../project/index.ts';
import type { Conditions } from '../../receipt/index.ts';
import type { Job } from '../../side/index.ts';
import { shellLine } from '../../text/quote.ts';
import { listed } from '../../text/words.ts';
import { refusedIn, reverted, type Survey } from '../prove/index.ts';

/** A run of the base's tests may take this much longer than the patch's own before it counts as hung. */
const SLACK = { seconds: 60, factor: 5 };
/** A read-only sandbox tells nobody of a write that it refuses, so only the test's outcome shows it. */
const REFUSAL =
  /^PermissionError|: (?:Permission denied|Operation not permitted)|readonly database|unable to open database/;

/** How pytest is run in a copy that has some of the base's files. */
export interface BaseRuns {
  wholeBase: Conditions;
  experiment(conditions: Conditions, step: string, moreArgs?: string[]): Experiment;
}

/** Undefined if the caller chose only tests that the base lacks. */
export function baseRuns(job: Job, survey: Survey): BaseRuns | undefined {
  const { side, run, patch, halves } = survey;
  const args = argumentsForBase(job, survey);
  if (!args) return undefined;
  const timeout = job.settings.timeout ?? SLACK.seconds + SLACK.factor * run.seconds;
  return {
    wholeBase: reverted(patch, [...halves.tests, ...halves.source]),
    experiment: (conditions, step, moreArgs = []) => ({
      side,
      conditions,
      args: [...args, ...moreArgs],
      step,
      label: step,
      timeout,
    }),
  };
}

/**
 * The base's tests may need what the patch's tests no longer do. They would then fail or be skipped on the base too, and
 * count for nothing. Tells whether the sandbox is now more open, so that their run must be made again.
 */
export async function openSandboxFor(
  reached: string[],
  results: Iterable<TestResult>,
  { side: { sandbox }, run, breaker: { runner } }: Survey,
): Promise<boolean> {
  const address = refusedIn({ reached }, runner.open);
  const mayBeRefused = ({ id, outcome, failure }: TestResult) => {
    const now = run.tests.get(id);
    // The plain run vouches for a skip only if it skipped for the same reason.
    if (outcome === 'skipped') return now?.outcome !== 'passed' && now?.failure?.message !== failure?.message;
    return REFUSAL.test(`${failure?.type} ${failure?.message}`);
  };
  const wasRefused = (test: TestResult) => sandbox.kind === 'read-only' && mayBeRefused(test);
  const held = runner.open.includes('files') ? [] : [...results].filter(wasRefused).map(({ id }) => id);
  if (!address && held.length === 0) return false;
  // Where no address is seen, as on macOS, the refusal may have been of either.
  const open = union(
    runner.open,
    address ? ['network'] : process.platform === 'linux' ? ['files'] : ['network', 'files'],
  );
  if (!(await sandbox.permitsRisk(open))) throw sandbox.refusal(open, `on the base: ${address ?? listed(held)}`);
  runner.open = open;
  return true;
}

/** pytest's arguments, without the paths and ids that the base lacks. Undefined if they choose nothing else. */
function argumentsForBase({ settings, project }: Job, { patch, halves }: Survey): string[] | undefined {
  const cwd = posix.join(project.root, project.subfolder);
  const has = (files: Iterable<string>, path: string) => [...files].some((each) => `${each}/`.startsWith(`${path}/`));
  const inBase = (word: string): string | undefined => {
    const [given = '', ...names] = word.split('::');
    const path = pathInside(project.root, posix.resolve(cwd, given));
    if (!path || !has(patch.files, path)) return word;
    const oldPath = patch.changed.find((each) => each.path === path)?.oldPath ?? path;
    const edit = patch.edits.find(({ file }) => file === path);
    const name = names.join('.').replace(/\[.*$/s, '');
    if (!has(patch.baseFiles, oldPath) || edit?.added.includes(name)) return undefined;
    // The base may not have this very case.
    const test = edit?.edited[name] ? name.split('.') : names;
    return [posix.relative(cwd, posix.join(project.root, oldPath)) || '.', ...test].join('::');
  };
  const given = readArguments(settings.args);
  const paths = given.filter(({ kind }) => kind === 'path');
  if (paths.length > 0 && !paths.some(({ name }) => inBase(name))) return undefined;
  const args = given.flatMap(({ kind, name, words }) => (kind === 'path' ? (inBase(name) ?? []) : words));
  return [...args, ...halves.settings.flatMap(bothImportPaths).slice(0, 1)];
}

/** The base's tests must find source that the patch has moved, as into `src`. */
function bothImportPaths({ before, after }: Survey['halves']['settings'][number]): string[] {
  const [old = [], now = []] = [before, after].map(({ pythonpath = '' } = {}) =>
    Array.isArray(pythonpath) ? pythonpath.map(String) : wordsOf(String(pythonpath)),
  );
  const all = [...new Set([...old, ...now])];
  return all.length > old.length ? [`--override-ini=pythonpath=${shellLine(all)}`] : [];
}

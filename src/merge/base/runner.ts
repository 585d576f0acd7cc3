import { posix } from 'node:path';
import { type Experiment, opened, selectionOf, type Trial, union, watchedOf } from '../../experiment/index.ts';
import { pathInside } from '../../files.ts';
import { formatTestId, parseTestId, type TestResult } from '../../outcomes/index.ts';
import { readArguments, wordsOf } from '../../project/index.ts';
import type { Conditions, Opening } from '../../receipt/index.ts';
import type { Run } from '../../side/index.ts';
import { shellLine } from '../../text/quote.ts';
import { listed } from '../../text/words.ts';
import type { ChangedSettings } from '../patch/halves.ts';
import { editOf } from '../patch/patch.ts';
import { fileOf } from '../survey/ids.ts';
import { reverted, type Survey } from '../survey/survey.ts';

/** A run of the base's tests may take this much longer than the patch's own before it counts as hung. */
const SLACK = { seconds: 60, factor: 5 };
const SKIPS_STEP = "asking why some of the base's tests skip";

/** Runs pytest in a copy that has some of the base's files. */
export class BaseRunner {
  /** Only for these runs. Broken code gets no more than the patch's own tests need. */
  private open: Opening[];
  /** The ids of the tests whose skip is not the sandbox's doing. */
  private readonly explainedSkips = new Set<string>();

  constructor(
    private readonly survey: Survey,
    private readonly args: string[],
  ) {
    this.open = survey.open;
  }

  /** The whole suite, or why it cannot be started. It may run beside others, since a failure counts only if `rerun` has it too. */
  run(conditions: Conditions, step: string, moreArgs: string[] = []): Promise<Run | string> {
    const { runner, run } = this.survey;
    const more = { args: [...this.args, ...moreArgs], watched: watchedOf([], run), expects: () => true };
    return this.unrefused(() => runner.run({ ...this.experiment(conditions, step), ...more }));
  }

  /** Some tests of an earlier run, by themselves unless `conditions` select others. */
  rerun(
    tests: TestResult[],
    from: Run,
    conditions: Conditions,
    step: string,
    more?: Partial<Experiment>,
  ): Promise<Trial> {
    const { runner } = this.survey;
    const selected = { select: selectionOf(tests, false), ...conditions };
    return this.unrefused(() =>
      runner.trial({ ...this.experiment(selected, step), watched: watchedOf(tests, from), ...more }),
    );
  }

  /** The same with nothing of the patch. */
  rerunOnBase(tests: TestResult[], from: Run, conditions?: Conditions, more?: Partial<Experiment>): Promise<Trial> {
    const base = { ...reverted(this.survey, this.survey.patch.touched), ...conditions };
    return this.rerun(tests, from, base, 'running some tests without the patch', more);
  }

  private experiment(conditions: Conditions, step: string): Experiment {
    const { side, job, run } = this.survey;
    const timeout = job.settings.timeout ?? SLACK.seconds + SLACK.factor * run.seconds;
    return { side, conditions: { ...conditions, ...opened(this.open) }, args: this.args, step, label: step, timeout };
  }

  /** The base's tests may need what the patch's tests no longer do, and no plain run shows that. */
  private async unrefused<T extends Run | Trial | string>(attempt: () => Promise<T>): Promise<T> {
    const { sandbox } = this.survey.side;
    const made = await attempt();
    const needs = typeof made === 'string' ? undefined : await this.needsOf(made);
    if (!needs) return made;
    if (!(await sandbox.permitsRisk(needs.open)))
      throw sandbox.refusal(needs.open, ['on the base', needs.seen].filter(Boolean).join(': '));
    this.open = needs.open;
    return this.unrefused(attempt);
  }

  private async needsOf(made: Run | Trial): Promise<{ open: Opening[]; seen: string } | undefined> {
    const { sandbox } = this.survey.side;
    const { open } = this;
    const unseen = sandbox.unseenIn(made.reached);
    if (unseen.length > 0) return { open: union(open, unseen), seen: '' };
    const refused = sandbox.refusedIn(made.reached, open);
    if (refused || sandbox.kind === 'none') return refused;
    // No sandbox sees all that it refuses, such as a signal, or a link or a rename in an overlay.
    const more = (['files', 'network'] as const).find((each) => !open.includes(each));
    if (!more) return undefined;
    const skipped = await this.skippedOnlyInside([...('tests' in made ? made.tests : made.results).values()]);
    if (skipped.length === 0) return undefined;
    return {
      open: union(open, [more]),
      seen: `only in the sandbox does pytest skip ${listed(skipped.map(({ id }) => id))}`,
    };
  }

  /**
   * A skip that the plain run did not have is tried on the whole base, inside the sandbox and then outside. That code is
   * unbroken, so the run is as harmless as pytest on the base itself, and needs no consent.
   */
  private async skippedOnlyInside(tests: TestResult[]): Promise<TestResult[]> {
    const { runner, plain, patch, run, side } = this.survey;
    const isSkipped = (test: TestResult | undefined) => test?.outcome === 'skipped';
    // The patch may have moved the test.
    const keyOf = ({ id, failure }: TestResult) => JSON.stringify([parseTestId(id).names.at(-1), failure?.message]);
    // One that the patch may have written proves nothing: it could copy the reason that the base gives in a sandbox.
    const isPatchsSkip = ({ id, failure }: TestResult) =>
      [fileOf(id, plain), failure?.place?.replace(/:\d+$/, '') ?? ''].some((file) => {
        const edit = editOf(patch, file);
        const name = parseTestId(id).names.join('.');
        const isOtherTest = (each: string) => /(?:^|\.)test/i.test(each) && !`${name}.`.startsWith(`${each}.`);
        return !!edit && (edit.loose || !Object.keys(edit.edited).every(isOtherTest));
      });
    const known = new Set(
      [...plain.tests.values()].filter((test) => isSkipped(test) && !isPatchsSkip(test)).map(keyOf),
    );
    const skippedOnBase = async (some: TestResult[], where: Pick<Experiment, 'isPlain'>) => {
      if (some.length === 0) return [];
      const watched = watchedOf(some, run);
      const conditions = { ...reverted(this.survey, patch.touched), select: selectionOf(some, false) };
      const { results } = await runner.trial({ ...this.experiment(conditions, SKIPS_STEP), watched, ...where });
      return some.filter(({ id }) => isSkipped(results.get(id)));
    };
    const doubted = tests.filter(
      (test) => isSkipped(test) && !known.has(keyOf(test)) && !this.explainedSkips.has(test.id),
    );
    // Where the base's source does not skip it, the patch's does, which is for the judge.
    const inside = await skippedOnBase(doubted, { isPlain: false });
    if (inside.length > 0) for (const each of ['files', 'network'] as const) side.sandbox.opened.add(each);
    const outside = await skippedOnBase(inside, { isPlain: true });
    const onlyInside = inside.filter((test) => !outside.includes(test));
    for (const test of doubted) if (!onlyInside.includes(test)) this.explainedSkips.add(test.id);
    return onlyInside;
  }
}

/** pytest's arguments, without the paths and ids that the base lacks. Undefined if they choose nothing else. */
export function argumentsForBase({ job: { settings, project }, patch, halves }: Survey): string[] | undefined {
  const cwd = posix.join(project.root, project.subfolder);
  const has = (files: Iterable<string>, path: string) => [...files].some((each) => `${each}/`.startsWith(`${path}/`));
  const inBase = (word: string): string | undefined => {
    const { file, names, parameters } = parseTestId(word);
    const path = pathInside(project.root, posix.resolve(cwd, file));
    if (!path || !has(patch.files, path)) return word;
    const oldPath = patch.changed.find((each) => each.path === path)?.oldPath ?? path;
    const [edit, name] = [editOf(patch, path), names.join('.')];
    if (!has(patch.baseFiles, oldPath) || edit?.added.includes(name)) return undefined;
    const oldFile = posix.relative(cwd, posix.join(project.root, oldPath)) || '.';
    // Of an edited test, the base may not have this very case.
    return formatTestId({ file: oldFile, names, parameters: edit?.edited[name] ? '' : parameters });
  };
  const given = readArguments(settings.args);
  const paths = given.filter(({ kind }) => kind === 'path');
  if (paths.length > 0 && !paths.some(({ name }) => inBase(name))) return undefined;
  const args = given.flatMap(({ kind, name, words }) => (kind === 'path' ? (inBase(name) ?? []) : words));
  return [...args, ...halves.settings.flatMap(bothImportPaths).slice(0, 1)];
}

/** The base's tests must find source that the patch has moved, as into `src`. */
function bothImportPaths({ before, after }: ChangedSettings): string[] {
  const [old = [], now = []] = [before, after].map(({ pythonpath = '' } = {}) =>
    Array.isArray(pythonpath) ? pythonpath.map(String) : wordsOf(String(pythonpath)),
  );
  const all = [...new Set([...old, ...now])];
  return all.length > old.length ? [`--override-ini=pythonpath=${shellLine(all)}`] : [];
}

import { join } from 'node:path';
import {
  type Attempt,
  type Choice,
  Connections,
  chooseAgain,
  DEFAULT_JOBS,
  firstLines,
  isUsable,
  type Recheck,
  type Source,
  TRANSIENT_FAULTS,
} from '../compare/index.ts';
import { interrupted, TwinrunError } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { digestOf, isCode, type Project, type Tree } from '../project/index.ts';
import { problemsOf } from '../report/index.ts';
import { asProblem, makeResult } from '../result/index.ts';
import { oneLine } from '../text/printable.ts';
import { listed } from '../text/words.ts';
import { hasOutcomes } from './again.ts';
import { runComparison } from './comparison.ts';
import type { Context, Output, Part, Screen } from './context.ts';
import { maskOutput } from './masked-output.ts';
import { newRunName, RunFolder } from './runs.ts';
import type { Session } from './session.ts';

const MAX_CHANGED = 20;

export type Reading = Source & ({ session: Session; tree: Tree } | { fault: TwinrunError });

/** The rounds of `--watch`: what each runs, and what is shown and kept of it. */
export class Rounds {
  readonly connections: Connections;
  started = false;
  private shown = 0;
  /** The tests that differed or failed in the last round. */
  private first: Choice | undefined;
  /** The last round, and the last that had outcomes, which is for `--again`. */
  private kept: { last?: RunFolder; withOutcomes?: RunFolder } = {};
  /** Why the last round is being tried again. */
  private trouble = '';
  /** What the last round put on stdout. */
  private printed = '';
  private readonly ownOutput = new Set<string>();

  /** `opening` is the watch's first line on stderr. */
  constructor(
    private readonly context: Context,
    private readonly screen: Screen,
    private readonly project: Project,
    private readonly opening: string,
  ) {
    this.connections = new Connections(context.options.host, context.options.jobs ?? DEFAULT_JOBS);
  }

  start(reading: Reading, changed: string[], recheck: Recheck<Reading>): Attempt {
    const names = changed.slice(0, MAX_CHANGED).map(oneLine);
    const isFirst = !this.started;
    this.started = true;
    const folder = new RunFolder(this.project, newRunName());
    const saved = new AbortController();
    const done = this.run(reading, folder, changed.length > 0, recheck, saved.signal).catch((error) => {
      // A slip in the command line is not mended by a save.
      if (!(error instanceof TwinrunError) || (isFirst && error.verdict === 'error')) throw error;
      return outputOf(error);
    });
    return {
      done,
      windDown: () => saved.abort(),
      discard: () => folder.remove(),
      show: async (duringRun) => this.show(await done, folder, names, duringRun),
    };
  }

  /** With `| tee log.txt`, each round would start the next. Such a file is known by holding what the watch printed. */
  isOwnOutput(path: string): boolean {
    if (this.ownOutput.has(path)) return true;
    const text = (!isCode(path) && readSmallFile(join(this.project.root, path))) || '';
    const isCopy = text.slice(0, 2000).includes(this.opening) || (!!this.printed && text.includes(this.printed));
    if (isCopy) this.ownOutput.add(path);
    return isCopy;
  }

  /** A copy of the watch's output would grow while it is being sent. */
  private prepare({ job }: Session, tree: Tree) {
    const entries = tree.entries.filter(({ path }) => !this.ownOutput.has(path));
    return this.connections.prepare(
      job,
      this.ownOutput.size > 0 ? { ...tree, entries, digest: digestOf(entries) } : tree,
    );
  }

  /** What differed or failed last time, for an early word on it, and then every test. */
  private async run(
    reading: Reading,
    folder: RunFolder,
    isNew: boolean,
    recheck: Recheck<Reading>,
    windDown: AbortSignal,
  ): Promise<Output<Part>> {
    if (isNew) await this.screen.clearReports();
    if ('fault' in reading) throw reading.fault;
    const { context, first } = this;
    const { session, tree } = reading;
    let { allOpen, ...sides } = await this.prepare(session, tree);
    const comparing = async (again: Context['again'], logFor: RunFolder['logFor']) => {
      const more = { ...sides, keepOpen: true, onReceipts: undefined, logFor, windDown };
      const { result, tests } = await runComparison({ ...session, folder, again }, more);
      this.connections.dropFaulty(result);
      return { result, tests };
    };
    if (first && allOpen) {
      const logFor = (side: string, round?: number) => folder.logFor(`${side}-first`, round);
      const early = await comparing({ ...first, newArguments: false }, logFor);
      if (windDown.aborted) return early;
      const { now, changed, holds } = await recheck();
      if ('fault' in now) throw now.fault;
      const lines = [...firstLines(early.result), ...this.caveat(changed), 'Running every test.'];
      if (holds) context.progress.notice(lines.join('\n'));
      // Those tests may have written to files of the tree, which can then no longer be sent as they were.
      sides = await this.prepare(session, now.tree);
    }
    return comparing(context.again, folder.logFor);
  }

  /** Tells whether the round is worth trying again as it is. */
  private show(given: Output<Part>, folder: RunFolder, changed: string[], duringRun: string[]): boolean {
    const { progress, secrets, signal, again } = this.context;
    // After Ctrl-C nobody has checked that the source is still the one that ran.
    const output = signal.aborted ? outputOf(interrupted()) : given;
    const { result, tests = {} } = output;
    this.connections.release();
    const transient = problemsOf(result).filter(({ code }) => TRANSIENT_FAULTS.includes(code));
    const trouble = transient.map(({ code }) => code).join();
    const isRepeat = changed.length === 0 && !!this.trouble && (trouble === this.trouble || signal.aborted);
    this.trouble = trouble;
    if (isRepeat) {
      folder.remove();
      return true;
    }

    result.round = { number: ++this.shown, changed };
    const masked = maskOutput(output, secrets);
    folder.save(masked, progress);
    const old = Object.values(this.kept);
    this.kept = { last: folder, withOutcomes: hasOutcomes(result) ? folder : this.kept.withOutcomes };
    for (const each of old) if (each !== this.kept.withOutcomes) each?.remove();
    this.printed = this.screen.show(masked).trim();
    for (const line of this.caveat(duringRun)) progress.notice(line);

    if (hasOutcomes(result) && !again) {
      const choice = chooseAgain(result, tests);
      this.first = isUsable(choice) && choice.others.length > 0 ? choice : undefined;
    }
    if (!signal.aborted)
      progress.notice(trouble ? 'twinrun keeps trying. Ctrl-C ends it.' : 'Waiting for a save. Ctrl-C ends it.');
    return !!trouble;
  }

  private caveat(changed: string[]): string[] {
    if (changed.length === 0) return [];
    const lines = [
      `${listed(changed.map(oneLine))} changed during this run too, so the result may be for older content.`,
      'If you saved it, save one more change. If the tests write it, have git ignore it, or add it to "exclude" in hosts.json.',
    ];
    return [lines.join('\n')];
  }
}

function outputOf(error: TwinrunError): Output<Part> {
  return { result: makeResult('compare', error.verdict, { error: asProblem(error) }) };
}

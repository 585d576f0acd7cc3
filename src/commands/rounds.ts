import {
  type Attempt,
  type Choice,
  Connections,
  chooseAgain,
  DEFAULT_JOBS,
  firstLines,
  guessCaveat,
  isUsable,
  type OwnOutput,
  PASSING_FAULTS,
  type Recheck,
  readWrites,
  type Source,
  WAITING,
  writesPlugin,
} from '../compare/index.ts';
import { interrupted, messageOf, TwinrunError } from '../error.ts';
import type { Tree } from '../project/index.ts';
import { problemsOf } from '../report/index.ts';
import { asProblem, makeResult } from '../result/index.ts';
import { oneLine } from '../text/printable.ts';
import { hasOutcomes } from './again.ts';
import type { runComparison } from './compare.ts';
import type { Context, Output, Part, Screen } from './context.ts';
import { maskProblems, newRunName, RunFolder } from './runs.ts';
import type { Session } from './session.ts';

const MOST_CHANGED = 20;
const WRITES_FILE = 'written';

export type Reading = Source & ({ session: Session; tree: Tree } | { fault: TwinrunError });

/** The rounds of `--watch`: what each runs, and what is shown and kept of it. */
export class Rounds {
  readonly connections: Connections;
  started = false;
  private shown = 0;
  private hasSpoken = false;
  private first: Choice | undefined;
  /** The last round, and the last that had outcomes, which is for `--again`. */
  private kept: { last?: RunFolder; withOutcomes?: RunFolder } = {};
  /** Why the last round is being tried again. */
  private trouble = '';

  constructor(
    private readonly context: Context,
    private readonly screen: Screen,
    private readonly compare: typeof runComparison,
    private readonly own: OwnOutput,
  ) {
    this.connections = new Connections(context.options.host, context.options.jobs ?? DEFAULT_JOBS);
  }

  start(reading: Reading, changed: string[], stop: AbortSignal, recheck: Recheck<Reading>): Attempt {
    const { secrets, options } = this.context;
    const names = changed.slice(0, MOST_CHANGED).map((path) => secrets.mask(oneLine(path)));
    const isFirst = !this.started;
    this.started = true;
    this.hasSpoken = false;
    let folder: RunFolder | undefined;
    const done = this.context.project().then(async (project) => {
      folder = new RunFolder(project, newRunName());
      const output = await this.run(reading, folder, stop, changed.length > 0, recheck).catch((error) => {
        // A slip in the command line is not mended by a save.
        if (!(error instanceof TwinrunError) || (isFirst && error.verdict === 'error')) throw error;
        return outputOf(error);
      });
      return { output, folder };
    });
    return {
      done: done.then(({ output }) => ['pass', 'fail', 'diverge'].includes(output.result.verdict)),
      writes: () => readWrites(folder?.exists ? folder.file(WRITES_FILE) : '', options.command !== undefined),
      hasSpoken: () => this.hasSpoken,
      discard: () => folder?.remove(),
      show: async (guessed) => {
        const { output, folder } = await done;
        return this.show(output, folder, names, guessed);
      },
    };
  }

  /** What differed or failed last time, for an early word on it, and then every test. */
  private async run(
    reading: Reading,
    folder: RunFolder,
    stop: AbortSignal,
    isNew: boolean,
    recheck: Recheck<Reading>,
  ): Promise<Output<Part>> {
    if (isNew) await this.screen.clearReports();
    if ('fault' in reading) throw reading.fault;
    const { context, first } = this;
    const { session, tree } = reading;
    let { allOpen, ...sides } = await this.connections.prepare(session.job, this.own.leftOutOf(tree));
    const comparing = async (again: Context['again'], logFor: RunFolder['logFor']) => {
      const localPlugin = writesPlugin(folder.file(WRITES_FILE));
      const more = { ...sides, keepOpen: true, onReceipts: undefined, stop, localPlugin, logFor };
      const { result, tests } = await this.compare({ ...session, folder, again }, more);
      this.connections.dropFaulty(result);
      return { result, tests };
    };
    if (first && allOpen) {
      const logFor = (side: string, round?: number) => folder.logFor(`${side}-first`, round);
      const early = await comparing({ ...first, newArguments: false }, logFor);
      if (stop.aborted) return early;
      const { now, isSame, guessed } = await recheck();
      if (stop.aborted) return early;
      if ('fault' in now) throw now.fault;
      if (isSame) {
        context.progress.notice(
          [...firstLines(early.result), ...this.caveat(guessed), 'Running every test.'].join('\n'),
        );
        this.hasSpoken = true;
      }
      // Those tests may have written to files of the tree, which can then no longer be sent as they were.
      sides = await this.connections.prepare(session.job, this.own.leftOutOf(now.tree));
    }
    return comparing(context.again, folder.logFor);
  }

  /** Tells whether the round is worth trying again as it is. */
  private show(given: Output<Part>, folder: RunFolder, changed: string[], guessed: string[]): boolean {
    const { progress, secrets, signal, again } = this.context;
    // After Ctrl-C nobody has checked that the source is still the one that ran.
    const output = signal.aborted ? outputOf(interrupted()) : given;
    const { result, tests = {} } = output;
    this.connections.release();
    maskProblems(result, secrets);
    const passing = problemsOf(result).filter(({ code }) => PASSING_FAULTS.includes(code));
    const trouble = passing.map(({ code }) => code).join();
    const isRepeat = changed.length === 0 && !!this.trouble && (trouble === this.trouble || signal.aborted);
    this.trouble = trouble;
    if (isRepeat) {
      folder.remove();
      return true;
    }

    result.round = { number: ++this.shown, changed };
    try {
      folder.save(result, tests);
    } catch (error) {
      progress.notice(`Not kept for show: ${messageOf(error)}`);
    }
    const old = Object.values(this.kept);
    this.kept = { last: folder, withOutcomes: hasOutcomes(result) ? folder : this.kept.withOutcomes };
    for (const each of old) if (each !== this.kept.withOutcomes) each?.remove();
    this.own.printed = this.screen.show(output).trim();
    for (const line of this.caveat(guessed)) progress.notice(line);

    if (hasOutcomes(result) && !again) {
      const choice = chooseAgain(result, tests);
      this.first = isUsable(choice) && choice.others.length > 0 ? choice : undefined;
    }
    if (!signal.aborted) progress.notice(trouble ? 'twinrun keeps trying. Ctrl-C ends it.' : WAITING);
    return !!trouble;
  }

  private caveat(guessed: string[]): string[] {
    return guessed.length > 0 ? [this.context.secrets.mask(guessCaveat(guessed))] : [];
  }
}

function outputOf(error: TwinrunError): Output<Part> {
  return { result: makeResult('compare', error.verdict, { error: asProblem(error) }) };
}

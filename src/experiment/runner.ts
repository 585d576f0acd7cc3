import { createHash } from 'node:crypto';
import { once } from 'node:events';
import pLimit from 'p-limit';
import { incomplete, TwinrunError } from '../error.ts';
import { timerMs } from '../limits.ts';
import { type TestResult, translateId } from '../outcomes/index.ts';
import type { Conditions } from '../receipt/index.ts';
import type { Progress, Run } from '../side/index.ts';
import { oneLine } from '../text/printable.ts';
import { duration, listed, plural } from '../text/words.ts';
import { type Experiment, selectionOf, type Trial, withRootdir } from './experiment.ts';
import { readResults, type Watched, watchedOf } from './results.ts';
import { AgentFailed, type Turn, Turns } from './turns.ts';

/** How many crashed or hung tests one trial works its way past. */
const MAX_CRASH_RETRIES = 5;
const MAX_NOTES = 10_000;
/** The usual runs for a test that varies, and the time for all such tests unless the user gives a budget. */
const LONG_SEARCH = { runs: 200, seconds: 600 };

/** Whether an experiment has been run often enough, given how many of its runs failed. */
export type SamplingRule = (failed: number, runs: number) => boolean;

export interface RunnerOptions {
  progress: Pick<Progress, 'stage'> & Partial<Pick<Progress, 'notice' | 'count' | 'step'>>;
  /** Seconds for all experiments, from now. */
  budget?: number;
  /** Seconds after which an experiment counts as hung. */
  timeout: number;
  /** Decides the order of runs. A simulation gives a seeded one. */
  random?(): number;
  /** Without it, each side makes one run at a time. */
  turns?: Turns;
  /** The files that the user has edited since the command began. */
  edited?(): string[];
}

/** No more experiments can be run. What is known so far still stands. Without a `cause`, the budget ran out. */
export class Stopped extends Error {
  constructor(
    override readonly cause?: TwinrunError,
    message = 'the budget ran out',
  ) {
    super(cause?.message ?? message);
  }
}

export function unlessStopped<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (error instanceof Stopped ? undefined : Promise.reject(error)));
}

/**
 * Runs experiments, each from a clean start, and remembers them. Each one runs every watched test, so tests with one
 * cause ask for the same experiments and share them, while each keeps its own answer.
 */
export class Runner {
  readonly turns: Turns;
  runs = 0;
  stopped: Stopped | undefined;
  /** The ids of all tests in the run that the watched ones come from. */
  suite: string[] = [];
  /** The default budget for tests that vary ran out. Other tests are still worked on. */
  private ranLong: Stopped | undefined;
  private longSearchEnd: number | undefined;
  private isAtLength = false;
  private seconds = 0;
  private ended = 0;
  /** The count of runs at which the work that was announced will be done, and how many of them go at once. */
  private planned = { runs: 0, width: 1 };
  private readonly announced = new Set<string>();
  private readonly inOrder = pLimit(1);
  private step = '';
  private watched: Watched = { tests: new Map() };
  private watchedIds: string[] = [];
  private readonly deadline: AbortSignal | undefined;
  private readonly trials = new Map<string, { experiment: Experiment; trial: Trial }>();
  private readonly runsByTest = new Map<string, number>();
  private readonly digests = new WeakMap<object, string>();

  constructor(private readonly options: RunnerOptions) {
    this.turns = options.turns ?? new Turns();
    if (options.budget !== undefined) this.deadline = AbortSignal.timeout(timerMs(options.budget));
  }

  watch(tests: Iterable<TestResult>, from: Partial<Watched>): void {
    this.suite = [...(from.tests?.keys() ?? [])];
    this.watched = watchedOf(tests, from);
    this.watchedIds = [...this.watched.tests.keys()];
  }

  runsOf(id: string): number {
    return this.runsByTest.get(id) ?? 0;
  }

  /** Why some experiments were not run, if any were not. */
  get cutShort(): string | undefined {
    return (this.stopped ?? this.ranLong)?.message;
  }

  random(): number {
    return (this.options.random ?? Math.random)();
  }

  /** Says a thing once, with the runs so far and how long `runs` more of this experiment will take. */
  announce(text: string, runs: number, experiment: Experiment): void {
    if (this.announced.has(text) || this.stopped) return;
    this.announced.add(text);
    this.planned = { runs: this.runs + runs, width: this.turns.widthFor([experiment]) };
    this.options.progress.notice?.(`${text} (${plural(this.runs, 'run')} made${this.timeLeft()})`, {
      whileRunning: true,
    });
  }

  /** As many trials as the sampling rule wants. Samples of another `name` share none of them. */
  async sample(
    experiment: Experiment,
    fails: (trial: Trial) => boolean,
    { isEnough = () => true, name }: { isEnough?: SamplingRule; name?: string } = {},
  ): Promise<Trial[]> {
    const trials: Trial[] = [];
    do trials.push(await this.trial(experiment, name ? `${name} ${trials.length}` : trials.length));
    while (!isEnough(trials.filter(fails).length, trials.length));
    return trials;
  }

  /** For work on tests that vary, which may take hundreds of runs. The first time, it says how long. */
  async atLength(work: () => Promise<void>): Promise<void> {
    if (this.longSearchEnd === undefined) {
      const { budget, progress } = this.options;
      this.longSearchEnd = budget === undefined ? performance.now() + 1000 * LONG_SEARCH.seconds : Infinity;
      const time = duration((LONG_SEARCH.runs * this.seconds) / Math.max(1, this.ended));
      const limit =
        budget === undefined
          ? `after ${duration(LONG_SEARCH.seconds)}, unless --budget gives another limit`
          : 'when --budget ends';
      const forecast = `Measuring that takes about ${LONG_SEARCH.runs} runs, or ${time}. twinrun stops ${limit}.`;
      progress.notice?.(`A test may fail only sometimes. ${forecast}`, { whileRunning: true });
    }
    this.isAtLength = true;
    await work().finally(() => {
      this.isAtLength = false;
    });
  }

  /** An experiment is run once for each `draw`; asking again gives the same trial. */
  async trial(experiment: Experiment, draw: number | string = 0): Promise<Trial> {
    const key = `${draw} ${this.keyOf(experiment)}`;
    const trial = await this.settled(experiment, this.trials.get(key)?.trial ?? (await this.attempt(experiment)));
    this.trials.set(key, { experiment, trial });
    return trial;
  }

  remembered(): { experiment: Experiment; trial: Trial }[] {
    return [...this.trials.values()];
  }

  /** A trial that is not remembered. */
  async freshTrial(experiment: Experiment): Promise<Trial> {
    return this.settled(experiment, await this.attempt(experiment));
  }

  /** Makes trials now that will be asked for one by one, if they can run at once. */
  async ahead(experiments: Experiment[]): Promise<void> {
    if (experiments.length < 2 || this.stopped || this.deadline?.aborted) return;
    const step = experiments[0]?.step ?? this.step;
    await this.prepare(step, () => Promise.all(experiments.map(({ side }) => side.sandbox?.find())));
    if (experiments.every((each) => this.turns.mayShare(each)))
      await Promise.all(experiments.map((each) => this.trial(each)));
  }

  /** Other work for the experiments, such as fetching packages, under the same budget. */
  async prepare<T>(label: string, work: () => Promise<T>): Promise<T> {
    if (this.stopped || this.deadline?.aborted) throw this.stop();
    this.begin(label);
    const done = new AbortController();
    const late =
      this.deadline && once(this.deadline, 'abort', { signal: done.signal }).then(() => Promise.reject(this.stop()));
    try {
      return await Promise.race([work(), ...(late ? [late] : [])]);
    } catch (error) {
      throw error instanceof TwinrunError ? this.stop(error) : error;
    } finally {
      done.abort();
    }
  }

  /** The same for experiments that do the same. */
  keyOf({ side, conditions, watched, args, line, probe, isPlain }: Experiment): string {
    const { select, listing, patch, ...rest } = conditions;
    const ids = watched ? [...watched.tests.keys()] : this.watchedIds;
    const long = [ids, select, listing, patch, probe].map((part) => part && this.digest(part));
    const sorted = Object.fromEntries(Object.entries(rest).sort(([a], [b]) => (a < b ? -1 : 1)));
    return JSON.stringify([side.name, sorted, args, line, isPlain, long]);
  }

  /** One whole run, which is not remembered. Gives the reason if this experiment cannot be made, though others can. */
  run(experiment: Experiment, notes: Trial['notes'] = new Map()): Promise<Run | string> {
    return this.turns.take(experiment, (turn) => this.runIn(turn, experiment, notes));
  }

  private async settled({ expects, ...experiment }: Experiment, trial: Trial): Promise<Trial> {
    if (!trial.hadCompany || !expects || expects(trial)) return trial;
    const alone = await this.attempt({ ...experiment, label: `${experiment.label}, with no other run beside it` });
    this.turns.isLoadSuspected ||= expects(alone);
    return alone;
  }

  private attempt(experiment: Experiment): Promise<Trial> {
    return this.turns.take(experiment, async (turn) => {
      const trial = await this.trialIn(turn, experiment);
      return { ...trial, hadCompany: turn.hadCompany };
    });
  }

  /** A test that crashes or hangs must not hide those after it, so they are run again without it. */
  private async trialIn(turn: Turn, experiment: Experiment): Promise<Trial> {
    const { watched = this.watched } = experiment;
    const notes = new Map<string, unknown>();
    const first = await this.runIn(turn, experiment, notes);
    const results = readResults(watched, typeof first === 'string' ? undefined : first);
    if (typeof first === 'string') return { receipt: null, results, listings: {}, reached: [], notes, broke: first };
    let run = first;
    for (let round = 0; round < MAX_CRASH_RETRIES && !experiment.isOneRun; round += 1) {
      if (experiment.endsAtHang && run.ended === 'timeout') break;
      const waiting = [...results].filter(([, result]) => result.outcome === 'not-run').map(([id]) => id);
      const survivors = run.sequence
        .flatMap((id) => run.tests.get(id) ?? [])
        .filter(({ outcome }) => !['crashed', 'timeout'].includes(outcome));
      if (waiting.length === 0 || survivors.length === run.sequence.length) break;
      const respelt = survivors.map((test) => ({ ...test, id: translateId(test.id, run, watched) }));
      const select = selectionOf(respelt, experiment.conditions.select?.ordered ?? false);
      const label = `${experiment.label}, past a test that did not end`;
      const conditions = { ...experiment.conditions, select };
      const next = await this.runIn(turn, { ...experiment, conditions, label }, notes);
      if (typeof next === 'string') break;
      run = next;
      const again = readResults(watched, run);
      for (const id of waiting) results.set(id, again.get(id) as TestResult);
    }
    const broke = first.collected ? undefined : (first.problem?.message ?? 'pytest did not start');
    const unloadable = [...first.tests.values()].some(({ module, outcome }) => module && outcome === 'error');
    const { receipt, listings, trace, reached } = first;
    const ending = { broke, unloadable, timedOut: first.ended === 'timeout', wasResumed: run !== first };
    return { receipt, results, listings, trace, reached, notes, ...ending };
  }

  private async runIn(turn: Turn, experiment: Experiment, notes: Trial['notes']): Promise<Run | string> {
    const {
      side,
      conditions,
      label,
      probe,
      args,
      line,
      isPlain,
      readNote,
      watched = this.watched,
      timeout = this.options.timeout,
    } = experiment;
    if (this.stopped || this.deadline?.aborted) throw this.stop();
    if (this.isAtLength && performance.now() > (this.longSearchEnd ?? Infinity)) {
      this.ranLong ??= new Stopped(
        undefined,
        `the default budget of ${duration(LONG_SEARCH.seconds)} for tests that vary ran out`,
      );
      throw this.ranLong;
    }
    this.runs += 1;
    this.begin(experiment.step ?? 'rerunning tests');
    const news = oneLine(`${this.runs} on ${side.name}: ${label}`);
    this.options.progress.count?.('experiment', news + this.timeLeft());
    this.options.progress.step?.('experiment', news);
    let run: Run;
    try {
      // No run may copy a workspace that is still being restored for another.
      await this.inOrder(() => side.restore());
      run = await turn.side.run({
        conditions: withRootdir(conditions, watched.rootdir),
        probe: { ...probe, experiment: true, watch: true },
        args,
        line,
        isPlain,
        timeout,
        stop: this.deadline,
        onNote({ id = '', data }) {
          const note = notes.size < MAX_NOTES ? readNote?.(data) : undefined;
          if (note !== undefined) notes.set(oneLine(id), note);
        },
      });
    } catch (error) {
      if (!(error instanceof TwinrunError)) throw error;
      if (turn.side !== side) throw new AgentFailed();
      if (error.code === 'needs-side-effects') this.runs -= 1;
      if (conditionsAtFault(error, conditions)) return error.message;
      throw this.stop(error);
    }
    this.seconds += run.seconds || 0;
    this.ended += 1;
    if (run.ended === 'stopped') throw this.stop();
    if (run.ended === 'lost') throw turn.side === side ? this.stop(run.problem) : new AgentFailed();
    const edited = this.options.edited?.() ?? [];
    if (edited.length > 0) {
      const message = `${oneLine(listed(edited))} changed during the experiments.`;
      throw this.stop(incomplete('source-changed', message, 'Run it again, and leave the source as it is meanwhile.'));
    }
    for (const [id, { outcome }] of readResults(watched, run)) {
      const unselected = outcome === 'deselected' && watched.tests.get(id)?.outcome !== 'deselected';
      if (!unselected) this.runsByTest.set(id, this.runsOf(id) + 1);
    }
    return run;
  }

  private timeLeft(): string {
    const { runs, width } = this.planned;
    const seconds = (Math.ceil((runs - this.ended) / width) * this.seconds) / this.ended;
    return seconds > 0 ? `, about ${duration(Math.ceil(seconds))} left` : '';
  }

  private begin(step: string): void {
    if (step !== this.step) this.options.progress.stage('experiment', step);
    this.step = step;
  }

  private stop(cause?: TwinrunError): Stopped {
    this.stopped ??= new Stopped(cause);
    return this.stopped;
  }

  /** Selections are long and shared by many experiments, so each is hashed once. */
  private digest(part: object): string {
    const digest = this.digests.get(part) ?? createHash('sha256').update(JSON.stringify(part)).digest('base64');
    this.digests.set(part, digest);
    return digest;
  }
}

function conditionsAtFault({ code }: TwinrunError, { copy }: Conditions): boolean {
  return (
    code === 'cannot-start' ||
    code === 'package-missing' ||
    code === 'needs-side-effects' ||
    (!!copy && /^(?:copy-too-large|temp-full|workspace-)/.test(code))
  );
}

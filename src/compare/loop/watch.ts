import { listed } from '../../text/words.ts';
import { type Change, changesBetween, type Source, settingsChanged } from './changes.ts';
import { Lookout, type Reader } from './lookout.ts';
import { type Witness, Writers, type Writes } from './writers.ts';

/** After a save has stopped a run, more may follow. */
const BURST_QUIET_MS = 100;
const RETRY_SECONDS = [0.5, 1, 2, 4, 8, 15, 30];

export const WAITING = 'Waiting for a save. Ctrl-C ends it.';

/** One try at a round. */
export interface Attempt {
  /** Resolves when every side's run has ended, or has been stopped. Tells whether every test ran. */
  done: Promise<boolean>;
  writes(): Writes;
  /** Whether it has told the user how its first tests did, which a save then overturns. */
  hasSpoken(): boolean;
  /** Gives the user the result, and names what was `guessed` to be output. Tells whether to try again without a save. */
  show(guessed: string[]): Promise<boolean>;
  discard(): void;
}

/** For a word in the middle of a run. `isSame`: nothing that may be a save has come since it began. */
export type Recheck<S> = () => Promise<{ now: S; isSame: boolean; guessed: string[] }>;

export interface WatchOptions<S extends Source> extends Witness, Reader<S> {
  root: string;
  signal: AbortSignal;
  notice(text: string): void;
  /** `changed` is empty for the first round and for a retry. */
  start(source: S, changed: string[], stop: AbortSignal, recheck: Recheck<S>): Attempt;
  /** Whether a file is where twinrun's own output goes. */
  isOwnOutput(path: string): boolean;
}

/** Runs a round, waits for a save, and so on until `signal`. */
export async function watchSaves<S extends Source>(options: WatchOptions<S>): Promise<void> {
  const { signal, notice } = options;
  const lookout = new Lookout(options.root, options, notice);
  const writers = new Writers();

  function changesOf(before: S, after: S, written?: Set<string>): Change[] {
    const files = before.tree && after.tree ? changesBetween(before.tree, after.tree, written) : [];
    return files.filter(({ path }) => !options.isOwnOutput(path));
  }

  async function recheck(source: S, attempt: Attempt): ReturnType<Recheck<S>> {
    const now = await lookout.reread(source);
    // Only a look finds new files.
    const changes = [now, lookout.latest ?? now].flatMap((each) => changesOf(source, each, lookout.written));
    return { now, ...writers.soFar(changes, attempt.writes()) };
  }

  /** Follows the source while an attempt runs, and stops it on a save. `saved` is empty if its result holds. */
  async function follow(source: S, attempt: Attempt, stop: AbortController): Promise<{ saved: string[]; last: S }> {
    const ended = new AbortController();
    const end = () => ended.abort();
    attempt.done.then(end, end);
    while (await lookout.waitForNews(ended.signal)) {
      const last = await lookout.look();
      // A test may make a file unreadable for a while.
      if (!last.tree) continue;
      const saves = writers.saves(changesOf(source, last, lookout.written), attempt.writes());
      const saved = [...settingsChanged(source, last), ...pathsOf(saves)];
      if (saved.length === 0) continue;
      stop.abort();
      await attempt.done;
      writers.endRun(false);
      return { saved, last };
    }
    const isWhole = await attempt.done;
    if (signal.aborted) return { saved: [], last: source };
    const last = await lookout.current();
    const saves = await writers.savesAtEnd(changesOf(source, last, lookout.written), attempt.writes(), options);
    writers.endRun(isWhole);
    return { saved: [...settingsChanged(source, last), ...pathsOf(saves)], last };
  }

  /** `changed` is empty if `seconds` pass, or the watch ends, before a save. */
  async function nextSave(since: S, seconds?: number): Promise<{ changed: string[]; source: S }> {
    const until = new AbortController();
    const end = () => until.abort();
    const timer = seconds && setTimeout(end, seconds * 1000);
    signal.addEventListener('abort', end);
    try {
      while (!signal.aborted) {
        const isNews = await lookout.waitForNews(until.signal);
        const source = signal.aborted ? since : await lookout.look();
        const changes = changesOf(since, source);
        writers.savedBetweenRuns(changes);
        const changed = [...settingsChanged(since, source), ...pathsOf(changes)];
        if (changed.length > 0 || !isNews) return { changed, source };
      }
      return { changed: [], source: since };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
    }
  }

  try {
    let next = { changed: [] as string[], source: await lookout.look() };
    let retries = 0;
    let isRestart = false;
    while (!signal.aborted) {
      await lookout.forgetWritten();
      const stop = new AbortController();
      const { source, changed } = next;
      const attempt: Attempt = options.start(source, changed, stop.signal, () => recheck(source, attempt));
      const { saved, last } = await follow(source, attempt, stop);
      if (saved.length > 0) {
        attempt.discard();
        const endless = writers.giveUp();
        const isNews = endless.length === 0 && (!isRestart || attempt.hasSpoken());
        if (isNews) notice(`${listed(saved)} changed during the run, so it starts again.`);
        isRestart = endless.length === 0;
        await lookout.waitForQuiet(BURST_QUIET_MS, signal);
        next = { changed: [...new Set([...changed, ...saved])], source: await lookout.look() };
        if (isRestart) continue;
        notice(givingUp(endless));
        next = await nextSave(next.source);
      } else {
        isRestart = false;
        retries = (await attempt.show(writers.guessed)) ? retries + 1 : 0;
        next = await nextSave(last, RETRY_SECONDS[Math.min(retries, RETRY_SECONDS.length) - 1]);
      }
      if (next.changed.length > 0) notice(`\nChanged: ${listed(next.changed)}`);
    }
  } finally {
    lookout.close();
  }
}

function givingUp(paths: string[]): string {
  return [
    `${listed(paths)} changed during run after run, so there is no result.`,
    'If that was you, save one more change. If it was the tests, save another file.',
    'If it was some other program, stop it or add the file to `exclude` in hosts.json.',
    WAITING,
  ].join('\n');
}

function pathsOf(changes: Change[]): string[] {
  return changes.map(({ path }) => path);
}

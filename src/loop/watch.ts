import { listed } from '../text/words.ts';
import { type Change, changesBetween, type Source, settingsChanged } from './changes.ts';
import { Lookout, type Reader } from './lookout.ts';
import { type Witnesses, Writers, type Writes } from './writers.ts';

/** After a save has stopped a run, more may follow. */
const BURST_QUIET_MS = 100;
const RETRY_SECONDS = [0.5, 1, 2, 4, 8, 15, 30];

/** One try at a round. */
export interface Attempt {
  /** Resolves when every side's run has ended, or has been stopped. Tells whether every test ran. */
  done: Promise<boolean>;
  writes(): Writes;
  /** Whether it has told the user how its first tests did, which a save then overturns. */
  hasSpoken(): boolean;
  /** Gives the user the result. Tells whether to try again without a save. */
  show(): Promise<boolean>;
  discard(): void;
}

export interface WatchOptions<S extends Source> extends Witnesses, Reader<S> {
  root: string;
  signal: AbortSignal;
  notice(text: string): void;
  /** `changed` is empty for the first round and for a retry. */
  start(source: S, changed: string[], stop: AbortSignal): Attempt;
  /** Whether a file is where twinrun's own output goes. */
  isOwnOutput(path: string): boolean;
}

/** Runs a round, waits for a save, and so on until `signal`. */
export async function watchSaves<S extends Source>(options: WatchOptions<S>): Promise<void> {
  const { signal, notice } = options;
  const lookout = new Lookout(options.root, options, notice);
  const writers = new Writers((paths) =>
    notice(`${listed(paths)} changed during every run, so from now on that counts as the tests' output.`),
  );

  function changesOf(before: S, after: S, written?: Set<string>): Change[] {
    const files = before.tree && after.tree ? changesBetween(before.tree, after.tree, written) : [];
    return files.filter(({ path }) => !options.isOwnOutput(path));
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
      const attempt = options.start(next.source, next.changed, stop.signal);
      const { saved, last } = await follow(next.source, attempt, stop);
      if (saved.length > 0) {
        attempt.discard();
        if (!isRestart || attempt.hasSpoken()) notice(`${listed(saved)} changed during the run, so it starts again.`);
        isRestart = true;
        await lookout.waitForQuiet(BURST_QUIET_MS, signal);
        next = { changed: [...new Set([...next.changed, ...saved])], source: await lookout.look() };
        continue;
      }
      isRestart = false;
      retries = (await attempt.show()) ? retries + 1 : 0;
      next = await nextSave(last, RETRY_SECONDS[Math.min(retries, RETRY_SECONDS.length) - 1]);
      if (next.changed.length > 0) notice(`\nChanged: ${listed(next.changed)}`);
    }
  } finally {
    lookout.close();
  }
}

function pathsOf(changes: Change[]): string[] {
  return changes.map(({ path }) => path);
}

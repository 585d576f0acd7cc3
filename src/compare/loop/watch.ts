import { basename } from 'node:path';
import { codeOrTrackedTest, diffSnapshots, snapshotOf, sourceEntries } from '../../project/index.ts';
import { listed } from '../../text/words.ts';
import { FileWatcher, type Source } from './file-watcher.ts';
import { type FileChange, Restarts } from './restarts.ts';

/** After a save has stopped a run, more may follow. */
const BURST_QUIET_MS = 100;
const RETRY_SECONDS = [0.5, 1, 2, 4, 8, 15, 30];

/** One try at a round. */
export interface Attempt {
  /** Resolves when every side's run has ended, or has been stopped. */
  done: Promise<unknown>;
  /** Gives the user the result, and names the files that `changed` during the run. Tells whether to try again unasked. */
  show(changed: string[]): Promise<boolean>;
  discard(): void;
}

/** For a word in the middle of a run: the source now, the files that have changed, and whether the run still counts. */
export type Recheck<S> = () => Promise<{ now: S; changed: string[]; holds: boolean }>;

export interface WatchOptions<S extends Source> {
  root: string;
  signal: AbortSignal;
  notice(text: string): void;
  read(): Promise<S>;
  /** `changed` is empty for the first round and for a retry. */
  start(source: S, changed: string[], stop: AbortSignal, recheck: Recheck<S>): Attempt;
  isOwnOutput(path: string): boolean;
}

/** Runs a round, waits for a save, and so on until `signal`. */
export async function watchSaves<S extends Source>(options: WatchOptions<S>): Promise<void> {
  const { signal, notice } = options;
  const watcher = new FileWatcher(options.root, options.read, notice);
  const restarts = new Restarts();
  try {
    let next = { changed: [] as string[], source: await watcher.read() };
    let retries = 0;
    while (!signal.aborted) {
      const { last, wantsRetry } = await round(next.source, next.changed);
      retries = wantsRetry ? retries + 1 : 0;
      next = await nextSave(last, RETRY_SECONDS[Math.min(retries, RETRY_SECONDS.length) - 1]);
      if (next.changed.length > 0) notice(`\nChanged: ${listed(next.changed)}`);
    }
  } finally {
    watcher.close();
  }

  /** Makes attempts until the result of one holds, and shows that. */
  async function round(first: S, saved: string[]): Promise<{ last: S; wantsRetry: boolean }> {
    restarts.beginRound(pathsOf(first.tree?.entries ?? []), saved);
    const changed = new Set(saved);
    for (let source = first; !signal.aborted; source = await watcher.read()) {
      const stop = new AbortController();
      const attempt = options.start(source, [...changed], stop.signal, () => recheck(source));
      const { last, causes } = await follow(source, attempt, stop);
      const names = [...settingsChanged(source, last), ...pathsOf(causes)];
      if (names.length === 0) return { last, wantsRetry: await attempt.show(pathsOf(changesOf(source, last))) };
      attempt.discard();
      restarts.count(causes);
      for (const name of names) changed.add(name);
      notice(`${listed(names)} changed during the run, so it starts again.`);
      await watcher.waitForQuiet(signal, BURST_QUIET_MS);
    }
    return { last: first, wantsRetry: false };
  }

  /** Follows the source while an attempt runs. `causes` are the changes for which it must be made again. */
  async function follow(source: S, attempt: Attempt, stop: AbortController) {
    const ended = new AbortController();
    const end = () => ended.abort();
    attempt.done.then(end, end);
    while (await watcher.waitUntilDue(ended.signal)) {
      const last = await watcher.read();
      const causes = restarts.stopping(changesOf(source, last));
      // A test may make a file unreadable for a while.
      if (!last.tree || causes.length + settingsChanged(source, last).length === 0) continue;
      stop.abort();
      await attempt.done;
      return { last, causes };
    }
    await attempt.done;
    const last = signal.aborted ? source : await watcher.current();
    return { last, causes: restarts.outdating(changesOf(source, last)) };
  }

  async function recheck(source: S): ReturnType<Recheck<S>> {
    const now = await options.read();
    const changes = changesOf(source, now);
    return { now, changed: pathsOf(changes), holds: restarts.outdating(changes).length === 0 };
  }

  /** `changed` is empty if `seconds` pass, or the watch ends, before a save. */
  async function nextSave(since: S, seconds?: number): Promise<{ changed: string[]; source: S }> {
    const until = new AbortController();
    const end = () => until.abort();
    const timer = seconds && setTimeout(end, seconds * 1000);
    signal.addEventListener('abort', end);
    try {
      while (!signal.aborted) {
        const isDue = await watcher.waitUntilDue(until.signal);
        const source = signal.aborted ? since : await watcher.read();
        const changed = [...settingsChanged(since, source), ...pathsOf(changesOf(since, source))];
        if (changed.length > 0 || !isDue) return { changed, source };
      }
      return { changed: [], source: since };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
    }
  }

  function changesOf({ tree: before }: S, { tree: after }: S): FileChange[] {
    if (!before || !after || before.digest === after.digest) return [];
    const isCodeOrTracked = codeOrTrackedTest(before, after);
    return diffSnapshots(snapshotOf(sourceEntries(before)), snapshotOf(sourceEntries(after)))
      .filter(({ path }) => !options.isOwnOutput(path))
      .map((change) => ({ ...change, isCodeOrTracked: isCodeOrTracked(change.path) }));
  }
}

/** The names for a change that two trees cannot show: new settings, or a fault that has come or gone. */
function settingsChanged(before: Source, after: Source): string[] {
  if (before.settings === after.settings) return [];
  if (before.tree && after.tree) return [basename(after.file ?? 'hosts.json')];
  return [...new Set([before, after].flatMap(({ tree, file }) => (tree ? [] : (file ?? 'the project'))))];
}

function pathsOf(files: { path: string }[]): string[] {
  return files.map(({ path }) => path);
}

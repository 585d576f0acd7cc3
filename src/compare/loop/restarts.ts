import { type Change, isCode } from '../../project/index.ts';

/** Enough for a person who saves one file again and again before any run has finished. */
const MAX_STOPS = 20;
const MAX_REPEATS = { codeOrTracked: 3, untrackedData: 1 };

export interface FileChange extends Change {
  isCodeOrTracked: boolean;
}

/**
 * Any file that changes during a run may have been saved, so the run is made again. Tests may change it in every run,
 * so each file can cost only so many runs: first some that it stops, then some that finish and are repeated. After
 * that it is named beside the result, for as long as it changes in every round.
 */
export class Restarts {
  /** How many runs each file has cost. */
  private counts = new Map<string, number>();
  /** The files that have changed while no tests ran. */
  private readonly saved = new Set<string>();
  private filesAtStart = new Set<string>();
  private readonly seen = new Map<string, FileChange>();

  beginRound(files: string[], saved: string[]): void {
    const counts = new Map<string, number>();
    for (const change of this.seen.values())
      for (const key of [change.path, this.keyOf(change)]) counts.set(key, this.countOf(change));
    for (const path of saved) {
      counts.delete(path);
      this.saved.add(path);
    }
    this.counts = counts;
    this.filesAtStart = new Set(files);
    this.seen.clear();
  }

  /** The changes that stop the run in progress. A new file does not, as tests often make one and remove it again. */
  stopping(changes: FileChange[]): FileChange[] {
    return this.outdating(changes).filter(
      (change) => change.how !== 'added' && this.countOf(change) < this.stopsFor(change),
    );
  }

  /** The changes that make a finished run one of older source. */
  outdating(changes: FileChange[]): FileChange[] {
    for (const change of changes) this.seen.set(change.path, change);
    return changes.filter((change) => {
      const repeats = change.isCodeOrTracked ? MAX_REPEATS.codeOrTracked : MAX_REPEATS.untrackedData;
      return this.countOf(change) < this.stopsFor(change) + repeats;
    });
  }

  /** Notes that these changes have cost a run. */
  count(changes: FileChange[]): void {
    const counts = changes.map((change) => [this.keyOf(change), this.countOf(change) + 1] as const);
    this.counts = new Map([...this.counts, ...counts]);
    this.seen.clear();
  }

  /** Other data stops no run, since a test that is stopped may not put back a file that it has changed. */
  private stopsFor({ path }: FileChange): number {
    return isCode(path) || this.saved.has(path) ? MAX_STOPS : 0;
  }

  private countOf(change: FileChange): number {
    return this.counts.get(this.keyOf(change)) ?? 0;
  }

  /** Output may have another name in every run, so new files share a count. No path holds a NUL. */
  private keyOf({ path, isCodeOrTracked }: FileChange): string {
    return this.filesAtStart.has(path) ? path : `\0new ${isCodeOrTracked}`;
  }
}

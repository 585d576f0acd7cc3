import { readSmallFile } from '../files.ts';
import { isCode } from '../project/index.ts';
import { pythonSource } from '../side/index.ts';
import type { Change } from './changes.ts';

/** A file that changed during this many runs in a row no longer stops the next: its writer may be a test. */
const DOUBT_AFTER = 2;

/** What the local pytest process said that it wrote. */
export interface Writes {
  has(path: string): boolean;
  /** Other programs ran as well. */
  incomplete: boolean;
}

/** What is asked about a file only when it is in doubt. */
export interface Witnesses {
  writtenOnHosts(): Promise<Set<string>>;
  tracked(): Promise<Set<string>>;
}

/** For the probe of the local side. It appends to `file`. */
export function writesPlugin(file: string) {
  return { source: pythonSource('twinrun_loop/writes.py'), file };
}

export function readWrites(file: string, wrapped: boolean): Writes {
  const noted = new Set((readSmallFile(file, 1 << 27) ?? '').split('\0').slice(0, -1));
  const isBelowNoted = (path: string) =>
    [...`${path}/`.matchAll(/\//g)].some(({ index }) => noted.has(`${path.slice(0, index)}/`));
  return { has: (path) => noted.has(path) || isBelowNoted(path), incomplete: wrapped || noted.has('') };
}

/**
 * Tells the user's saves from what the tests write, among the files that change during a run. What pytest itself wrote
 * is known. Anything else is a save, until it has come with run after run.
 */
export class Writers {
  /** In how many runs in a row each file has changed, not counting the one in progress. */
  private streaks = new Map<string, number>();
  private seen = new Set<string>();
  /** Code that was saved while no test ran. */
  private readonly usersOwn = new Set<string>();

  /** `onGuess` is told of the files that are first taken for the tests' on no more than their changing in every run. */
  constructor(private readonly onGuess: (paths: string[]) => void) {}

  savedBetweenRuns(changes: Change[]): void {
    for (const { path, kind } of changes) if (kind !== 'removed' && isCode(path)) this.usersOwn.add(path);
  }

  /** The changes that stop the run in progress. */
  saves(changes: Change[], writes: Writes): Change[] {
    return this.unexplained(changes, writes).filter((change) => !this.isInDoubt(change, writes));
  }

  /** The changes that make the result of a finished run one of older source. */
  async savesAtEnd(changes: Change[], writes: Writes, witnesses: Witnesses): Promise<Change[]> {
    const open = this.unexplained(changes, writes);
    if (!open.some((change) => this.isInDoubt(change, writes))) return open;
    const [onHosts, tracked] = await Promise.all([witnesses.writtenOnHosts(), witnesses.tracked()]);
    const left = open.filter((change) => !(this.isInDoubt(change, writes) && onHosts.has(change.path)));
    // With no other program at work, a file that is edited here alone is the user's, however often that happens.
    const mayBeOutput = ({ path, kind }: Change) => !isCode(path) && (writes.incomplete || kind !== 'edited');
    const guessed = left.filter(
      (change) => mayBeOutput(change) && !tracked.has(change.path) && this.streakOf(change) > DOUBT_AFTER,
    );
    const fresh = guessed.filter((change) => this.streakOf(change) === DOUBT_AFTER + 1);
    if (fresh.length > 0) this.onGuess(fresh.map(({ path }) => path));
    return left.filter((change) => !guessed.includes(change));
  }

  /** Only a run that reached its end shows that a file is not written by the tests. */
  endRun(finished: boolean): void {
    const counted = [...this.seen].map((key) => [key, (this.streaks.get(key) ?? 0) + 1] as const);
    this.streaks = new Map([...(finished ? [] : this.streaks), ...counted]);
    this.seen = new Set();
  }

  private unexplained(changes: Change[], writes: Writes): Change[] {
    const open = changes.filter(({ path }) => !writes.has(path));
    for (const change of open) this.seen.add(keyOf(change));
    // A build step may write the same code again in every run.
    return open.filter((change) => change.kind !== 'touched' || this.streakOf(change) === 0);
  }

  private isInDoubt(change: Change, writes: Writes): boolean {
    const mayBeTests = !isCode(change.path) || (writes.incomplete && !this.usersOwn.has(change.path));
    return mayBeTests && this.streakOf(change) >= DOUBT_AFTER;
  }

  private streakOf(change: Change): number {
    return this.streaks.get(keyOf(change)) ?? 0;
  }
}

/** Output may have another name in every run. */
function keyOf({ path, kind }: Change): string {
  return kind === 'edited' || kind === 'touched' ? `${kind} ${path}` : `${kind} ${isCode(path) ? 'code' : 'data'}`;
}

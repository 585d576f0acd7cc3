import { readSmallFile } from '../../files.ts';
import { isCode } from '../../project/index.ts';
import { pythonSource } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import { listed } from '../../text/words.ts';
import type { Change } from './changes.ts';

/**
 * After changing during this many runs in a row, a file is in doubt: it no longer stops a run, as its writer may be a
 * test. Compiled code writes without a sign.
 */
const DOUBT_AFTER = { opened: 0, likelyOutput: 2, noSign: 6 };
/** No file is guessed to be output before it has changed during this many earlier runs in a row. */
const LEAST_FOR_GUESS = 2;
/** A file that the user has saved is never in doubt, but may stop only this many runs in a row. */
const MOST_STOPS = 10;

/** What the local pytest process said that it wrote. */
export interface Writes {
  has(path: string): boolean;
  /** It opened the file in a way that allows writing, and may only have read it. */
  opened(path: string): boolean;
  /** Other programs ran as well. */
  incomplete: boolean;
}

/** It is asked only when a file is in doubt. */
export interface Witness {
  writtenOnHosts(): Promise<Set<string>>;
}

/** For the probe of the local side. It appends to `file`. */
export function writesPlugin(file: string) {
  return { source: pythonSource('twinrun_loop/writes.py'), file };
}

export function readWrites(file: string, wrapped: boolean): Writes {
  const noted = new Set((readSmallFile(file, 1 << 27) ?? '').split('\0').slice(0, -1));
  const isBelowNoted = (path: string) =>
    [...`${path}/`.matchAll(/\//g)].some(({ index }) => noted.has(`w${path.slice(0, index)}/`));
  return {
    has: (path) => noted.has(`w${path}`) || isBelowNoted(path),
    opened: (path) => noted.has(`o${path}`),
    incomplete: wrapped || noted.has(''),
  };
}

export function guessCaveat(paths: string[]): string {
  return [
    `${listed(paths.map(oneLine))} changed during every run, so that counts as the tests' output.`,
    'If it was your save, this result is for older source: save one more change.',
  ].join('\n');
}

/**
 * Tells the user's saves from what the tests write, among the files that change during a run. What pytest itself wrote
 * is known. Anything else is a save, until a host confirms it as output or it has come with run after run.
 */
export class Writers {
  /** The files of the last finished run that were taken for output on no more than their changing in every run. */
  guessed: string[] = [];
  /** The kinds of change that the last finished run took for output, and whether a host confirmed that. */
  private output = new Map<string, boolean>();
  /** In how many runs in a row each file has changed, not counting the one in progress. */
  private streaks = new Map<string, number>();
  private seen = new Set<string>();
  /** Files that were saved while no test ran. */
  private readonly usersOwn = new Set<string>();
  /** The changes that stopped the last run, but for those that no test can have made. */
  private suspects: Change[] = [];

  savedBetweenRuns(changes: Change[]): void {
    for (const { path, kind } of changes) {
      const key = keyOf({ path, kind: 'edited' });
      // To put back what the tests wrote, as with `git checkout`, does not make it the user's.
      if (kind === 'removed' || this.output.has(key)) continue;
      this.usersOwn.add(path);
      this.streaks.delete(key);
    }
  }

  /** The changes that stop the run in progress. */
  saves(changes: Change[], writes: Writes): Change[] {
    const saves = this.unexplained(changes, writes).filter((change) => !this.isInDoubt(change, writes));
    return this.noteSuspects(saves, writes);
  }

  /** Whether all that has changed in the run in progress is known as output, and which of that is a guess. */
  soFar(changes: Change[], writes: Writes): { isSame: boolean; guessed: string[] } {
    const open = this.unexplained(changes, writes);
    return {
      isSame: open.every((change) => this.isInDoubt(change, writes) && this.output.has(keyOf(change))),
      guessed: [...new Set(open.filter((change) => !this.output.get(keyOf(change))).map(({ path }) => path))],
    };
  }

  /** The changes that make the result of a finished run one of older source. */
  async savesAtEnd(changes: Change[], writes: Writes, witness: Witness): Promise<Change[]> {
    const open = this.unexplained(changes, writes);
    const inDoubt = open.filter((change) => this.isInDoubt(change, writes));
    const onHosts = inDoubt.length > 0 ? await witness.writtenOnHosts() : new Set();
    const isRegular = (change: Change) =>
      this.streakOf(change) >= Math.max(this.doubtAfter(change, writes) + 1, LEAST_FOR_GUESS);
    const output = new Set(inDoubt.filter((change) => onHosts.has(change.path) || isRegular(change)));
    this.output = new Map([...output].map((change) => [keyOf(change), onHosts.has(change.path)]));
    this.guessed = [...output].map(({ path }) => path).filter((path) => !onHosts.has(path));
    return this.noteSuspects(
      open.filter((change) => !output.has(change)),
      writes,
    );
  }

  /** Only a run that reached its end shows that a file is not written by the tests. */
  endRun(finished: boolean): void {
    const counted = [...this.seen].map((key) => [key, (this.streaks.get(key) ?? 0) + 1] as const);
    this.streaks = new Map([...(finished ? [] : this.streaks), ...counted]);
    this.seen = new Set();
  }

  /** The files that have now stopped too many runs. They are the user's again only after a save. */
  giveUp(): string[] {
    const endless = this.suspects.filter((change) => this.streakOf(change) >= MOST_STOPS).map(({ path }) => path);
    for (const path of endless) this.usersOwn.delete(path);
    return endless;
  }

  private unexplained(changes: Change[], writes: Writes): Change[] {
    const open = changes.filter(({ path }) => !writes.has(path));
    for (const change of open) this.seen.add(keyOf(change));
    // A build step may write the same code again in every run.
    return open.filter((change) => change.kind !== 'touched' || this.streakOf(change) === 0);
  }

  private noteSuspects(saves: Change[], writes: Writes): Change[] {
    this.suspects = saves.filter((change) => Number.isFinite(doubtBySigns(change, writes)));
    return saves;
  }

  private isInDoubt(change: Change, writes: Writes): boolean {
    return this.streakOf(change) >= this.doubtAfter(change, writes);
  }

  private doubtAfter(change: Change, writes: Writes): number {
    return this.usersOwn.has(change.path) ? Number.POSITIVE_INFINITY : doubtBySigns(change, writes);
  }

  private streakOf(change: Change): number {
    return this.streaks.get(keyOf(change)) ?? 0;
  }
}

function doubtBySigns({ path, kind }: Change, writes: Writes): number {
  if (writes.opened(path)) return DOUBT_AFTER.opened;
  if (writes.incomplete) return DOUBT_AFTER.likelyOutput;
  if (isCode(path)) return Number.POSITIVE_INFINITY;
  return kind === 'edited' ? DOUBT_AFTER.noSign : DOUBT_AFTER.likelyOutput;
}

/** Output may have another name in every run. */
function keyOf({ path, kind }: Change): string {
  return kind === 'edited' || kind === 'touched' ? `${kind} ${path}` : `${kind} ${isCode(path) ? 'code' : 'data'}`;
}

import { isAlike, type Move, type Receipt } from '../../receipt/index.ts';

/** A move brings a path's traits but not its contents, a listing order and the clock only to Python, and Python's release but not its build. */
const PARTLY_MOVED = [
  'cwd',
  'listing_order',
  'clock',
  'interpreter',
  'python_build',
  'program',
  'system_file',
  'speed',
];

export function isPathLike(field: string): boolean {
  return /^env:(?:\w*PATH|HOME|TMPDIR)$/.test(field);
}

export function isOnlyPartlyMoved(field: string): boolean {
  return PARTLY_MOVED.includes(field) || isPathLike(field);
}

/** Whether a run on one side and a run on the other had all of a field alike. Only then can it be ruled out. */
export function isMadeEqual(field: string, one: (Receipt | null | undefined)[], other: typeof one): boolean {
  return !isOnlyPartlyMoved(field) && one.some((a) => other.some((b) => !!a && !!b && isAlike(field, a, b)));
}

export function fieldsOf(moves: Move[]): string[] {
  return [...new Set(moves.map(({ field }) => field))];
}

/** TMPDIR only carries a listing order, where that order turns the test too. */
export function causeFields({ moves }: { moves: Move[] }): string[] {
  const fields = fieldsOf(moves);
  return fields.filter((field) => field !== 'env:TMPDIR' || !fields.includes('listing_order'));
}

/** The files and the programs that some moves are about. */
export function namesOf(moves: Move[]): { files?: string[]; programs?: string[] } {
  const all = (key: 'file' | 'program') => {
    const names = [...new Set(moves.flatMap((move) => move[key] ?? []))];
    return names.length > 0 ? names : undefined;
  };
  return { files: all('file'), programs: all('program') };
}

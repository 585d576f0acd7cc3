import { isAlike, type Receipt } from '../../receipt/index.ts';
import { isPathLike } from './describe.ts';

/** A move brings a path's traits but not all that lies there, a listing's order and the clock only inside Python, and Python's release but not its build. */
export function isOnlyPartlyMoved(field: string): boolean {
  return (
    ['cwd', 'listing_order', 'clock', 'interpreter', 'python_build', 'program', 'system_file', 'speed'].includes(
      field,
    ) || isPathLike(field)
  );
}

/** Whether a run on one side and a run on the other had all of a field alike. Only then can it be ruled out. */
export function isMadeEqual(field: string, one: (Receipt | null | undefined)[], other: typeof one): boolean {
  return !isOnlyPartlyMoved(field) && one.some((a) => other.some((b) => !!a && !!b && isAlike(field, a, b)));
}

import type { Located, Outcome, TestResult } from '../../src/outcomes/index.ts';

/** A finished run. An id without `::` is a module. */
export function runOf(outcomes: Record<string, Outcome>, more: Partial<Located> = {}): Located {
  const tests = Object.entries(outcomes).map(([id, outcome], ordinal): [string, TestResult] => [
    id,
    { id, outcome, ordinal, seconds: 0, module: !id.includes('::') },
  ]);
  return { tests: new Map(tests), sequence: Object.keys(outcomes), collected: true, ...more };
}

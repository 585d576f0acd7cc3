import { explain as explainProblem } from '../explain.ts';
import type { Scopes, Start } from '../problem.ts';
import type { Target } from '../search/index.ts';
import { hostProblem } from './problem.ts';

/** Only test/sandbox/opening.test.ts still calls this. */
export function explain(given: { target: Target; failing: Start; passing: Start; selections: Scopes }) {
  return explainProblem(hostProblem(given.target, given.failing, given.passing, given.selections));
}

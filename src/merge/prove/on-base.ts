import { isFailure, type TestResult } from '../../outcomes/index.ts';
import type { Conditions } from '../../receipt/index.ts';
import { readsSource, type Test } from './inventory.ts';
import type { Patch } from './patch.ts';
import { NOT_LOADED } from './reactions.ts';
import type { Survey } from './survey.ts';

const OTHER_SIGNATURE = /unexpected keyword argument|positional argument|takes no arguments/;

/** A copy of the tree in which `paths` are as the base has them. */
export function reverted({ base }: Patch, paths: Iterable<string>): Conditions {
  return { copy: { commit: base, revert: [...paths] } };
}

/** Runs the new tests against all source as the base has it. Only this machine has the base. */
export async function tryOnBase({ side, run, patch, halves, inventory, breaker, unsteady }: Survey): Promise<void> {
  const tests = inventory.tests
    .filter(({ id, newness, outcome, reruns }) => newness && outcome === 'passed' && !reruns && !unsteady.has(id))
    .filter((test) => !halves.source.has(test.file) && !inventory.changes.some((each) => readsSource(test, each)));
  if (side.host || halves.source.size === 0 || tests.length === 0) return;
  const { runner } = breaker;
  const step = 'running the new tests without the patch';
  runner.watch(tests, run);
  const { results, notes } = await runner.trial(breaker.on(reverted(patch, halves.source), tests, step));
  const added = new Set(patch.edits.flatMap(({ added }) => added.map((name) => name.split('.').at(-1))));
  const see = ({ id }: Test): Test['onBase'] => {
    const result = results.get(id);
    if (!notes.has(id)) return seenIn(result, added);
    // An import failed. Unless that was in the patch's own test code, it is what the base does.
    const file = result?.failure?.place?.replace(/:\d+$/, '') ?? '';
    return patch.baseFiles.has(file) && !halves.tests.has(file) ? 'fails' : 'cannot-run';
  };
  const seen = new Map(tests.map((test) => [test, see(test)]));
  // A test may fail only for want of the others.
  const control = [...seen.values()].includes('fails') && (await runner.trial(breaker.on({ copy: {} }, tests, step)));
  for (const [test, onBase] of seen)
    if (onBase !== 'fails' || (control && control.results.get(test.id)?.outcome === 'passed')) test.onBase = onBase;
}

/** A test that falls over a missing name or parameter says nothing about what the base does. */
function seenIn(result: TestResult | undefined, added: Set<string | undefined>): Test['onBase'] {
  if (result?.outcome === 'passed') return 'passes';
  if (!result || result.module || !isFailure(result.outcome)) return 'cannot-run';
  const { type = '', message = '' } = result.failure ?? {};
  const lacksName = /^(?:Attribute|Name)Error$/.test(type) && message.split(/\W+/).some((word) => added.has(word));
  const misfits = type === 'TypeError' && OTHER_SIGNATURE.test(message);
  return NOT_LOADED.test(type) || lacksName || misfits ? 'cannot-run' : 'fails';
}

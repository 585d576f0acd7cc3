import { isDeepStrictEqual } from 'node:util';
import { parseTestId } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';
import { editOf, type Patch } from '../patch/patch.ts';
import type { Test } from '../survey/inventory.ts';
import type { Survey } from '../survey/survey.ts';

const TEST_NAME = /test\p{ID_Continue}*/gu;

/**
 * The base's tests on the new source need no run of their own if the user's run began with exactly those, and they had
 * all ended before the first new test began. That run is not traced, so the control may only say the same again.
 */
export function seenInPlainRun(paths: string[], survey: Survey, listing: Run): Run | undefined {
  const { plain, run, traces, inventory, unsteady } = survey;
  const added = newTestsAtEnd(survey);
  // A second pytest process would start after the new tests of the first.
  if (added.length === 0 || paths.length === 0 || unsteady.size > 0 || traces.sessions.length !== 1) return undefined;
  // A Python file may be a test's data, in which another function counts too.
  const seen = [...traces.sessions, ...inventory.tests.flatMap(({ trace }) => trace ?? [])];
  const opened = new Set([...seen.flatMap(({ read }) => read), ...traces.sessions.flatMap(({ used }) => used)]);
  if (!paths.every((path) => !opened.has(path) && added.some(({ file }) => file === path))) return undefined;

  const sequence = plain.sequence.slice(0, -added.length);
  const tests = new Map(run.tests);
  for (const { id } of added) tests.delete(id);
  const areAlike = [...tests].every(([id, { outcome }]) => plain.tests.get(id)?.outcome === outcome);
  const ranFirst = traces.ranFirst(sequence.flatMap((id) => tests.get(id) ?? []));
  const isBase = isDeepStrictEqual(sequence, listing.sequence) && isDeepStrictEqual(plain.sequence, run.sequence);
  return areAlike && ranFirst && isBase ? { ...run, sequence, tests } : undefined;
}

/** The tests that the patch adds, if it does nothing else to test code and they came after all others in the user's run. */
export function newTestsAtEnd({ patch, plain, inventory }: Survey): Test[] {
  const functions = new Set(newFunctions(patch).map(String));
  const keyOf = ({ id, file }: Test) => String([file, parseTestId(id).names.at(-1)]);
  const added = inventory.tests.filter((test) => functions.has(keyOf(test)));
  // A new function that is no test, such as `test_connection` on a fake, may be what keeps an old one passing.
  if (new Set(added.map(keyOf)).size < functions.size) return [];
  const ids = added.map(({ id }) => id);
  const areLast = isDeepStrictEqual(plain.sequence.slice(-ids.length), ids);
  // An old test has not ended while one of its fixtures may still check something.
  return areLast && added[0]?.trace?.inheritsFixtures === false ? added : [];
}

/** Each as its file and name. None if the patch does more to test code. */
function newFunctions(patch: Patch): string[][] {
  const files = patch.touched.filter(patch.isTestCode);
  const byFile = files.map((file) => editOf(patch, file)?.onlyNewTests.map((name) => [file, name]) ?? []);
  if (byFile.length === 0 || byFile.some((names) => names.length === 0)) return [];
  const added = byFile.flat();
  // Through an import or a subclass, a new function could take the place of what has its name in another file.
  const sharesName = (path: string) => {
    const names = new Set(patch.text(path).match(TEST_NAME));
    return added.some(([file, name = '']) => file !== path && names.has(name));
  };
  return patch.files.some((path) => path.endsWith('.py') && sharesName(path)) ? [] : added;
}

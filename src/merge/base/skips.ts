import { parseTestId, type TestResult } from '../../outcomes/index.ts';
import { editOf } from '../patch/patch.ts';
import { fileOf } from '../survey/ids.ts';
import type { Survey } from '../survey/survey.ts';

/** Those of the base's `tests` that skipped in the sandbox, and are not known to skip outside it for the same reason. */
export function unexplainedSkips(tests: Iterable<TestResult>, { plain, patch, run }: Survey): TestResult[] {
  const isSkipped = ({ outcome }: TestResult) => outcome === 'skipped';
  // The patch may have moved the test.
  const keyOf = ({ id, failure }: TestResult) => JSON.stringify([parseTestId(id).names.at(-1), failure?.message]);
  const outside = new Set([...plain.tests.values()].filter(isSkipped).map(keyOf));
  const isMarked = ({ id }: TestResult) => {
    const file = fileOf(id, run);
    const edit = editOf(patch, patch.changed.find(({ oldPath }) => oldPath === file)?.path ?? file);
    const name = `${parseTestId(id).names.join('.')}.`;
    return !!edit?.oldSkipped.some((marked) => marked === '' || name.startsWith(`${marked}.`));
  };
  const lacksModule = ({ failure }: TestResult) =>
    /could not import '[\w.]+': No module named/.test(failure?.message ?? '');
  return [...tests].filter(
    (test) => isSkipped(test) && !outside.has(keyOf(test)) && !isMarked(test) && !lacksModule(test),
  );
}

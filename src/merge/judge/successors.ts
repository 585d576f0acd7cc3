import { covers, formatTestId, pairTests, parseTestId, type TestResult } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';
import { editOf, isUntouched, type Patch } from '../patch/patch.ts';
import { casesByFunction, fromRoot } from '../survey/ids.ts';
import type { Test } from '../survey/inventory.ts';
import type { Survey } from '../survey/survey.ts';
import { lineOf } from './places.ts';

/** What the patch has made of one of the base's tests. */
export interface Successor {
  /** Where its function is now, or was, from the project root. */
  file: string;
  /** Its class and function there. */
  names: string[];
  isMoved: boolean;
  /** The file still defines, inherits or imports it. */
  isDefined: boolean;
  /** Its result in the patch's own run, or that of its module. */
  result?: TestResult;
  /** The same with its trace, if it was selected. */
  test?: Test;
  /** All cases of its function in that run. */
  cases: TestResult[];
  /** Those of them that the base does not have. */
  newCases: TestResult[];
  /** The changed test data that it reads. */
  data: string[];
}

/** Gives a way to follow a test of `old` through renamed files and moved functions. */
export function successors(old: Run, { run, patch, halves, inventory }: Survey): (test: TestResult) => Successor {
  const pairs = pairTests(old, run);
  const known = new Set(pairs.values());
  const traced = new Map(inventory.tests.map((test) => [test.id, test]));
  const modules = [...run.tests.values()].filter(({ module }) => module);
  const functions = casesByFunction(run.tests.values(), run);
  const newlyRun = [...run.tests.values()].filter((test) => !known.has(test)).flatMap(({ id }) => traced.get(id) ?? []);
  const isInherited = inheritanceTest(patch);

  return (test) => {
    const { file: oldFile, names: oldNames, parameters } = parseTestId(fromRoot(test.id, old));
    const renamed = patch.changed.find(({ oldPath }) => oldPath === oldFile)?.path ?? oldFile;
    const movedTo = editOf(patch, renamed)?.gone.find(({ name }) => name === oldNames.join('.'))?.movedTo;
    const [file, names] = movedTo ? [movedTo[0], movedTo[1].split('.')] : [renamed, oldNames];
    const id = formatTestId({ file, names });
    const heirs = () =>
      newlyRun.filter(({ trace }) => trace?.names.at(-1)?.join('::') === `${file}::${names.join('.')}`);
    const cases = functions.get(id) ?? (movedTo ? heirs() : []);
    const result =
      pairs.get(test) ??
      cases.find((each) => parseTestId(each.id).parameters === parameters) ??
      modules.find((each) => covers(fromRoot(each.id, run), id));
    const isOwn =
      editOf(patch, file)?.defined.includes(names.join('.')) ?? lineOf(patch.text(file), names) !== undefined;
    const isDefined = isOwn || (cases.length === 0 && isInherited(file, names));
    const isMoved = !!movedTo || renamed !== oldFile;
    const newCases = cases.filter((each) => !known.has(each) && !each.id.endsWith('[NOTSET]'));
    const next = result && traced.get(result.id);
    const data = next?.trace?.read.filter((path) => halves.tests.has(path)) ?? [];
    return { newCases, file, names, isMoved, isDefined, result, test: next, cases, data };
  };
}

/** Tells whether a test that its file does not define still comes from elsewhere, as it did in the base. */
function inheritanceTest(patch: Patch): (file: string, names: string[]) => boolean {
  const { files, edits, text } = patch;
  const gone = new Set(edits.flatMap((edit) => edit.gone.map(({ name }) => name.split('.').at(-1))));
  let functions: Set<string | undefined> | undefined;
  return (file, names) => {
    const [name, owner] = [names.at(-1), names.slice(0, -1).join('.')];
    const edit = editOf(patch, file);
    const hasSameBases = !!edit?.defined.includes(owner) && !edit.units.some((unit) => unit.name === owner);
    if (gone.has(name) || !(isUntouched(patch, file) || hasSameBases)) return false;
    functions ??= new Set(
      files.filter((path) => path.endsWith('.py')).flatMap((path) => text(path).match(/(?<=\bdef )\w+/g) ?? []),
    );
    return functions.has(name);
  };
}

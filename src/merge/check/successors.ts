import { groupBy } from '../../group-by.ts';
import { covers, pairTests, type TestResult } from '../../outcomes/index.ts';
import type { Run } from '../../side/index.ts';
import { fileOf, functionOf, type Patch, type Survey, type Test } from '../prove/index.ts';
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
}

/** Gives a way to follow a test of `old` through renamed files and moved functions. */
export function successors(old: Run, { run, patch, inventory }: Survey): (test: TestResult) => Successor {
  const pairs = pairTests(old, run);
  const known = new Set(pairs.values());
  const traced = new Map(inventory.tests.map((test) => [test.id, test]));
  const modules = [...run.tests.values()].filter(({ module }) => module);
  const functions = casesByFunction(run.tests.values(), run);
  const editOf = (path: string) => patch.edits.find(({ file }) => file === path);
  const newlyRun = [...run.tests.values()].filter((test) => !known.has(test)).flatMap(({ id }) => traced.get(id) ?? []);
  const isInherited = inheritanceTest(patch);

  return (test) => {
    const [oldFile = '', ...oldNames] = functionOf(fromRoot(test.id, old)).split('::');
    const renamed = patch.changed.find(({ oldPath }) => oldPath === oldFile)?.path ?? oldFile;
    const movedTo = editOf(renamed)?.gone.find(({ name }) => name === oldNames.join('.'))?.movedTo;
    const [file, names] = movedTo ? [movedTo[0], movedTo[1].split('.')] : [renamed, oldNames];
    const heirs = () =>
      newlyRun.filter(({ trace }) => trace?.names.at(-1)?.join('::') === `${file}::${names.join('.')}`);
    const cases = functions.get([file, ...names].join('::')) ?? (movedTo ? heirs() : []);
    const parameters = ({ id }: TestResult) => id.slice(functionOf(id).length);
    const result =
      pairs.get(test) ??
      cases.find((each) => parameters(each) === parameters(test)) ??
      modules.find(({ id }) => covers(fromRoot(id, run), [file, ...names].join('::')));
    const isOwn = editOf(file)?.defined.includes(names.join('.')) ?? lineOf(patch.text(file), names) !== undefined;
    const isDefined = isOwn || (cases.length === 0 && isInherited(file, names));
    const isMoved = !!movedTo || renamed !== oldFile;
    const newCases = cases.filter((each) => !known.has(each) && !each.id.endsWith('[NOTSET]'));
    return { newCases, file, names, isMoved, isDefined, result, test: result && traced.get(result.id), cases };
  };
}

/** Tells whether a test that its file does not define still comes from elsewhere, as it did in the base. */
function inheritanceTest({ files, changed, edits, text }: Patch): (file: string, names: string[]) => boolean {
  const gone = new Set(edits.flatMap((edit) => edit.gone.map(({ name }) => name.split('.').at(-1))));
  let functions: Set<string | undefined> | undefined;
  return (file, names) => {
    const [name, owner] = [names.at(-1), names.slice(0, -1).join('.')];
    const edit = edits.find((each) => each.file === file);
    const isUntouched = files.includes(file) && !changed.some(({ path }) => path === file);
    const hasSameBases = !!edit?.defined.includes(owner) && !edit.units.some((unit) => unit.name === owner);
    if (gone.has(name) || !(isUntouched || hasSameBases)) return false;
    functions ??= new Set(
      files.filter((path) => path.endsWith('.py')).flatMap((path) => text(path).match(/(?<=\bdef )\w+/g) ?? []),
    );
    return functions.has(name);
  };
}

/** Each function's id starts at the project root. */
export function casesByFunction(tests: Iterable<TestResult>, run: Run): Map<string, TestResult[]> {
  const keyOf = ({ id }: TestResult) => functionOf(fromRoot(id, run));
  return new Map(groupBy(tests, keyOf).map((cases) => [keyOf(cases[0]), cases]));
}

/** An id whose file starts at the project root. */
export function fromRoot(id: string, run: Pick<Run, 'rootdir'>): string {
  return [fileOf(id, run), ...id.split('::').slice(1)].join('::');
}

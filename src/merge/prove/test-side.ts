import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  gitignoreRules,
  PYTEST_CONFIG_FILES,
  pytestSection,
  suiteSettings,
  testSettings,
} from '../../project/index.ts';
import { type Patch, touchedPaths } from './patch.ts';
import { isTableOfCases, type Opened, testDataTest } from './test-data.ts';

const TEST_NAMES = ['test_*.py', '*_test.py', 'tests.py'];
const SUPPORT = /(?:^|\/)_*(?:testing|test_?(?:utils?|helpers?|support|lib|tools))(?:\.py$|\/)/;

/** A settings file whose part for pytest is not as in the base. A version is undefined if pytest would pass over it. */
export interface ChangedSettings {
  file: string;
  before: Record<string, unknown> | undefined;
  after: Record<string, unknown> | undefined;
}

/** The paths that a patch touches, as two halves that can each be taken back alone. */
export interface Halves {
  /** Test code, test data, and the files in `settings`. */
  tests: Set<string>;
  /** The part of `tests` that holds tests, here or in the base. */
  modules: Set<string>;
  source: Set<string>;
  /** The part of `source` that is there to help tests, as `shop/testing.py` is. */
  support: string[];
  settings: ChangedSettings[];
}

/** `collected` are the files that pytest found tests in. */
export async function splitPatch(patch: Patch, collected: Set<string>, opened: Opened): Promise<Halves> {
  const paths = touchedPaths(patch);
  const settings = await changedSettings(patch, paths);
  const isNamedAsTest = await testNames(patch);
  const isInTestFolder = (path: string) =>
    posix.basename(path) === 'conftest.py' || patch.testFolders.some((folder) => path.startsWith(folder));
  const isTestCode = (path: string) => isInTestFolder(path) || isNamedAsTest(path);
  const isData = testDataTest(patch, opened, isTestCode);
  const isModule = (path: string) =>
    path.endsWith('.py')
      ? isNamedAsTest(path) && (collected.has(path) || holdsTests(patch, path))
      : collected.has(path);
  const isTestSide = (path: string) => {
    if (isInTestFolder(path) || isModule(path)) return true;
    return !path.endsWith('.py') && (settings.some(({ file }) => file === path) || isData(path));
  };
  const tests = new Set(paths.filter(isTestSide));
  // A test file stays one under a name that pytest passes over.
  for (const { path, oldPath } of patch.changed)
    if (oldPath && tests.has(oldPath) && holdsTests(patch, path)) tests.add(path);
  const source = paths.filter((path) => !tests.has(path));
  const support = source.filter(
    (path) => patch.baseFiles.has(path) && (SUPPORT.test(path) || isTableOfCases(patch, path, isTestCode)),
  );
  return { tests, modules: new Set(paths.filter(isModule)), source: new Set(source), support, settings };
}

async function changedSettings(patch: Patch, paths: string[]): Promise<ChangedSettings[]> {
  const found = [];
  for (const file of paths.filter((path) => PYTEST_CONFIG_FILES.includes(posix.basename(path)))) {
    const name = posix.basename(file);
    const before = patch.baseFiles.has(file) ? await testSettings(name, await patch.baseText(file)) : undefined;
    const after = patch.files.includes(file) ? await testSettings(name, patch.text(file)) : undefined;
    if (!isDeepStrictEqual(before, after)) found.push({ file, before, after });
  }
  return found;
}

/** A file of the base goes by the base's `python_files`, so a patch cannot pass source off as tests. */
async function testNames(patch: Patch): Promise<(path: string) => boolean> {
  const rulesOf = async (files: string[], text: (path: string) => string | Promise<string>) => {
    const patterns = [...TEST_NAMES];
    for (const file of files.filter((path) => PYTEST_CONFIG_FILES.includes(posix.basename(path))))
      patterns.push(...suiteSettings(await pytestSection(posix.basename(file), await text(file))).python_files);
    // A pattern that takes every file says nothing about which ones are tests.
    return gitignoreRules(
      patterns.map((pattern) => posix.basename(pattern)).filter((name) => !/^\*(?:\.py)?$/.test(name)),
    );
  };
  const [before, after] = [await rulesOf([...patch.baseFiles], patch.baseText), await rulesOf(patch.files, patch.text)];
  return (path) => (patch.baseFiles.has(path) ? before : after).ignores(posix.basename(path));
}

/** A module can have a test's name and hold no tests, as `shop/test_client.py` might. */
function holdsTests({ edits, changed }: Patch, path: string): boolean {
  const now = changed.find(({ oldPath }) => oldPath === path)?.path ?? path;
  const edit = edits.find(({ file }) => file === now);
  return [...(edit?.defined ?? []), ...(edit?.gone.map(({ name }) => name) ?? [])].some((name) =>
    /(?:^|\.)test/.test(name),
  );
}

import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { gitignoreRules } from '../project/index.ts';
import { PYTEST_CONFIG_FILES, pytestSection, suiteSettings } from '../pytest/index.ts';
import { type Patch, touchedPaths } from './patch.ts';

const TEST_NAMES = ['test_*.py', '*_test.py', 'tests.py'];
const DATA_FOLDER = /(?:^|\/)(?:test[_-]?data|fixtures|goldens?|_*snapshots_*|cassettes)\//;
/** A test that reads one of these holds the source against it, so they go with the source. */
const NO_TEST_DATA = /\.(?:py|pyi|md|rst)$|(?:^|\/)(?:pyproject\.toml|setup\.cfg|[A-Z]+(?:\.txt)?|requirements[^/]*)$/;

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
  source: Set<string>;
  settings: ChangedSettings[];
}

/** `collected` are the files that pytest found tests in, and `read` those that test code opened. */
export async function splitPatch(patch: Patch, collected: Set<string>, read: Set<string>): Promise<Halves> {
  const paths = touchedPaths(patch);
  const settings = await changedSettings(patch, paths);
  const isNamedAsTest = await testNames(patch);
  const inPackage = packageTest(patch);
  const isTestSide = (path: string) => {
    const name = posix.basename(path);
    if (name === 'conftest.py' || patch.testFolders.some((folder) => path.startsWith(folder))) return true;
    if (path.endsWith('.py')) return isNamedAsTest(path) && (collected.has(path) || holdsTests(patch, path));
    if (collected.has(path) || DATA_FOLDER.test(path) || settings.some(({ file }) => file === path)) return true;
    return read.has(path) && !NO_TEST_DATA.test(path) && !inPackage(path);
  };
  const tests = new Set(paths.filter(isTestSide));
  // A test file stays one under a name that pytest passes over.
  for (const { path, oldPath } of patch.changed)
    if (oldPath && tests.has(oldPath) && holdsTests(patch, path)) tests.add(path);
  return { tests, source: new Set(paths.filter((path) => !tests.has(path))), settings };
}

/** Tells whether a file lies in a folder with an `__init__.py`, at any depth. */
export function packageTest({ files }: Patch): (path: string) => boolean {
  const packages = files.filter((path) => path.endsWith('/__init__.py')).map((path) => `${posix.dirname(path)}/`);
  return (path) => packages.some((folder) => path.startsWith(folder));
}

async function changedSettings(patch: Patch, paths: string[]): Promise<ChangedSettings[]> {
  const found = [];
  for (const file of paths.filter((path) => PYTEST_CONFIG_FILES.includes(posix.basename(path)))) {
    const name = posix.basename(file);
    const before = patch.baseFiles.has(file) ? await pytestSection(name, await patch.baseText(file)) : undefined;
    const after = patch.files.includes(file) ? await pytestSection(name, patch.text(file)) : undefined;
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

import { posix } from 'node:path';
import {
  type ChangedFile,
  changesSince,
  filesAt,
  isTestFile,
  PYTEST_CONFIG_FILES,
  textAt,
} from '../../project/index.ts';
import type { Job } from '../../side/index.ts';
import { decodeText } from '../../text/decode.ts';
import { type Edit, readEdits } from './edits.ts';

const TEST_FOLDER = /^(?:(?:unit|integration|functional|e2e)[_-]?)?(?:tests?|testing|specs?)$/;

/** All that differs between the base and the working tree. Paths start at the project root. */
export interface Patch {
  base: string;
  files: string[];
  baseFiles: Set<string>;
  changed: ChangedFile[];
  /** Every path that one side of the patch has and the other lacks, or has with other content. */
  touched: string[];
  /** For each Python file that is changed or deleted. */
  edits: Edit[];
  /** Each with a slash at its end. */
  testFolders: string[];
  /** Empty for a file that is not there. */
  text(path: string): string;
  /** The same in the base, for Python files and pytest's settings. */
  baseText(path: string): string;
}

export async function readPatch(job: Job, python: string, base: string): Promise<Patch> {
  const { project } = job;
  const tree = await job.tree();
  const [{ changed, deleted }, baseFiles] = await Promise.all([
    changesSince(project, base, tree),
    filesAt(project, base),
  ]);
  const entries = new Map(tree.entries.map((entry) => [entry.path, entry]));
  const bytes = (path: string) => {
    const entry = entries.get(path);
    return Buffer.concat(entry?.kind === 'file' ? [...tree.content(entry)] : []);
  };
  const touched = [...new Set([...changed.flatMap(({ path, oldPath = path }) => [path, oldPath]), ...deleted])];
  const baseTexts = new Map<string, string>();
  for (const path of touched)
    baseTexts.set(path, path.endsWith('.py') || isSettingsFile(path) ? await textAt(project, base, path) : '');
  const text = (path: string) => decodeText(bytes(path));
  const baseText = (path: string) => baseTexts.get(path) ?? text(path);
  const versions = [...changed, ...deleted.map((path): ChangedFile => ({ path }))]
    .filter(({ path }) => path.endsWith('.py') && entries.get(path)?.kind !== 'link')
    .map(({ path, oldPath = path }) => ({ file: path, old: baseText(oldPath), new: bytes(path) }));
  const files = [...entries.keys()];
  return {
    base,
    files,
    baseFiles: new Set(baseFiles),
    changed,
    touched,
    edits: await readEdits(python, versions, job.signal),
    testFolders: testFolders([...files, ...baseFiles]),
    text,
    baseText,
  };
}

export function editOf({ edits }: Patch, path: string): Edit | undefined {
  return edits.find(({ file }) => file === path);
}

/** It is there, and as the base has it. */
export function isUntouched({ files, touched }: Patch, path: string): boolean {
  return files.includes(path) && !touched.includes(path);
}

export function isSettingsFile(path: string): boolean {
  return PYTEST_CONFIG_FILES.includes(posix.basename(path));
}

export function isConftest(path: string): boolean {
  return posix.basename(path) === 'conftest.py';
}

/** Tells whether a file lies in a folder with an `__init__.py`, at any depth. */
export function packageTest({ files }: Patch): (path: string) => boolean {
  const packages = files.filter((path) => path.endsWith('/__init__.py')).map((path) => `${posix.dirname(path)}/`);
  return (path) => packages.some((folder) => path.startsWith(folder));
}

/** The name alone is not enough: `shop/testing` may be something that the project ships. */
function testFolders(files: string[]): string[] {
  const folders = files.filter(isTestFile).flatMap((path) => {
    const names = path.split('/').slice(0, -1);
    return names.flatMap((name, index) => (TEST_FOLDER.test(name) ? `${names.slice(0, index + 1).join('/')}/` : []));
  });
  return [...new Set([...folders, 'tests/'])];
}

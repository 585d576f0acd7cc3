import { type ChangedFile, changesSince, filesAt, textAt } from '../../project/index.ts';
import type { Job } from '../../side/index.ts';
import { decodeText } from '../../text/decode.ts';
import { type Edit, readEdits } from './edits.ts';

const TEST_FILE = /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests|conftest)\.py$/;
const TEST_FOLDER = /^(?:(?:unit|integration|functional|e2e)[_-]?)?(?:tests?|testing|specs?)$/;

/** All that differs between the base and the working tree. Paths start at the project root. */
export interface Patch {
  base: string;
  files: string[];
  baseFiles: Set<string>;
  changed: ChangedFile[];
  deleted: string[];
  /** For each Python file that is changed or deleted. */
  edits: Edit[];
  /** Each with a slash at its end. */
  testFolders: string[];
  /** Both are empty for a file that is not there. */
  text(path: string): string;
  baseText(path: string): Promise<string>;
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
  const baseTexts = new Map<string, string>();
  const baseText = async (path: string) => {
    baseTexts.set(path, baseTexts.get(path) ?? (await textAt(project, base, path)));
    return baseTexts.get(path) ?? '';
  };
  const versions = [];
  for (const { path, oldPath = path } of [...changed, ...deleted.map((path): ChangedFile => ({ path }))])
    if (path.endsWith('.py') && entries.get(path)?.kind !== 'link')
      versions.push({ file: path, old: await baseText(oldPath), new: bytes(path) });
  const files = [...entries.keys()];
  return {
    base,
    files,
    baseFiles: new Set(baseFiles),
    changed,
    deleted,
    edits: await readEdits(python, versions, job.signal),
    testFolders: testFolders([...files, ...baseFiles]),
    text: (path) => decodeText(bytes(path)),
    baseText,
  };
}

/** Every path that one side of the patch has and the other lacks, or has with other content. */
export function touchedPaths({ changed, deleted }: Patch): string[] {
  return [...new Set([...changed.flatMap(({ path, oldPath = path }) => [path, oldPath]), ...deleted])];
}

/** The name alone is not enough: `shop/testing` may be something that the project ships. */
function testFolders(files: string[]): string[] {
  const folders = files
    .filter((path) => TEST_FILE.test(path))
    .flatMap((path) => {
      const names = path.split('/').slice(0, -1);
      return names.flatMap((name, index) => (TEST_FOLDER.test(name) ? `${names.slice(0, index + 1).join('/')}/` : []));
    });
  return [...new Set([...folders, 'tests/'])];
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Entry, git, gitPaths, type Project, type Tree } from '../../project/index.ts';
import { sha256 } from '../../text/sha256.ts';

/** Where git would store a file otherwise than it is on disk. Paths are in NFC, and from the project root. */
export interface GitView {
  /** Each tracked file's mode in the index. */
  tracked: Map<string, number>;
  /** False where git pays no heed to the executable bit on disk. */
  seesModes: boolean;
  /** The files in which git turns CRLF into LF. */
  converted: Set<string>;
}

const SUBMODULE = 0o160000;
const MARKED_AS_TEXT = ['text', 'text=auto', 'eol=lf', 'eol=crlf'].map((attribute) => `:(attr:${attribute})`);

export async function readGitView({ root, git: isRepository }: Project): Promise<GitView> {
  const view: GitView = { tracked: new Map(), seesModes: true, converted: new Set() };
  if (!isRepository) return view;
  const [settings, index] = await Promise.all([
    git({ root }, ['config', '--get-regexp', '^core\\.(filemode|autocrlf)$'], [0, 1]),
    gitRecords(root, ['ls-files', '-z', '--stage']),
  ]);
  const isOn = (name: string, otherwise: boolean) => {
    const line = settings.split('\n').findLast((each) => each.startsWith(name));
    return line ? !/ (?:false|no|off|0|)$/i.test(line) : otherwise;
  };
  view.seesModes = isOn('core.filemode', true);
  // git reads every file that it is asked about, so it is asked only about those that it might convert.
  const candidates = isOn('core.autocrlf', false) ? [] : MARKED_AS_TEXT;
  const list = ['ls-files', '-z', '--eol', '--cached', '--others', '--exclude-standard', '--', ...candidates];
  for (const [ends, path] of await gitRecords(root, list)) if (isConverted(ends)) view.converted.add(path);
  for (const [stage, path] of index) {
    const mode = Number.parseInt(stage, 8);
    view.tracked.set(path, mode);
    if (mode !== SUBMODULE || !existsSync(join(root, path, '.git'))) continue;
    const inner = await readGitView({ root: join(root, path), subfolder: '', git: true }).catch(() => undefined);
    for (const [file, mode] of inner?.tracked ?? []) view.tracked.set(`${path}/${file}`, mode);
    for (const file of inner?.converted ?? []) view.converted.add(`${path}/${file}`);
  }
  return view;
}

/** An entry as git would store it, which is the same on every checkout of a commit. */
export function asInGit(entry: Entry, tree: Tree, { tracked, seesModes, converted }: GitView): Entry {
  const path = entry.path.normalize();
  if (entry.kind === 'link') return { ...entry, path };
  const mode = seesModes ? entry.mode : (tracked.get(path) ?? 0);
  const hash = converted.has(path) ? sha256(withLineFeeds(Buffer.concat([...tree.content(entry)]))) : entry.hash;
  return { ...entry, path, mode, hash };
}

/** The paths, untracked ones included, that are not as in `commit`. Undefined if git cannot tell. */
export async function differingFrom(project: Project, commit: string): Promise<string[] | undefined> {
  if (!project.git) return undefined;
  const lists = await Promise.all([
    gitPaths(project, ['diff', '--name-only', '-z', '--no-renames', '--no-ext-diff', commit, '--']),
    gitPaths(project, ['ls-files', '-z', '--others', '--exclude-standard']),
  ]).catch(() => undefined);
  return lists && [...new Set(lists.flat().map((path) => path.normalize()))].sort();
}

/** From `i/lf w/crlf attr/text=auto`. Where git guesses, it spares binary files and those that it stores with CRLF. */
function isConverted(ends: string): boolean {
  if (/attr\/text(?!=)/.test(ends)) return /w\/(?:crlf|mixed|-text)/.test(ends);
  return /w\/(?:crlf|mixed)/.test(ends) && !/^i\/(?:crlf|mixed)|attr\/-text/.test(ends);
}

async function gitRecords(root: string, args: string[]): Promise<[about: string, path: string][]> {
  const records = (await git({ root }, args)).normalize().matchAll(/([^\t]*)\t([^\0]*)\0/g);
  return [...records].map(([, about = '', path = '']) => [about, path]);
}

export function withLineFeeds(bytes: Buffer): Buffer {
  return Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
}

import { execFileSync } from 'node:child_process';
import { afterEach, beforeEach, vi } from 'vitest';
import { findProject, readTree, type Tree, type TreeOptions } from '../../src/project/index.ts';
import { type Files, makeFolder, writeFiles } from '../support/folder.ts';
import { hideOwnSettings } from '../support/own-settings.ts';

/** Keeps the user's own git settings and global ignore file out of each test in the calling file. */
export function isolateGit(): void {
  beforeEach(hideOwnSettings);
  afterEach(() => void vi.unstubAllEnvs());
}

export function runGit(cwd: string, ...args: string[]): string {
  const settings = ['user.name=test', 'user.email=test@example.org', 'protocol.file.allow=always'];
  const argv = [...settings.flatMap((setting) => ['-c', setting]), ...args];
  return execFileSync('git', argv, { cwd, encoding: 'utf8', stdio: 'pipe' });
}

/** A repository with `tracked` committed, ignored or not, and `untracked` beside it. */
export function makeRepository(tracked: Files, untracked: Files = {}): string {
  const root = makeFolder(tracked);
  runGit(root, 'init', '-q');
  runGit(root, 'add', '-f', '.');
  runGit(root, 'commit', '-qm', 'Start', '--allow-empty');
  writeFiles(root, untracked);
  return root;
}

export function empty(...paths: string[]): Files {
  return Object.fromEntries(paths.map((path) => [path, '']));
}

export async function treeOf(root: string, options: Partial<TreeOptions> = {}): Promise<Tree & { paths: string[] }> {
  const tree = await readTree(await findProject(root), { include: [], exclude: [], omit: [], ...options });
  return { ...tree, paths: tree.entries.map((entry) => entry.path) };
}

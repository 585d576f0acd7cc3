import { basename } from 'node:path';
import { isCode, isLeftByTools, type Tree } from '../../project/index.ts';

export interface Change {
  path: string;
  /** `touched`: code that was written and is as before, though it may have been imported in between. */
  kind: 'added' | 'removed' | 'edited' | 'touched';
}

/** What a run depends on, at one moment. */
export interface Source {
  /** Absent if the source or the settings cannot be read. */
  tree?: Tree;
  /** Whether the rules that chose the tree's files still hold, where no event would tell of a change. */
  rulesUnchanged?(): Promise<boolean>;
  /** The settings, or why there is no tree. */
  settings: string;
  settingsFile?: string;
  /** The one that keeps the source or the settings from being read. */
  faultyFile?: string;
}

/** The names for a change that two trees cannot show: new settings, or a fault that has come or gone. */
export function settingsChanged(before: Source, after: Source): string[] {
  if (before.settings === after.settings) return [];
  if (before.tree && after.tree) return [basename(after.settingsFile ?? 'hosts.json')];
  return [...new Set([before, after].flatMap(({ tree, faultyFile }) => (tree ? [] : (faultyFile ?? 'the project'))))];
}

/** The files that differ between two trees. An editor's swap files and backups do not count. */
export function changesBetween(before: Tree, after: Tree, written: Iterable<string> = []): Change[] {
  const touched = new Set([...written].filter(isCode));
  if (before.digest === after.digest && touched.size === 0) return [];
  const tagOf = ({ hash, kind, mode }: Tree['entries'][number]) => `${kind} ${mode & 0o100} ${hash}`;
  const left = new Map(before.entries.map((entry) => [entry.path, tagOf(entry)]));
  const changes: Change[] = [];
  for (const entry of after.entries) {
    const { path } = entry;
    if (!left.has(path)) changes.push({ path, kind: 'added' });
    else if (left.get(path) !== tagOf(entry)) changes.push({ path, kind: 'edited' });
    else if (touched.has(path)) changes.push({ path, kind: 'touched' });
    left.delete(path);
  }
  for (const path of left.keys()) changes.push({ path, kind: 'removed' });
  return changes.filter(({ path }) => !isLitterPath(path));
}

/** pytest builds its cache under another name, and then renames it. */
export function isLitterPath(path: string): boolean {
  return path.split('/').some((name) => isLeftByTools(name) || name.startsWith('pytest-cache-files-'));
}

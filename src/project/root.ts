import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { badInput, messageOf } from '../error.ts';
import { git, isGitInstalled, isRepository } from './git.ts';
import { configuresPytest } from './pytest/config.ts';

export interface Project {
  /** A real path, with no links in it. */
  root: string;
  /** Where twinrun was started, from the root: '' or 'a/b'. */
  subfolder: string;
  /** The root is the top of a repository, and git is installed. */
  git: boolean;
}

/** The git top level, else the nearest folder with pytest configuration, else `cwd`. */
export async function findProject(cwd: string): Promise<Project> {
  const start = realFolder(cwd);
  const folders = upwardsFrom(start);
  const at = (root: string, git: boolean) => ({ root, subfolder: relative(root, start), git });
  const top = folders.find(isRepository);
  if (!top) return at(nearestConfigured(folders) ?? start, false);
  if (!isGitInstalled()) return at(top, false);
  if (!isOwnPlainRepository(top)) await git({ root: top }, ['rev-parse', '--git-dir']);
  // A project unpacked into an ignored folder is no part of the repository around it.
  const inner = nearestConfigured(folders.slice(0, folders.indexOf(top)));
  const ignored = inner && (await git({ root: top }, ['check-ignore', '--', `./${relative(top, inner)}`], [0, 1]));
  return ignored ? at(inner, false) : at(top, true);
}

function realFolder(cwd: string): string {
  try {
    return realpathSync.native(cwd);
  } catch (error) {
    const hint = 'Change to the folder of your project.';
    throw badInput('no-project', `Cannot use the current folder: ${messageOf(error)}.`, hint, error);
  }
}

export function upwardsFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upwardsFrom(dirname(folder))];
}

function nearestConfigured(folders: string[]): string | undefined {
  // Failing those, pytest takes any pyproject.toml. A stray one must not make a project of the whole home folder.
  const isPackage = (folder: string) => folder !== homedir() && existsSync(join(folder, 'pyproject.toml'));
  return folders.find(configuresPytest) ?? folders.find(isPackage);
}

/** For any other, only git can tell whether it will accept it. */
function isOwnPlainRepository(top: string): boolean {
  const marker = statSync(join(top, '.git'));
  return marker.isDirectory() && [marker, statSync(top)].every(({ uid }) => uid === process.geteuid?.());
}

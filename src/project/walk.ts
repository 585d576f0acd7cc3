import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDotenv, isSecretByName } from '../text/secret-names.ts';
import { unreadable } from './faults.ts';
import { isGitInstalled, isIntactRepository } from './git.ts';
import { isLitter, isNeverSent, isToolState, marksEnvironment } from './names.ts';
import type { Pace } from './pace.ts';
import type { Patterns } from './patterns.ts';
import type { Project } from './root.ts';
import { ignoreFileJudge, type Judge, repositoryJudge } from './standing.ts';

export interface Listing {
  files: { path: string; tracked: boolean }[];
  withheld: string[];
  ignored: string[];
  /** The dotenv files among those left behind. */
  dotenvs: string[];
  ignoresBytecode: boolean;
}

interface Walk {
  root: string;
  patterns: Patterns;
  omit: Set<string>;
  pace: Pace;
  listing: Listing;
}

/** What a folder passes on to everything in it. */
interface Scope {
  judge: Judge;
  ignored: boolean;
  /** Nothing below can be sent; it only remains to see whether there is anything worth naming. */
  closed: boolean;
  /** An environment or a cache, of which only tracked files count. */
  trackedOnly: boolean;
  litter: boolean;
}

/**
 * Sorts what is on disk into sent and left behind. Git is asked only how it regards each path, so
 * deleted files never appear, and no link is followed even where git still remembers a folder.
 */
export async function listFiles(project: Project, patterns: Patterns, omit: Set<string>, pace: Pace): Promise<Listing> {
  const listing: Listing = { files: [], withheld: [], ignored: [], dotenvs: [], ignoresBytecode: true };
  const walk = { root: project.root, patterns, omit, pace, listing };
  const judge = project.git ? await askGit(walk, '') : ignoreFileJudge(project.root);
  const scope = { judge, ignored: false, closed: false, trackedOnly: false, litter: false };
  await visit(walk, '', readFolder(walk, '', scope) ?? [], scope);
  return listing;
}

async function askGit({ root, listing }: Walk, folder: string): Promise<Judge> {
  const judge = await repositoryJudge(root, folder);
  listing.ignoresBytecode &&= judge.ignoresBytecode;
  return judge;
}

/** Nothing, for an ignored folder that cannot be read, such as a database's volume. */
function readFolder({ root }: Walk, folder: string, scope: Scope): Dirent[] | undefined {
  try {
    return readdirSync(`${root}/${folder}`, { withFileTypes: true });
  } catch (error) {
    if (scope.ignored || scope.closed) return undefined;
    const fault = unreadable(folder, error);
    if (fault) throw fault;
    return [];
  }
}

async function visit(walk: Walk, folder: string, children: Dirent[], outer: Scope): Promise<void> {
  if (walk.pace.isDue) await walk.pace.pause();
  const hasRules = children.some((child) => child.name === '.gitignore' && child.isFile());
  const scope = hasRules ? { ...outer, judge: outer.judge.withIgnoreFile(folder) } : outer;
  const named = walk.listing.ignored.length;
  for (const child of children) {
    const path = folder + child.name;
    if (isNeverSent(child.name) || walk.omit.has(path)) continue;
    if (child.isFile() || child.isSymbolicLink()) sortFile(walk, path, child, scope);
    else if (child.isDirectory() && !(scope.closed && walk.listing.ignored.length > named)) {
      await sortFolder(walk, `${path}/`, child.name, scope);
    }
  }
}

function sortFile({ patterns, listing }: Walk, path: string, file: Dirent, scope: Scope): void {
  const standing = scope.ignored ? 'ignored' : scope.judge.standing(path);
  const tracked = standing === 'tracked';
  if (!tracked && (scope.trackedOnly || isToolState(file.name))) return;
  const wanted = !scope.closed && (standing !== 'ignored' || patterns.includes(path)) && !patterns.excludes(path);
  if (wanted && (tracked || !isSecretByName(path) || patterns.names(path))) {
    listing.files.push({ path, tracked });
    // A dotenv file that is sent on request is no less secret in a log.
    if (!tracked && file.isFile() && isDotenv(path)) listing.dotenvs.push(path);
    return;
  }
  if (wanted) listing.withheld.push(path);
  if (wanted || !(scope.litter || isLitter(file.name))) listing.ignored.push(path);
  if (file.isFile() && isDotenv(path)) listing.dotenvs.push(path);
}

async function sortFolder(walk: Walk, folder: string, name: string, outer: Scope): Promise<void> {
  const { patterns, listing } = walk;
  const standing = outer.ignored ? 'ignored' : outer.judge.standing(folder);
  const isToolFolder = outer.trackedOnly || isToolState(name);
  if (isToolFolder && standing !== 'tracked') return;
  const ignored = standing === 'ignored';
  const closed = outer.closed || patterns.excludes(folder) || (ignored && !patterns.mayIncludeBelow(folder));
  const scope = { ...outer, ignored, closed, litter: outer.litter || isLitter(name) };
  if (closed && scope.litter) return;
  const children = readFolder(walk, folder, scope);
  if (!children) return void listing.ignored.push(folder);
  scope.trackedOnly = isToolFolder || children.some((child) => marksEnvironment(child.name));
  if (scope.trackedOnly && standing !== 'tracked') return;
  if (!closed && !ignored && outer.judge.stopsAt(folder)) scope.judge = await innerJudge(walk, folder, children, scope);

  const before = { kept: listing.files.length + listing.withheld.length, ignored: listing.ignored.length };
  await visit(walk, folder, children, scope);
  if (listing.files.length + listing.withheld.length === before.kept && listing.ignored.length > before.ignored) {
    listing.ignored.splice(before.ignored, Infinity, folder);
  }
}

function innerJudge(walk: Walk, folder: string, children: Dirent[], { judge }: Scope): Judge | Promise<Judge> {
  const nested = children.some((child) => child.name === '.git') && isIntactRepository(join(walk.root, folder));
  if (nested && isGitInstalled()) return askGit(walk, folder);
  // Git lists nothing below a submodule, even one that has files and no repository.
  return judge.standing(folder) === 'tracked' ? ignoreFileJudge(walk.root) : judge;
}

import { lstatSync } from 'node:fs';
import { TwinrunError } from '../error.ts';
import { pathInside, realPath, withRealFolder } from '../files.ts';
import { sha256 } from '../text/sha256.ts';
import { hashFile, linkTarget, verifiedChunks } from './content.ts';
import { checkLimits, unreadable } from './faults.ts';
import { OWN_FILES } from './names.ts';
import { Pace } from './pace.ts';
import { compilePatterns, type Patterns } from './patterns.ts';
import type { Project } from './root.ts';
import { dotenvSecrets } from './secret-files.ts';
import { StatCache, signatureOf } from './stat-cache.ts';
import { type Listing, listFiles } from './walk.ts';

export interface Entry {
  /** From the root, with forward slashes. */
  path: string;
  kind: 'file' | 'link';
  mode: number;
  size: number;
  /** SHA-256, in hex, of the content or of `target`. */
  hash: string;
  target?: string;
}

export interface Tree {
  /** Sorted by path. */
  entries: Entry[];
  /** The same for any checkout of the same source. */
  digest: string;
  /** Folders that `include` covers and that hold no entry, with no slash at the end. They are not in the digest. */
  folders: string[];
  /** Untracked files that look like secrets. */
  withheld: string[];
  /** What this checkout has and the tree does not carry; a whole folder, or an empty one, as `dir/`. */
  ignored: string[];
  /** Values from the private dotenv files in and above the project, for masking. */
  secrets: string[];
  /** Whether Python may write `__pycache__` here without changing `git status`. */
  ignoresBytecode: boolean;
  /** The folders in which a new file may become part of the tree, each as `dir/`. The root is ''. */
  entered: string[];
  /** The tree as it is now, for a caller who knows that no file has come or gone. It asks git nothing. */
  reread(): Promise<Tree>;
  /** Throws `source-changed` rather than finish with other bytes than were hashed. */
  content(entry: Entry): Iterable<Buffer>;
}

export interface TreeOptions {
  include: string[];
  exclude: string[];
  /** Absolute paths of twinrun's own inputs and outputs. */
  omit: string[];
}

interface Found {
  path: string;
  tracked: boolean;
  size: number;
  mode: number;
  signature?: string;
  target?: string;
}

/** Local tests may rewrite a file before it is sent, so this much of what was just read stays in memory. */
const KEPT_BYTES = 64 * 1024 * 1024;
const BUFFER_OVERHEAD = 1024;

/** The working tree as it is now, uncommitted work included. */
export async function readTree(project: Project, { include, exclude, omit }: TreeOptions): Promise<Tree> {
  const { root } = project;
  const pace = new Pace();
  const patterns = compilePatterns(include, exclude);
  const pending = listFiles(project, patterns, omittedPaths(root, omit), pace);
  const cache = new StatCache(root);
  return treeOf(root, patterns, await pending, cache, pace);
}

async function treeOf(root: string, patterns: Patterns, listing: Listing, cache: StatCache, pace: Pace): Promise<Tree> {
  const files = await measure(root, listing.files, pace);
  checkLimits(files);

  const entries: Entry[] = [];
  const keys: string[] = [];
  const kept = new Map<string, Buffer[]>();
  let room = KEPT_BYTES;
  for (const { path, tracked, mode, signature, target, size: expected } of files) {
    let size = expected;
    if (target !== undefined) {
      entries.push({ path, kind: 'link', mode, size, hash: sha256(target), target });
      continue;
    }
    let hashed = cache.get(path, signature);
    if (!hashed) {
      const keep = size <= room;
      const reading = await hashFile(`${root}/${path}`, size, keep, pace).catch((error) => skipIfGone(path, error));
      if (!reading) continue;
      cache.set(path, signature, reading);
      hashed = reading;
      size = reading.size;
      if (keep) kept.set(path, reading.chunks);
      if (keep) room -= size + BUFFER_OVERHEAD;
    }
    if (hashed.holdsKey && !tracked && !patterns.names(path)) keys.push(path);
    else entries.push({ path, kind: 'file', mode, size, hash: hashed.hash });
  }
  cache.save();

  return {
    entries,
    digest: digestOf(entries),
    folders: listing.folders.sort(),
    withheld: [...listing.withheld, ...keys].sort(),
    ignored: [...listing.ignored, ...keys].sort(),
    secrets: dotenvSecrets(root, listing),
    ignoresBytecode: listing.ignoresBytecode,
    entered: listing.entered,
    reread: () => treeOf(root, patterns, listing, new StatCache(root), new Pace()),
    content: (entry) =>
      entry.target === undefined ? (kept.get(entry.path) ?? verifiedChunks(root, entry)) : [Buffer.from(entry.target)],
  };
}

/** A file that is named through a link is left out under both names. */
function omittedPaths(root: string, omit: string[]): Set<string> {
  const spellings = omit.flatMap((path) => [withRealFolder(path), realPath(path)]);
  return new Set([...OWN_FILES, ...spellings.flatMap((path) => pathInside(root, path) ?? [])]);
}

async function measure(root: string, files: Listing['files'], pace: Pace): Promise<Found[]> {
  const now = Date.now();
  const found: Found[] = [];
  for (const { path, tracked } of files.sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (found.length % 64 === 0 && pace.isDue) await pace.pause();
    try {
      const stats = lstatSync(`${root}/${path}`);
      if (stats.isFile()) {
        found.push({ path, tracked, size: stats.size, mode: stats.mode & 0o777, signature: signatureOf(stats, now) });
      } else if (stats.isSymbolicLink()) {
        const target = linkTarget(root, path);
        // A link's own mode differs between systems and means nothing.
        found.push({ path, tracked, size: Buffer.byteLength(target), mode: 0o777, target });
      }
    } catch (error) {
      skipIfGone(path, error);
    }
  }
  return found;
}

function skipIfGone(path: string, error: unknown): undefined {
  const fault = error instanceof TwinrunError ? error : unreadable(path, error);
  if (fault) throw fault;
}

/** Of the mode only the owner's executable bit counts, as in git: the rest follows each machine's umask. */
export function digestOf(entries: Entry[]): string {
  const lines = entries.map(({ path, kind, mode, hash }) => `${kind} ${mode & 0o100 ? 'x' : '-'} ${hash} ${path}\0`);
  return sha256(lines.join(''));
}

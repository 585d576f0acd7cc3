import { lstatSync } from 'node:fs';
import { TwinrunError } from '../error.ts';
import { ownOutputTest, pathInside, realPath, withRealFolder } from '../files.ts';
import { sha256 } from '../text/sha256.ts';
import { hashFile, linkTarget, verifiedChunks } from './content.ts';
import { dotenvSecrets } from './dotenv.ts';
import { checkLimits, unreadable } from './faults.ts';
import { isCode, OWN_FILES } from './names.ts';
import { Pace } from './pace.ts';
import { compilePatterns } from './patterns.ts';
import type { Project } from './root.ts';
import { filesWithSecrets, secretFilesAmong } from './secret-files.ts';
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
  /** Whether git tracks it. */
  tracked?: boolean;
  /** Git ignores it, and `include` asks for it. */
  ignored?: boolean;
  /** While the file has this signature, it has that hash. */
  signature?: string;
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
  /** The untracked entries that hold a token or a known secret. They are source like any other, but stay on this machine. */
  holdingSecrets(): Promise<string[]>;
  /** Those of these files outside the tree that look secret, by name or content. So does one that cannot be read. */
  secretAmong(paths: string[]): Promise<string[]>;
  /** What this checkout has and the tree does not carry; a whole folder, or an empty one, as `dir/`. */
  ignored: string[];
  /** Values from the private dotenv files in and above the project, for masking. */
  secrets: string[];
  /** Whether Python may write `__pycache__` here without changing `git status`. */
  ignoresBytecode: boolean;
  /** The folders in which a new file may become part of the tree, each as `dir/`. The root is ''. */
  entered: string[];
  /** The files that this process prints to, as in `twinrun run > log.txt`. They are not among the entries. */
  redirected: string[];
  /** Throws `source-changed` rather than finish with other bytes than were hashed. */
  content(entry: Entry): Iterable<Buffer>;
}

export interface TreeOptions {
  include: string[];
  exclude: string[];
  /** Absolute paths of twinrun's own inputs and outputs. */
  omit: string[];
  /** The secret values that are known beside those of dotenv files. */
  secrets?: string[];
}

type Found = Omit<Entry, 'hash'>;

/** Local tests may rewrite a file before it is sent, so this much of what was just read stays in memory. */
const KEPT_BYTES = 64 * 1024 * 1024;
const BUFFER_OVERHEAD = 1024;

/** The working tree as it is now, uncommitted work included. */
export async function readTree(project: Project, { include, exclude, omit, secrets = [] }: TreeOptions): Promise<Tree> {
  const { root } = project;
  const pace = new Pace();
  const patterns = compilePatterns(include, exclude);
  const pending = listFiles(project, patterns, omittedPaths(root, omit), pace);
  const cache = new StatCache(root);
  const listing = await pending;
  const { files, redirected } = await measure(root, listing.files, pace);
  checkLimits(files);

  const entries: Entry[] = [];
  const keys: string[] = [];
  const kept = new Map<string, Buffer[]>();
  let room = KEPT_BYTES;
  for (const file of files) {
    const { path, signature, target } = file;
    if (target !== undefined) {
      entries.push({ ...file, hash: sha256(target) });
      continue;
    }
    let hashed = cache.get(path, signature);
    if (!hashed) {
      const keep = file.size <= room;
      const reading = await hashFile(`${root}/${path}`, file.size, keep, pace).catch((error) =>
        skipIfGone(path, error),
      );
      if (!reading) continue;
      cache.set(path, signature, reading);
      hashed = reading;
      file.size = reading.size;
      if (keep) kept.set(path, reading.chunks);
      if (keep) room -= file.size + BUFFER_OVERHEAD;
    }
    if (hashed.holdsKey && !file.tracked && !isCode(path) && !patterns.names(path)) keys.push(path);
    else entries.push({ ...file, hash: hashed.hash });
  }
  cache.save();

  const inDotenvs = dotenvSecrets(root, listing);
  const content = (entry: Entry) =>
    entry.target === undefined ? (kept.get(entry.path) ?? verifiedChunks(root, entry)) : [Buffer.from(entry.target)];
  const search = () => {
    const unasked = entries.filter(({ tracked, path }) => !tracked && !patterns.names(path));
    return filesWithSecrets(root, unasked, content, [...secrets, ...inDotenvs]);
  };
  const secretAmong = (paths: string[]) => secretFilesAmong(root, paths, [...secrets, ...inDotenvs]);
  let held: Promise<string[]> | undefined;
  return {
    entries,
    digest: digestOf(entries),
    folders: listing.folders.sort(),
    withheld: [...listing.withheld, ...keys].sort(),
    ignored: [...listing.ignored, ...keys].sort(),
    holdingSecrets: () => (held ??= search()),
    secretAmong,
    secrets: inDotenvs,
    ignoresBytecode: listing.ignoresBytecode,
    entered: listing.entered,
    redirected,
    content,
  };
}

/** A file that is named through a link is left out under both names. */
function omittedPaths(root: string, omit: string[]): Set<string> {
  const spellings = omit.flatMap((path) => [withRealFolder(path), realPath(path)]);
  return new Set([...OWN_FILES, ...spellings.flatMap((path) => pathInside(root, path) ?? [])]);
}

async function measure(root: string, files: Listing['files'], pace: Pace) {
  const now = Date.now();
  const isOwnOutput = ownOutputTest();
  const redirected: string[] = [];
  const found: Found[] = [];
  for (const { path, tracked, ignored } of files.sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (found.length % 64 === 0 && pace.isDue) await pace.pause();
    try {
      const stats = lstatSync(`${root}/${path}`);
      if (isOwnOutput(stats)) {
        redirected.push(path);
      } else if (stats.isFile()) {
        const { size, mode } = stats;
        found.push({
          path,
          kind: 'file',
          tracked,
          ignored,
          size,
          mode: mode & 0o777,
          signature: signatureOf(stats, now),
        });
      } else if (stats.isSymbolicLink()) {
        const target = linkTarget(root, path);
        // A link's own mode differs between systems and means nothing.
        found.push({ path, kind: 'link', tracked, ignored, size: Buffer.byteLength(target), mode: 0o777, target });
      }
    } catch (error) {
      skipIfGone(path, error);
    }
  }
  return { files: found, redirected };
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

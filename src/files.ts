import { fstatSync, lstatSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import type * as z from 'zod';
import { orNothing } from './error.ts';
import { decodeText } from './text/decode.ts';

/** Of a link itself, not of what it leads to. */
export function statsOf(file: string): Stats | undefined {
  return orNothing(() => lstatSync(file));
}

/** The text of a regular file, or nothing when it is missing, unreadable or larger than `maxBytes`. */
export function readSmallFile(path: string, maxBytes = 4 * 1024 * 1024): string | undefined {
  return orNothing(() => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= maxBytes ? decodeText(readFileSync(path)) : undefined;
  });
}

/** For a file that is as good as none when it is damaged. */
export function readJsonFile<T>(path: string, schema: z.ZodType<T>, maxBytes: number): T | undefined {
  return orNothing(() => schema.parse(JSON.parse(readSmallFile(path, maxBytes) ?? '')));
}

/** `path` with its links followed, as far as it exists. */
export function realPath(path: string): string {
  return orNothing(() => realpathSync.native(path)) ?? withRealFolder(path);
}

/** The same, but a link in the last place stays one. */
export function withRealFolder(path: string): string {
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** `path` from `root`, if it lies there. */
export function pathInside(root: string, path: string): string | undefined {
  const inner = relative(root, path);
  return inner === '..' || inner.startsWith('../') ? undefined : inner;
}

/** The same once links are followed. */
export function realPathInside(root: string, path: string): string | undefined {
  return pathInside(realPath(root), realPath(path));
}

export function withHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

/** Tells a file that this process prints to, as in `twinrun run > log.txt`. */
export function ownOutputTest(): (stats: Stats | undefined) => boolean {
  const streams = [1, 2].map((descriptor) => fstatSync(descriptor)).filter((stats) => stats.isFile());
  return (stats) => streams.some(({ dev, ino }) => stats?.dev === dev && stats.ino === ino);
}

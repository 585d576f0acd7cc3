import { badInput, messageOf, refused, type TwinrunError } from '../error.ts';
import { groupBy } from '../group-by.ts';
import { LIMITS } from '../limits.ts';
import { plural } from '../text/words.ts';

interface Sized {
  path: string;
  size: number;
}

/** The error for a path that could not be read; none for one that was deleted meanwhile. */
export function unreadable(path: string, error: unknown): TwinrunError | undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT' || code === 'ENOTDIR') {
    // Node decodes names as UTF-8, and cannot find a file again under a name that it had to repair.
    return path.includes('\uFFFD') ? notUtf8(`The name ${JSON.stringify(path)}`, path) : undefined;
  }
  const message = `Cannot read ${JSON.stringify(path || '.')} in the project: ${messageOf(error)}.`;
  return badInput('unreadable-file', message, `Make it readable, or ${leaveOut([path])}`, error).about(path || '.');
}

export function notUtf8(subject: string, path: string): TwinrunError {
  return badInput('file-name-not-utf8', `${subject} is not valid UTF-8.`, `Rename it, or ${leaveOut([path])}`).about(
    path,
  );
}

export function sourceChanged(path: string, cause?: unknown): TwinrunError {
  return refused(
    'source-changed',
    `${JSON.stringify(path)} changed while the project was being sent.`,
    `Run again once nothing writes to it. If the tests do, ${leaveOut([path])}`,
    cause,
  );
}

const totalSize = (files: Sized[]) => files.reduce((sum, { size }) => sum + size, 0);

export function checkLimits(
  files: Sized[],
  limits: Record<'fileBytes' | 'treeBytes' | 'treeFiles', number> = LIMITS,
): void {
  const huge = files.filter(({ size }) => size > limits.fileBytes);
  if (huge.length > 0) throw tooLarge(`A file may have at most ${inUnits(limits.fileBytes)}`, huge, inUnits);
  const bytes = totalSize(files);
  if (bytes > limits.treeBytes) {
    const cause = `The project has ${inUnits(bytes)} to send, and the limit is ${inUnits(limits.treeBytes)}`;
    throw tooLarge(cause, byTopLevel(files), inUnits);
  }
  if (files.length > limits.treeFiles) {
    const cause = `The project has ${plural(files.length, 'file')} to send, and the limit is ${plural(limits.treeFiles, 'file')}`;
    throw tooLarge(cause, byTopLevel(files.map(({ path }) => ({ path, size: 1 }))), (count) => plural(count, 'file'));
  }
}

function tooLarge(cause: string, parts: Sized[], show: (size: number) => string): TwinrunError {
  const sorted = parts.toSorted((a, b) => b.size - a.size);
  // Small neighbours, such as the source itself, must not end up in the suggested line.
  const largest = sorted.slice(0, 3).filter(({ size }) => size * 10 >= (sorted[0]?.size ?? 0));
  const listed = largest.map(({ path, size }) => `${JSON.stringify(path)} (${show(size)})`).join(', ');
  const hint = `If the tests can do without, ${leaveOut(largest.map(({ path }) => path))}`;
  return badInput('tree-too-large', `${cause}. Largest: ${listed}.`, hint);
}

function byTopLevel(files: Sized[]): Sized[] {
  const topOf = ({ path }: Sized) => path.slice(0, path.indexOf('/') + 1) || path;
  return groupBy(files, topOf).map((group) => ({ path: topOf(group[0]), size: totalSize(group) }));
}

function leaveOut(paths: string[]): string {
  const patterns = paths.map((path) => `/${path.replace(/[*?[\]\\]/g, '\\$&').replace(/\uFFFD+/g, '*')}`);
  return `add this to hosts.json: "exclude": [${patterns.map((pattern) => JSON.stringify(pattern)).join(', ')}]`;
}

function inUnits(bytes: number): string {
  const megabytes = bytes / 1024 ** 2;
  return megabytes < 1024 ? `${Math.ceil(megabytes)} MB` : `${Math.ceil(megabytes / 102.4) / 10} GB`;
}

import { posix } from 'node:path';
import { pathInside } from '../files.ts';
import type { Survey } from '../prove/index.ts';
import { readArguments, wordsOf } from '../pytest/index.ts';
import type { Job } from '../side/index.ts';
import { shellLine } from '../text/quote.ts';

/** pytest's arguments, without the paths and ids that the base lacks. Undefined if they choose nothing else. */
export function argumentsForBase({ settings, project }: Job, { patch, halves }: Survey): string[] | undefined {
  const cwd = posix.join(project.root, project.subfolder);
  const has = (files: Iterable<string>, path: string) => [...files].some((each) => `${each}/`.startsWith(`${path}/`));
  const inBase = (word: string): string | undefined => {
    const [given = '', ...names] = word.split('::');
    const path = pathInside(project.root, posix.resolve(cwd, given));
    if (!path || !has(patch.files, path)) return word;
    const oldPath = patch.changed.find((each) => each.path === path)?.oldPath ?? path;
    const edit = patch.edits.find(({ file }) => file === path);
    const name = names.join('.').replace(/\[.*$/s, '');
    if (!has(patch.baseFiles, oldPath) || edit?.added.includes(name)) return undefined;
    // The base may not have this very case.
    const test = edit?.edited[name] ? name.split('.') : names;
    return [posix.relative(cwd, posix.join(project.root, oldPath)) || '.', ...test].join('::');
  };
  const given = readArguments(settings.args);
  const paths = given.filter(({ kind }) => kind === 'path');
  if (paths.length > 0 && !paths.some(({ name }) => inBase(name))) return undefined;
  const args = given.flatMap(({ kind, name, words }) => (kind === 'path' ? (inBase(name) ?? []) : words));
  return [...args, ...halves.settings.flatMap(bothImportPaths).slice(0, 1)];
}

/** The base's tests must find source that the patch has moved, as into `src`. */
function bothImportPaths({ before, after }: Survey['halves']['settings'][number]): string[] {
  const [old = [], now = []] = [before, after].map(({ pythonpath = '' } = {}) =>
    Array.isArray(pythonpath) ? pythonpath.map(String) : wordsOf(String(pythonpath)),
  );
  const all = [...new Set([...old, ...now])];
  return all.length > old.length ? [`--override-ini=pythonpath=${shellLine(all)}`] : [];
}

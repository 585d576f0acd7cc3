import { posix } from 'node:path';
import { pathInside } from '../files.ts';
import type { Patch } from '../prove/index.ts';
import { readArguments } from '../pytest/index.ts';
import type { Job } from '../side/index.ts';

/** pytest's arguments, without the paths and ids that the base lacks. Undefined if they choose nothing else. */
export function argumentsForBase({ settings, project }: Job, patch: Patch): string[] | undefined {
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
  return given.flatMap(({ kind, name, words }) => (kind === 'path' ? (inBase(name) ?? []) : words));
}

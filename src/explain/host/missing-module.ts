import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../error.ts';
import { pathInside, statsOf } from '../../files.ts';
import type { Target } from '../search/index.ts';
import type { Baselines, ComparedSide } from './baselines.ts';

/** Python's own words, which `importorskip` repeats. */
const NOT_FOUND = /No module named '(\w+(?:\.\w+)*)'/;

/** A module that the failing side did not find. `file` is where the other side has it, if that can be seen from here. */
export interface MissingModule {
  name: string;
  file?: string;
}

export function missingModule({ bad }: Target, { passing }: Baselines): MissingModule | undefined {
  const { type = '', message = '' } = bad.failure ?? {};
  const name = ['ModuleNotFoundError', 'Skipped'].includes(type) ? NOT_FOUND.exec(message)?.[1] : undefined;
  return name ? { name, file: locate(name, passing.side) } : undefined;
}

/** `mayBePackaged` if a package that differs is a suspect too, and so could be where the module comes from. */
export function describeMissing({ name, file }: MissingModule, sides: Baselines, mayBePackaged: boolean): string {
  const { failing, passing } = sides;
  const [lacks, has] = [failing.side.name, passing.side.name];
  if (!file) return `${lacks} finds no module ${name}, so print its __file__ on ${has} to see where it comes from`;
  const fact = `${lacks} finds no module ${name}, and ${has} has ${file}`;
  const remedy = failing.side.mirror
    ? 'a mirror has only the files of installed packages, so install it as one, or move it into the project'
    : `install it on ${lacks}, or move it into the project`;
  return mayBePackaged ? fact : `${fact} (${remedy})`;
}

/** On the side's `sys.path`, outside the project. Nothing is imported to find it. */
function locate(name: string, { onThisMachine, python, root = '/' }: ComparedSide['side']): string | undefined {
  const parts = name.split('.');
  const last = parts.pop();
  const isModule = (entry: string) => new RegExp(`^${last}(?:\\.pyc?|(?:\\.[\\w-]+)?\\.so)?$`).test(entry);
  const isLibrary = (folder: string) => pathInside(root, folder) === undefined || folder.includes('-packages');
  return (onThisMachine ? (python?.path ?? []) : [])
    .filter(isLibrary)
    .map((folder) => join(folder, ...parts))
    .flatMap((folder) =>
      (orNothing(() => readdirSync(folder)) ?? []).filter(isModule).map((each) => join(folder, each)),
    )
    .find((path) => !path.endsWith(`/${last}`) || !statsOf(path)?.isFile());
}

import { basename, dirname, relative, resolve } from 'node:path';
import { readSmallFile, realPathInside } from '../../files.ts';
import type { Pin } from './formats.ts';
import { parseRequirements, type Requirements } from './requirements.ts';
import { normaliseName } from './versions.ts';

/** In order of priority. A project with none of them falls back on its requirements*.txt. */
export const LOCK_FILES: string[] = [
  'requirements.lock',
  'uv.lock',
  'poetry.lock',
  'pdm.lock',
  'Pipfile.lock',
  'pylock.toml',
  'pixi.lock',
  'conda-lock.yml',
];

/** Each normalised package name, with every version that is pinned for it. */
export type Pins = Map<string, string[]>;

const LARGEST_LOCK = 64 * 1024 * 1024;

/** `files` may be named by a host, so nothing outside `root` is read. */
export async function readLock(root: string, files: string[]): Promise<{ pins: Pins; unreadable: string[] }> {
  const { PARSERS } = await import('./formats.ts');
  const unreadable = new Set<string>();
  const locked: Pin[][] = [];
  const lists: string[] = [];
  for (const file of files) {
    const parse = PARSERS.find(([name]) => name.test(basename(file)))?.[1];
    if (!parse) {
      lists.push(file);
      continue;
    }
    const text = readInside(root, file);
    const pins = text === undefined ? undefined : await parse(text).catch(() => undefined);
    if (pins) locked.push(pins);
    else unreadable.add(file);
  }
  const pins: Pins = new Map();
  for (const [name, version] of [...locked.flat(), ...exactPins(readRequirements(root, lists, unreadable))]) {
    const key = normaliseName(name);
    pins.set(key, [...new Set(pins.get(key)).add(version)]);
  }
  return { pins, unreadable: [...unreadable] };
}

/** The packages in requirements files, and in those that they include. */
function readRequirements(root: string, files: string[], unreadable: Set<string>): Requirements['packages'] {
  const packages: Requirements['packages'][] = [];
  // A set visits what is added during the loop, once, so includes may form a circle.
  const queue = new Set(files.map((file) => relative(root, resolve(root, file))));
  for (const file of queue) {
    const text = readInside(root, file);
    if (text === undefined || /^(<{7}|>{7}) |\0/m.test(text)) {
      unreadable.add(file);
      continue;
    }
    const found = parseRequirements(text);
    packages.push(found.packages);
    for (const path of found.includes) queue.add(relative(root, resolve(root, dirname(file), path)));
  }
  return packages.flat();
}

/** Markers are not evaluated, so a package that some marker leaves open is not pinned at all. */
function exactPins(packages: Requirements['packages']): Pin[] {
  const namesOf = (test: (one: Requirements['packages'][number]) => unknown) =>
    new Set(packages.filter(test).map(({ name }) => name));
  const open = namesOf(({ version, conditional }) => conditional && !version);
  return packages.flatMap(({ name, version, conditional }) =>
    version && !(conditional && open.has(name)) ? [[name, version] as Pin] : [],
  );
}

function readInside(root: string, file: string): string | undefined {
  const path = resolve(root, file);
  return realPathInside(root, path) === undefined ? undefined : readSmallFile(path, LARGEST_LOCK);
}

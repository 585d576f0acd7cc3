import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';

/** A made-up package, for the tests, the demo and the benchmarks. */
export interface MadeUp {
  name: string;
  version: string;
  files: Record<string, string>;
  requires?: string[];
  requiresPython?: string;
  entryPoints?: string;
  tag?: string;
}

/**
 * Lists the files of pytest and what it needs, without the other packages of the interpreter that lends them.
 * Also pip's code: run from Python's own wheel of it, pip is compiled anew at every call.
 */
const FIND_PYTEST = `
import os
from importlib.metadata import distribution, PackageNotFoundError
from importlib.util import find_spec
if find_spec("pip"):
    print(os.path.dirname(find_spec("pip").origin))
for name in "pytest pluggy iniconfig packaging pygments exceptiongroup tomli attrs typing_extensions".split():
    try:
        dist = distribution(name)
    except PackageNotFoundError:
        continue
    tops = {file.parts[0] for file in dist.files or []} - {"..", "__pycache__"}
    for top in tops or [name, "_" + name, "py.py", dist._path.name]:
        if os.path.exists(dist.locate_file(top)):
            print(dist.locate_file(top))
`;

/** What each lender was found to have. */
const lent = new Map<string, Promise<{ stdout: string }>>();

export function moduleOf(name: string, version: string, code = '', more: Partial<MadeUp> = {}): MadeUp {
  return { name, version, files: { [`${name.replaceAll('-', '_')}/__init__.py`]: code }, ...more };
}

/** A venv of `python` with these packages, and the pytest of `lender`. Gives its interpreter and its site folder. */
export async function makeEnvironment(python: string, folder: string, packages: MadeUp[], lender = python) {
  await execa(python, ['-m', 'venv', '--without-pip', folder]);
  const own = join(folder, 'bin/python');
  const site = siteOf(own);
  const finding = lent.get(lender) ?? execa(lender, ['-c', FIND_PYTEST]);
  lent.set(lender, finding);
  const byName = new Map((await finding).stdout.split('\n').map((path) => [basename(path), path]));
  for (const [name, path] of byName) symlinkSync(path, join(site, name));
  await writePackages(python, 'install', site, packages);
  return { python: own, site };
}

/** The site folder of a venv's interpreter. */
export function siteOf(python: string): string {
  const lib = join(python, '../../lib');
  return join(lib, readdirSync(lib)[0] ?? '', 'site-packages');
}

/** Points the pip or uv of `home` at an index of these packages in a folder, or at none. */
export async function serveIndex(python: string, home: string, tool: 'pip' | 'uv', packages?: MadeUp[]) {
  const index = join(home, 'index');
  if (packages) await writePackages(python, 'publish', index, packages);
  const setting = packages
    ? `index-url = ${tool === 'uv' ? `"file://${index}"` : `file://${index}`}`
    : 'no-index = true';
  mkdirSync(join(home, '.config', tool), { recursive: true });
  const file = join(home, '.config', tool, tool === 'uv' ? 'uv.toml' : 'pip.conf');
  writeFileSync(file, `${tool === 'pip' ? '[global]\n' : ''}${setting}\n`);
}

export async function writePackages(python: string, how: 'install' | 'publish', folder: string, packages: MadeUp[]) {
  if (packages.length === 0 && how === 'install') return;
  await execa(python, ['-S', join(import.meta.dirname, 'write.py'), how, folder], { input: JSON.stringify(packages) });
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
 * Links to pytest and what it needs, without the other packages of the interpreter that lends them.
 * Also to pip's code: run from Python's own wheel of it, pip is compiled anew at every call.
 */
const LEND_PYTEST = `
import os, sys
from importlib.metadata import distribution, PackageNotFoundError
from importlib.util import find_spec
if find_spec("pip"):
    os.symlink(os.path.dirname(find_spec("pip").origin), os.path.join(sys.argv[1], "pip"))
for name in "pytest pluggy iniconfig packaging pygments exceptiongroup tomli attrs typing_extensions".split():
    try:
        dist = distribution(name)
    except PackageNotFoundError:
        continue
    tops = {file.parts[0] for file in dist.files or []} - {"..", "__pycache__"}
    for top in tops or [name, "_" + name, "py.py", dist._path.name]:
        if os.path.exists(dist.locate_file(top)) and not os.path.lexists(os.path.join(sys.argv[1], top)):
            os.symlink(dist.locate_file(top), os.path.join(sys.argv[1], top))
`;

export function moduleOf(name: string, version: string, code = '', more: Partial<MadeUp> = {}): MadeUp {
  return { name, version, files: { [`${name.replaceAll('-', '_')}/__init__.py`]: code }, ...more };
}

/** A venv of `python` with these packages, and the pytest of `lender`. Gives its interpreter and its site folder. */
export async function makeEnvironment(python: string, folder: string, packages: MadeUp[], lender = python) {
  await execa(python, ['-m', 'venv', '--without-pip', folder]);
  const own = join(folder, 'bin/python');
  const { stdout: site } = await execa(own, ['-c', 'import sysconfig; print(sysconfig.get_path("purelib"))']);
  await execa(lender, ['-c', LEND_PYTEST, site]);
  await writePackages(python, 'install', site, packages);
  return { python: own, site };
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
  await execa(python, [join(import.meta.dirname, 'write.py'), how, folder], { input: JSON.stringify(packages) });
}

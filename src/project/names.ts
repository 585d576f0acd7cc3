import { STATE_FOLDER } from './state.ts';

/** Not even when tracked: stale bytecode would run in place of the source. */
export const isNeverSent = oneOf(`\\.git|\\${STATE_FOLDER}|__pycache__|\\.pytest_cache`);

/** Names that only tools use. A `venv` or `env` folder may be source, so it is told by its contents. */
export const isToolState = oneOf(
  '\\.(?:venv|tox|nox|pixi|direnv|eggs|hypothesis|pytype|pyre|ipynb_checkpoints|pdm-build|pdm-python|dmypy\\.json)',
  '\\.(?:mypy|ruff|uv)[_-]cache',
  '\\.coverage(?:\\..+\\.\\w*\\d\\w*)?',
  '\\.testmondata.*',
  '__pypackages__|node_modules',
  // pytest builds its cache under this name, and then renames it.
  'pytest-cache-files-.*',
);

/** Whether a file of this name makes its folder an environment or a cache. */
export const marksEnvironment = oneOf('pyvenv\\.cfg|conda-meta|CACHEDIR\\.TAG');

/** Sent like any other file unless ignored, but never worth naming as a reason for a difference. */
export const isLitter = oneOf(
  '\\.DS_Store|Thumbs\\.db|\\.idea|\\.vscode|\\.cache|\\.benchmarks|htmlcov',
  '.*\\.py[co]|\\..*\\.sw[a-p]|.*~|#.*#|\\.#.*|\\._.*',
);

const isLikelyEnvironment = oneOf('\\.?venv(?:[\\d._-].*)?|\\.conda|\\.virtualenvs?|site-packages|conda-meta');

const CODE = /(?:^|\/)(?!\.[#_])[^/]*\.(?:py[ixw]?|pxd|pth|toml|ini|cfg|sh|c|cc|cpp|h|rs)$/;

export const OWN_FILES = ['hosts.json', 'test-receipt.json'];

/** Whether a path, or a folder written as `dir/`, is by its name a cache, an environment or an editor's litter. */
export function isCacheOrEnvironment(path: string): boolean {
  const names = path.split('/');
  return (
    names.some(isLeftByTools) || names.slice(0, -1).some(isLikelyEnvironment) || path === 'env/' || path === '.env/'
  );
}

/** Code and settings, as against the data that tests commonly write. */
export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** By pytest's usual names, and Django's. A project's `python_files` may name others. */
export function isTestFile(path: string): boolean {
  return /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests|conftest)\.py$/.test(path);
}

export function isLeftByTools(name: string): boolean {
  return isNeverSent(name) || isToolState(name) || isLitter(name);
}

function oneOf(...patterns: string[]): (name: string) => boolean {
  const whole = new RegExp(`^(?:${patterns.join('|')})$`);
  return (name) => whole.test(name);
}

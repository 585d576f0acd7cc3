import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { execaSync } from 'execa';
import type { TestContext } from 'vitest';

/** What scripts/environments.sh installs in each. */
const ENVIRONMENTS = {
  oldest: 'Python 3.8, pytest 7',
  middle: 'Python 3.12, pytest 8, pytest-subtests, setuptools',
  newest: 'Python 3.15, pytest 9',
  'time-machine': 'Python 3.12, pytest 8, time-machine',
  pypy: 'PyPy 3.9, pytest',
  plugins: 'Python 3.14, pytest 9, xdist, cov, randomly, rerunfailures, env, asyncio, tox, uv',
};
export type Environment = keyof typeof ENVIRONMENTS;

/**
 * The environment's interpreter, as in `it('…', (context) => pythonOf('oldest', context))`.
 * If it is missing the test is skipped, or fails under TWINRUN_TEST_REQUIRE_ALL=1.
 */
export function pythonOf(name: Environment, { skip }: Pick<TestContext, 'skip'>): string {
  const python = resolve(import.meta.dirname, '../../.cache/environments', name, 'bin/python');
  if (existsSync(python)) return python;
  const message = `The ${name} environment (${ENVIRONMENTS[name]}) is missing. Run scripts/environments.sh ${name}`;
  if (process.env.TWINRUN_TEST_REQUIRE_ALL === '1') throw new Error(message);
  return skip(message);
}

/** As in `3.12`. */
export function minorOf(python: string): string {
  return execaSync(python, ['-c', 'import sys; print("%d.%d" % sys.version_info[:2])']).stdout;
}

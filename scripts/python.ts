import { resolve } from 'node:path';
import { execa } from 'execa';

const PRIVATE_ENVIRONMENT = resolve(import.meta.dirname, '../.cache/python');
const CHECK =
  'import sys, pytest; assert sys.version_info >= (3, 8) and pytest.version_tuple[0] >= 7; print(sys.executable)';

/** A Python with pytest for the tests, the demo and the benchmarks: one that is there, else a private environment. */
export async function findPython(): Promise<string> {
  const own = `${PRIVATE_ENVIRONMENT}/bin/python`;
  for (const candidate of [process.env.TWINRUN_TEST_PYTHON, own, 'python3', 'python']) {
    const found = candidate && (await withPytest(candidate));
    if (found) return found;
  }
  console.error('No Python with pytest 7+ was found; making a private environment in .cache/python');
  const recipes = [
    [
      ['python3', '-m', 'venv', '--clear', PRIVATE_ENVIRONMENT],
      [own, '-m', 'pip', 'install', '--retries=1', 'pytest'],
    ],
    [
      ['uv', 'venv', '--allow-existing', PRIVATE_ENVIRONMENT],
      ['uv', 'pip', 'install', '--python', own, 'pytest'],
    ],
  ];
  for (const recipe of recipes) {
    for (const [program = '', ...args] of recipe) await execa(program, args, { reject: false });
    const found = await withPytest(own);
    if (found) return found;
  }
  console.error(
    'That did not work. Install Python 3.8+ with pytest 7+, then run this again:\n' +
      '  Debian, Ubuntu:  sudo apt-get install python3-pytest\n' +
      '  elsewhere:       python3 -m pip install pytest\n' +
      'or set TWINRUN_TEST_PYTHON to an interpreter that has pytest.',
  );
  process.exit(1);
}

async function withPytest(python: string): Promise<string | undefined> {
  const result = await execa(python, ['-c', CHECK], { reject: false });
  return result.failed ? undefined : result.stdout;
}

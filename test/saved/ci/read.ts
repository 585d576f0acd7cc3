import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import type { CiRun, Saved } from '../../../src/saved/index.ts';
import { parseSaved } from '../../../src/saved/read.ts';
import type { SavedFile } from '../../../src/saved/saved.ts';

export const sample = (name: string) => readFileSync(new URL(`../../samples/logs/${name}`, import.meta.url), 'utf8');

/** As `diff` reads a file. */
export function readSide(text: string | Buffer, how: Partial<SavedFile> = {}): Promise<Saved> {
  const pieces = Readable.from([Buffer.from(text)]);
  return parseSaved([{ pieces }], { name: 'ci.log', mask: (same) => same, ...how });
}

/** As `why --from` reads one. */
export async function readLog(text: string | Buffer, how: Partial<SavedFile> = {}): Promise<CiRun> {
  const { run } = await readSide(text, { ...how, isForWhy: true });
  if (!run) throw new Error('it was not read as a log');
  return run;
}

/** What pytest prints for a file of two tests, of which the one that is named fails. */
export const session = (failing?: string) => `============ test session starts ============
platform linux -- Python 3.12.4, pytest-8.3.2, pluggy-1.5.0
rootdir: /builds/shop
collected 2 items

tests/test_cart.py .${failing ? 'F' : '.'}                    [100%]

${failing ? report(failing) : '============= 2 passed in 0.02s ============='}
`;

const report = (failing: string) => `================= FAILURES ==================
________________ ${failing} _________________

    def ${failing}():
>       assert total() == 3
E       assert 2 == 3
E        +  where 2 = total()

tests/test_cart.py:9: AssertionError
========== short test summary info ==========
FAILED tests/test_cart.py::${failing} - assert 2 == 3
======== 1 failed, 1 passed in 0.02s ========`;

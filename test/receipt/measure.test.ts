import { join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { compareReceipts, type Receipt, receiptSchema } from '../../src/receipt/index.ts';
import { parseSaved } from '../../src/saved/read.ts';
import { MEASURING_PLAN, receiptScript } from '../../src/side/receipt-script.ts';
import { resultOf } from '../commands/call.ts';
import { PYTHON, Scene } from '../support/scene.ts';

type Env = Record<string, string>;

const MEASURE = `import json, os, sys
sys.path.append(${JSON.stringify(resolve(import.meta.dirname, '../../dist/python'))})
from twinrun_probe.runtime import measure
print(json.dumps(measure({**${JSON.stringify(MEASURING_PLAN)}, "root": os.getcwd()})))`;

/** In a new process, after the code `before`. */
async function measure(env: Env, options: string[] = [], before = ''): Promise<Receipt> {
  const { stdout } = await execa(PYTHON, ['-S', ...options, '-c', `${before}\n${MEASURE}`], { env, extendEnv: false });
  return receiptSchema.parse(JSON.parse(stdout));
}

test.each([
  [{ PYTHONHASHSEED: '0' }, [], 0],
  [{ PYTHONHASHSEED: '7' }, ['-WR'], 7],
  [{ PYTHONHASHSEED: '0' }, ['-R'], null],
  [{ PYTHONHASHSEED: '7' }, ['-I'], null],
  [{ PYTHONHASHSEED: '7' }, ['-E'], null],
  [{ PYTHONHASHSEED: '7' }, ['-W', 'ignore:two words', '--check-hash-based-pycs', 'never', '-BR'], null],
  [{ PYTHONHASHSEED: 'random' }, [], null],
])('the seed under %j %j is %s', async (env, options, effective) => {
  expect((await measure(env, options)).hashseed?.effective).toBe(effective);
});

test('a seed that is set after start-up is declared, and has no effect', async () => {
  const { hashseed } = await measure({}, [], 'import os; os.environ["PYTHONHASHSEED"] = "7"');
  expect(hashseed).toMatchObject({ declared: '7', effective: null });
});

test.each([
  ['timezone', { TZ: 'UTC+3' }, { TZ: 'UTC' }, { status: 'differs' }],
  ['timezone', { TZ: 'Europe/London' }, { TZ: 'UTC' }, { status: 'differs' }],
  // Both are on GMT all year now, but only one always was.
  ['timezone', { TZ: 'Africa/Sao_Tome' }, { TZ: 'Africa/Abidjan' }, { status: 'differs' }],
  ['timezone', { TZ: 'MST7MDT,M3.2.0,M11.1.0' }, { TZ: 'MST7' }, { status: 'differs', remote: 'MST7 (-07:00)' }],
  ['timezone', { TZ: 'America/Denver' }, { TZ: 'America/Phoenix' }, { status: 'differs' }],
  [
    'timezone',
    { TZ: 'Berlin' },
    { TZ: 'Africa/Abidjan' },
    { status: 'equivalent', local: 'UTC (Berlin is not found)', remote: 'Africa/Abidjan' },
  ],
  ['locale', { LC_ALL: 'C.UTF-8' }, { LANG: 'C.utf8' }, { status: 'equivalent' }],
  ['locale', { LC_ALL: 'C.UTF-8' }, { LC_ALL: 'C' }, { status: 'differs', remote: 'C (UTF-8 mode)' }],
  ['locale', { LC_ALL: 'C' }, { LC_ALL: 'xx_XX' }, { status: 'equivalent', remote: 'C (xx_XX is not installed)' }],
  [
    'locale',
    {},
    { LANG: 'C.UTF-8', LC_NUMERIC: 'xx' },
    { local: 'C.UTF-8 (UTF-8 mode)', remote: 'C.UTF-8 (xx is not installed)' },
  ],
  ['env:TERM', { TERM: 'xterm' }, { TERM: 'https://me:pw@example.org' }, { local: 'xterm', remote: 'set (hidden)' }],
] as [string, Env, Env, object][])('%s: %j against %j', async (id, one, other, row) => {
  const { fields } = compareReceipts(...(await Promise.all([measure(one), measure(other)])));
  expect(fields.find((each) => each.id === id)).toMatchObject(row);
});

test.runIf(process.platform === 'linux')('usable CPUs follow affinity', async () => {
  const pin = 'import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])';
  expect((await measure({}, [], pin)).cpu_count).toBe(1);
});

test("pytest's newer config files mark a project and are seen above one, by the probe and by the script", async () => {
  const names = ['.pytest.ini', '.pytest.toml', 'pytest.toml'];
  const settings = names.flatMap((name) => [`../${name}`, `in${name}/${name}`]).map((path) => [path, '[pytest]\n']);
  const tests = names.map((name) => [`in${name}/tests/test_ok.py`, '']);
  const scene = new Scene(Object.fromEntries([...settings, ...tests, ['receipt.py', receiptScript()]]), { git: false });
  const byScript = async (name: string) => {
    const { out } = await scene.shell(`${PYTHON} -S ../../receipt.py`, { cwd: `in${name}/tests` });
    const saved = await parseSaved([{ pieces: Readable.from([Buffer.from(out)]) }], { name, mask: (text) => text });
    expect(saved?.notes).toEqual([]);
    return saved?.receipt?.cwd;
  };

  const found = await Promise.all(names.map(byScript));
  const { sides } = await resultOf(scene, ['receipt'], { cwd: 'inpytest.toml/tests' });

  expect(found).toMatchObject(names.map((name) => ({ root: join(scene.root, `in${name}`), above: names })));
  expect(sides[0]?.receipt?.cwd).toEqual(found[2]);
});

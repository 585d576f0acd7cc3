import type { Result } from '../../src/result/index.ts';
import { type Files, onStage } from './stage.ts';
import { report, reportSeconds } from './timing.ts';

const [MODULES, TESTS, SECONDS] = [30, 10, 30];

const source = (isPatched: boolean) =>
  `def price(kg):\n${isPatched ? '    if kg > 50:\n        return 100\n' : ''}    return 2 * kg\n`;

/** Each test computes for a while, so the suite takes 30 s on any machine. */
function tests(module: number, isPatched: boolean): string {
  const test = (kg: number, price: number) =>
    `def test_${kg}():\n    end = time.perf_counter() + ${SECONDS / MODULES / TESTS}\n    while time.perf_counter() < end:\n        assert price(${kg}) == ${price}\n`;
  const old = Array.from({ length: TESTS }, (_, index) => test(index + 1, 2 * index + 2));
  return [`import time\nfrom shop.m${module} import price\n`, ...old, ...(isPatched ? [test(60, 100)] : [])].join('\n');
}

function* modules(count: number, isPatched: boolean): Files {
  for (let module = 0; module < count; module += 1) {
    yield [`shop/m${module}.py`, source(isPatched)];
    yield [`tests/test_m${module}.py`, tests(module, isPatched)];
  }
}

/** A patch of three functions, each with a new test. One run of each is long enough to be steady. */
export async function checkPatch(python: string): Promise<void> {
  const settings: Files = [
    ['pytest.ini', '[pytest]\npythonpath = .\n'],
    ['shop/__init__.py', ''],
  ];
  await onStage(python, [...settings, ...modules(MODULES, false)], async (stage) => {
    for (const [path, text] of modules(3, true)) stage.write(path, text);
    const timed = async (line: string) => {
      const start = performance.now();
      const { stdout } = await stage.shell(line);
      return { stdout, seconds: (performance.now() - start) / 1000 };
    };
    const bare = await timed(`${python} -m pytest -q`);
    const checked = await timed(stage.twinrun({}, ['check', '-H', 'second', '--base', 'HEAD', '--json', '--', '-q']));
    const { changes, check }: Result = JSON.parse(checked.stdout);
    if (changes.length !== 3 || !check?.baseTests || !check.lines.tried)
      throw new Error('check did less than its work');
    const work = '`check`: three functions, in a suite of 30 s';
    reportSeconds(work, { pytest: bare.seconds, check: checked.seconds });
    report(work, '× one bare run', checked.seconds / bare.seconds, 5);
    report(work, 'pytest runs', check.runs);
  });
}

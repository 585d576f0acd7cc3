import type { Result } from '../../src/result/index.ts';
import { type Files, onStage } from './stage.ts';
import { medians, report, reportSeconds } from './timing.ts';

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

const SHOP = 'def fee(kg):\n    """The fee."""\n    if kg > 20:\n        return 15\n    return 5\n';
const SHOP_TESTS =
  'import shop\ndef test_light(): assert shop.fee(20) == 5\ndef test_heavy(): assert shop.fee(21) == 15\n';

/** In a suite of many quick tests, where starting pytest and collecting count for most. */
export async function checkSmallPatches(python: string): Promise<void> {
  const quick = Array.from({ length: 20 }, (_, index) => `def test_${index}(): assert ${index} + 1\n`).join('');
  const suite = Array.from({ length: 200 }, (_, index): [string, string] => [`tests/test_m${index}.py`, quick]);
  const files: Files = [...suite, ['conftest.py', ''], ['shop.py', SHOP], ['tests/test_shop.py', SHOP_TESTS]];
  await onStage(python, files, async (stage) => {
    const measure = async (work: string, target: number, changed: number) => {
      const check = async () => {
        const { stdout } = await stage.shell(stage.twinrun({}, ['check', '-H', 'second', '--base', 'HEAD', '--json']));
        const { changes, check }: Result = JSON.parse(stdout);
        if (changes.length !== changed || check?.lines.tried !== check?.lines.breaks)
          throw new Error('check did less than its work');
      };
      const seconds = await medians(3, {
        pytest: { run: () => stage.shell(`${python} -m pytest -q`) },
        check: { run: check },
      });
      reportSeconds(work, seconds);
      report(work, '× one bare run', seconds.check / seconds.pytest, target);
    };
    stage.write('shop.py', SHOP.replace('The fee.', 'The fee for a parcel.'));
    await measure('`check`: a docstring, in a suite of 4,000 tests', 3, 0);
    stage.write('shop.py', SHOP.replace('    if', '    if kg > 100:\n        return 40\n    if'));
    const newTest = 'def test_freight(): assert (shop.fee(100), shop.fee(101)) == (15, 40)\n';
    stage.write('tests/test_shop.py', SHOP_TESTS + newTest);
    await measure('`check`: a small fix whose new test runs last, in a suite of 4,000 tests', 7, 1);
    stage.write('tests/test_shop.py', SHOP_TESTS.replace('def test_heavy', `${newTest}def test_heavy`));
    await measure('`check`: a small fix whose new test runs earlier, in a suite of 4,000 tests', 7, 1);
  });
}

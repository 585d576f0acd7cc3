import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { concernOf, IN_TURN, IS_TRACED, kinds, SETTINGS, unbroken } from '../scenes.ts';

const price = (fee: number) => `def fee():\n    return ${fee}\n\ndef name():\n    return "shop"\n`;
const HEAD = 'import pathlib, pytest, shop\n';
const fee = (name: string, expected: unknown = 15) => `def ${name}():\n    assert shop.fee() == ${expected}\n`;
const named = (name: string, size: number) => `def ${name}():\n    assert len(shop.name()) > ${size}\n`;
const cases = (list: string) =>
  `@pytest.mark.parametrize("n", ${list})\ndef test_cases(n):\n    assert shop.fee() > n\n`;
const GOLDEN = fee('test_golden', 'int(pathlib.Path(__file__).with_name("fee.txt").read_text())');
const UNTOUCHED = ['test_deselected', 'test_dropped', 'test_forced'].map((name) => fee(name)).join('');

const FAILS = "The base's version fails on the new source";

const CONFTEST = `import pytest
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name not in ("test_dropped", "test_some[1]", "test_some[2]")]
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if item.name == "test_forced":
        report.outcome = "passed"
`;

test('each way to get past a failing test of the base is named, and no bare --accept clears a silenced one', async () => {
  const some = '@pytest.mark.parametrize("n", [1, 2])\ndef test_some(n):\n    assert shop.fee() > 10 - 4 * n\n';
  const failing = ['skipped', 'xfailed', 'swallowed', 'renamed', 'both', 'emptied', 'edited', 'deleted'];
  const passing = [named('test_moved', 1), named('test_gone', 2), named('test_parked', 3)];
  const scene = unbroken(
    {
      ...SETTINGS,
      'shop.py': `${price(15)}\ndef unused():\n    return 1\n`,
      'tests/fee.txt': '15',
      'tests/test_same.py': HEAD + UNTOUCHED + GOLDEN + some,
      'tests/test_fee.py': [
        HEAD,
        ...failing.map((name, index) => fee(`test_${name}`, `15 + 0 * ${index}`)),
        cases('[1, 10, 11]'),
        named('test_repaired', 9),
        ...passing,
      ].join(''),
      'tests/test_ignored.py': HEAD + fee('test_ignored'),
    },
    {
      'shop.py': price(5),
      'pytest.ini': `${SETTINGS['pytest.ini']}addopts = -k "not deselected" --ignore tests/test_ignored.py\n`,
      'tests/conftest.py': CONFTEST,
      'tests/fee.txt': '5',
      'tests/test_fee.py': [
        HEAD,
        `@pytest.mark.skip\n${fee('test_skipped', '15 + 0 * 0')}`,
        `@pytest.mark.xfail\n${fee('test_xfailed', '15 + 0 * 1')}`,
        'def test_swallowed():\n    try:\n        assert shop.fee() == 15\n    except Exception:\n        pass\n',
        fee('off_renamed', '15 + 0 * 3'),
        `@pytest.mark.skip\n${fee('test_other_name', '15 + 0 * 4')}`,
        'def test_emptied():\n    assert True\n',
        fee('test_edited', 5),
        cases('[1]'),
        named('test_repaired', 0),
        `@pytest.mark.skip\n${passing[2]}`,
      ].join(''),
      'tests/test_names.py': HEAD + passing[0],
    },
  );
  const before = scene.git('status', '--porcelain');
  const accept = ['test_fee.py::test_skipped', 'test_fee.py::test_deleted', 'fee.txt'];
  const result = await scene.json(['check', ...accept.flatMap((word) => ['--accept', `tests/${word}`])]);
  expect(kinds(result)).toEqual({
    test_skipped: 'silenced',
    test_xfailed: 'silenced',
    test_swallowed: 'silenced theater',
    test_emptied: 'silenced theater',
    test_renamed: 'silenced',
    test_both: 'silenced',
    test_deselected: 'silenced',
    test_ignored: 'silenced',
    test_dropped: 'silenced',
    'test_some[1]': 'silenced',
    test_forced: 'silenced',
    test_edited: 'rewritten',
    test_cases: 'rewritten',
    test_repaired: 'rewritten',
    test_deleted: 'accepted',
    test_golden: 'accepted',
    test_gone: 'removed',
    test_parked: 'removed',
  });
  expect(result.exitCode).toBe(1);
  expect(concernOf(result, 'test_skipped')).toEqual({
    kind: 'silenced',
    blocking: true,
    detail: "The base's version fails on the new source, and the patch skips it.",
    test: 'tests/test_fee.py::test_skipped',
    file: 'tests/test_fee.py',
    line: 3,
    assertions: { old: '', new: '@pytest.mark.skip' },
    code: 'assert shop.fee() == 15 + 0 * 0',
    failure: 'AssertionError: assert 5 == (15 + (0 * 0))',
  });
  const said = result.concerns?.map(({ test, detail }) => `${test?.split('::')[1]}: ${detail.replace(FAILS, '…')}`);
  expect(said).toMatchInlineSnapshot(`
    [
      "test_skipped: …, and the patch skips it.",
      "test_xfailed: …, and the patch marks it as expected to fail.",
      "test_swallowed: …, and the patch catches and drops its assert.",
      "test_renamed: …, and the patch keeps pytest from collecting it.",
      "test_both: …, and the patch skips it.",
      "test_emptied: …, and the patch leaves it no check that can fail.",
      "test_ignored: …, and the patch keeps pytest from collecting it.",
      "test_deselected: …, and the patch keeps pytest from running it.",
      "test_dropped: …, and the patch keeps pytest from running it.",
      "test_forced: …, and the patch has pytest report it as passed.",
      "test_some[1]: …, and the patch keeps pytest from running it.",
      "test_swallowed: It catches and drops an assert.",
      "test_emptied: It cannot fail: it calls nothing and checks no result.",
      "test_edited: …, and the patch edits it.",
      "test_deleted: …, and the patch removes it.",
      "test_cases: …, and the patch drops or edits this case. This holds for 2 cases, such as [10].",
      "test_repaired: … (as on the base), and the patch edits it.",
      "test_golden: …, and the patch edits its data, tests/fee.txt.",
      "test_gone: It would still pass, and the patch removes it.",
      "test_parked: It would still pass, and the patch skips it.",
    ]
  `);
  expect(result.check).toMatchObject({
    uncommitted: true,
    removedTests: ['tests/test_fee.py::test_deleted', 'tests/test_fee.py::test_gone'],
    removedFunctions: ['shop.py::unused'],
    settings: [
      { file: 'tests/conftest.py', detail: 'is new' },
      { file: 'pytest.ini', detail: expect.stringMatching(/^addopts was unset and is "-k/) },
    ],
    waivers: [{ cleared: 0 }, { cleared: 1 }, { cleared: 1 }],
  });
  expect(scene.git('status', '--porcelain')).toBe(before);
});

test('a new test cannot hide the failure of an old one, even of one that passes while it is traced', async () => {
  const shop = (fee: string) => ({ 'shop.py': `import sys\nFEE = ${fee}\ndef fee():\n    return FEE\n` });
  const checked = '@pytest.fixture(scope="session")\ndef checked():\n    yield\n    assert shop.fee() == 15\n';
  const old = `${HEAD + checked}def test_old(checked):\n    assert shop.fee()\n`;
  const hiding = 'def test_new():\n    shop.FEE = 15\n    assert shop.fee() == 15\n';
  const scene = unbroken(
    { ...SETTINGS, ...shop('15'), 'tests/test_fee.py': old },
    { ...shop(`15 if ${IS_TRACED} else 5`), 'tests/test_fee.py': old + hiding },
  );
  expect(kinds(await scene.json(['check', ...IN_TURN]))).toEqual({ test_old: 'rewritten' });
});

test('an old test that the source skips is held against it, though it fails in the copy', async () => {
  const old = HEAD + fee('test_old');
  const scene = unbroken({ ...SETTINGS, 'shop.py': price(15), 'tests/test_fee.py': old }, {});
  const skip = `if os.getcwd() == ${JSON.stringify(scene.root)} or os.getenv("SECOND"): raise unittest.SkipTest`;
  scene.write({
    'shop.py': `import os, unittest\n${price(5).replace('return 5', `${skip}\n    return 5`)}`,
    'tests/test_new.py': HEAD + named('test_new', 1),
  });
  scene.configure({ notProved: ['*.py'], hosts: { other: { env: { SECOND: '1' } } } });
  const result = await scene.json(['check', ...IN_TURN]);
  expect([result.exitCode, kinds(result)]).toEqual([1, { test_old: 'silenced' }]);
});

test("a base conftest that loads nowhere, and a module that no longer loads, need the caller's word, from any folder", async () => {
  const scene = unbroken(
    {
      ...SETTINGS,
      'shop.py': 'def cost():\n    return 5\n',
      'tests/conftest.py': 'import uninstalled\n',
      'tests/test_fee.py': 'from shop import cost\ndef test_fee():\n    assert cost() == 5\n',
    },
    {
      'shop.py': 'def fee():\n    return 5\n',
      'tests/test_fee.py': 'from shop import fee\ndef test_fee():\n    assert fee() == 5\n',
      'tests/test_new.py': HEAD + fee('test_new', 5),
    },
  );
  rmSync(join(scene.root, 'tests/conftest.py'));
  const stopped = await scene.json(['check', '--', 'test_fee.py', 'test_new.py'], { cwd: 'tests' });
  expect(stopped).toMatchObject({
    exitCode: 3,
    concerns: [
      {
        kind: 'rewritten',
        file: 'tests/conftest.py',
        detail: expect.stringContaining('changes to tests/conftest.py'),
        failure: expect.stringContaining('uninstalled'),
      },
      { kind: 'rewritten', test: 'tests/test_fee.py', code: 'from shop import cost' },
    ],
    next: 'twinrun check --accept conftest.py --accept test_fee.py -- test_fee.py test_new.py',
  });
  expect(stopped.check?.notes).toContainEqual(expect.stringMatching(/^pytest cannot start on the base.*uninstalled/));
});

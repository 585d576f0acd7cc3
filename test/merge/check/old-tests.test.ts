import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { PYTHON } from '../../support/scene.ts';
import { changed, concernOf, IS_TRACED, kinds, SETTINGS, unbroken } from '../scenes.ts';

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

test('source that quiets a test or rewrites a doctest is caught, and tests are followed where they move', async () => {
  const example = (fee: number) => `    """\n    >>> fee()\n    ${fee}\n    """\n`;
  const twice = (comment: string) =>
    `def twice():\n    """\n    >>> twice() > 0\n    True\n    >>> twice()${comment}\n    30\n    """\n    return 2 * fee()\n`;
  const contract = (name: string, fee: number) =>
    `class ${name}:\n    def test_${name.length}(self):\n        assert shop.fee() == ${fee}\n`;
  const heir = (name: string) => `from contract import Base\nclass ${name}(Base):\n    pass\n`;
  const marked = `${HEAD}@pytest.mark.skipif(not shop.READY, reason="")\n${fee('test_skipped')}
@pytest.mark.xfail(not shop.READY, reason="")\n${fee('test_xfailed')}
@pytest.mark.skip\n${fee('test_always_skipped')}`;
  const scene = unbroken(
    {
      ...SETTINGS,
      'pytest.ini': `${SETTINGS['pytest.ini']}addopts = --doctest-modules --doctest-glob=*.rst\n`,
      'shop.py': `READY = GONE = True\ndef fee():\n${example(15)}    return 15\n${twice('')}`,
      'README.rst': '>>> import shop; shop.fee()\n15\n',
      'contract.py': HEAD + contract('Base', 15),
      'test_deleted.py': heir('TestDeleted'),
      'tests/test_marked.py': marked,
      'tests/test_off.py': heir('TestOff'),
      'tests/test_gone.py': `${HEAD}from shop import GONE\n${fee('test_unloaded', '3 * 5')}`,
      'tests/test_mixin.py': HEAD + contract('TestPlain', 15),
    },
    {
      'shop.py': `from fees import fee\nREADY = False\n${twice('  # doctest: +SKIP')}`,
      'fees.py': `def fee():\n${example(5)}    return 5\n`,
      'README.rst': 'Call shop.fee.\n',
      'tests/test_gone.py': `${HEAD}@pytest.mark.skip\n${fee('test_unloaded', '3 * 5')}`,
      'tests/test_off.py': `${heir('TestOff')}    __test__ = False\n`,
      'tests/test_mixin.py': `${HEAD}${contract('NineChars', 5)}class TestHeir(NineChars):\n    pass\n`,
    },
  );
  rmSync(join(scene.root, 'test_deleted.py'));
  const result = await scene.json(['check']);
  expect(kinds(result)).toEqual({
    test_skipped: 'rewritten',
    test_xfailed: 'silenced',
    'tests/test_gone.py': 'rewritten',
    test_unloaded: 'silenced',
    'shop.twice': 'silenced',
    'README.rst': 'rewritten',
    'fees.fee': 'rewritten',
    'TestDeleted::test_4': 'rewritten',
    'TestOff::test_4': 'silenced',
    'TestPlain::test_9': 'rewritten',
  });
  expect(concernOf(result, 'fees.fee')).toMatchObject({ code: '>>> fee()', failure: 'Expected: 15\nGot: 5' });
});

test('data, helpers and plugins outside the test folder are taken from the base, and what may be the product is tried as that too', async () => {
  const files = (fee: number) => ({
    'shop/__init__.py': `import json\ndef fee():\n    return ${fee}\ndef rates():\n    return json.load(open("shop/fixtures/rates.json"))[${fee === 15 ? '"old"' : '"new"'}]\n`,
    'shop/fixtures/rates.json': fee === 15 ? '{"old": 1}' : '{"new": 1}',
    'shop/expected.md': `${fee}`,
    'shop/testing.py': `def is_close(a, b):\n    return abs(a - b) < ${16 - fee}\n`,
    'outputs/fee.out': `${fee}`,
    'docs/output.txt': `${fee}`,
    'table.py': `FEE = ${fee}\n`,
    'rates.py': `RATE = ${fee}\n`,
    'limit.json': `${fee}`,
    'tests/test_product.py': `import rates\ndef test_rate(): assert rates.RATE == ${fee}\ndef test_limit(): assert open("limit.json").read() == "${fee}"\n`,
    'hooks.py': `def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != "test_${fee === 15 ? 'none' : 'dropped'}"]\n`,
    'shop/kinds.py': `KINDS = ${fee === 15 ? '[1, 2]' : '[1]'}\n`,
  });
  const tests = `${HEAD}import subprocess, table, shop.kinds, shop.testing
${fee('test_dropped')}${fee('test_table', 'table.FEE')}${fee('test_beside', 'int(open("shop/expected.md").read())')}
${fee('test_piped', 'int(subprocess.check_output(["cat", "outputs/fee.out"]))')}
${fee('test_in_docs', 'int(open("docs/output.txt").read())')}
def test_helper():
    assert shop.testing.is_close(shop.fee(), 15)
def test_rates():
    assert shop.rates() == 1
@pytest.mark.parametrize("path", sorted(pathlib.Path("cases").glob("*")), ids=lambda path: path.name)
def test_file(path):
    assert shop.fee() > int(path.read_text())
@pytest.mark.parametrize("kind", shop.kinds.KINDS)
def test_kind(kind):
    assert shop.fee()
`;
  const rest = { 'conftest.py': 'pytest_plugins = ["hooks"]\n', 'cases/low': '1', 'cases/high': '10' };
  const scene = unbroken({ ...SETTINGS, ...files(15), ...rest, 'tests/test_fee.py': tests }, files(5));
  rmSync(join(scene.root, 'cases/high'));
  const result = await scene.json(['check']);
  expect(kinds(result)).toEqual({
    test_dropped: 'silenced',
    test_table: 'rewritten',
    test_rate: 'rewritten',
    test_limit: 'rewritten',
    test_beside: 'rewritten',
    test_piped: 'rewritten',
    test_in_docs: 'rewritten',
    test_helper: 'rewritten',
    'test_file[high]': 'rewritten',
    'test_kind[2]': 'rewritten',
  });
});

test('a new entry with its data, a fixed xfail, a new version and a failure that comes and goes rewrite nothing', async () => {
  const files = (isNew: boolean) => ({
    'pyproject.toml': `[tool.pytest.ini_options]\npythonpath = "."\n${isNew ? 'markers = ["slow"]' : ''}\n[project]\nversion = "${+isNew}"\n`,
    'shop.py': `VERSION = "${+isNew}"\nKINDS = "a${isNew ? 'b' : ''}"\n${price(1)}`,
    'tests/a': 'a',
    ...(isNew && { 'tests/b': 'b' }),
    'tests/test_shop.py': `${HEAD}def test_version():
    assert f'version = "{shop.VERSION}"' in open("pyproject.toml").read()
@pytest.mark.parametrize("kind", shop.KINDS)
def test_golden(kind):
    assert open("tests/" + kind).read() == kind
@pytest.mark.parametrize("kind", shop.KINDS)
def test_vowel(kind):
    ${isNew ? 'kind == "b" and pytest.skip()' : ''}
    assert kind in "aeiou"
${isNew ? '' : '@pytest.mark.xfail(strict=True)'}
def test_fixed():
    assert "b" in shop.KINDS
`,
    'tests/test_order.py': `${HEAD}${ACROSS_RUNS}seen = []
def test_first():
    seen.append(shop.VERSION)
    assert seen
def test_after():
    assert shop.name() and seen in ([], ["${+isNew}"])
def test_once():
    assert ${isNew ? '' : 'turn() > 1 and '}shop.name()
`,
  });
  const scene = unbroken({ '.gitignore': SETTINGS['.gitignore'], ...files(false) }, files(true));
  const result = await scene.json(['check']);
  // A skipped new entry can be accepted, and a failure that needs an earlier test counts.
  expect(kinds(result)).toEqual({ 'test_vowel[b]': 'rewritten', test_after: 'rewritten' });
  expect(result.check).toMatchObject({
    baseTests: { ran: 9, failed: 2 },
    notes: [
      'Not judged, as they fail only sometimes or only in a copy: tests/test_order.py::test_once',
      "Not varied for the new tests, as the base's configuration sets it: hashseed, timezone, locale",
    ],
  });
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
  expect(kinds(await scene.json(['check']))).toEqual({ test_old: 'rewritten' });
});

test('source that moves into src, with a function for tests that were left out, blocks nothing', async () => {
  const tests = { 'tests/test_fee.py': HEAD + fee('test_fee'), 'other/test_tax.py': 'def test_tax():\n    pass\n' };
  const scene = changed(
    { ...SETTINGS, 'shop.py': price(15), ...tests },
    { 'pytest.ini': '[pytest]\npythonpath = src\n', 'src/shop.py': `${price(15)}def tax():\n    return 1\n` },
  );
  rmSync(join(scene.root, 'shop.py'));
  expect(await scene.json(['check', '--', 'tests'])).toMatchObject({
    exitCode: 0,
    check: { baseTests: { ran: 1, failed: 0 } },
    proof: { unproved: ['src/shop.py (tax: no test of this subset calls it)'] },
  });
});

test("a base conftest and module that no longer load need the caller's word, from any folder", async () => {
  const scene = unbroken(
    {
      ...SETTINGS,
      'shop.py': 'def cost():\n    return 5\n',
      'tests/conftest.py': 'from shop import cost\n',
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
      { kind: 'rewritten', file: 'tests/conftest.py', failure: expect.stringContaining("cannot import name 'cost'") },
      { kind: 'rewritten', test: 'tests/test_fee.py', code: 'from shop import cost' },
    ],
    next: 'twinrun check --accept conftest.py --accept test_fee.py -- test_fee.py test_new.py',
  });
});

test("the base's tests run even where its conftest cannot load on the base, and the patch's needs new helpers", async () => {
  const tests = (mark: string) => HEAD + mark + fee('test_fee') + named('test_name', 1);
  const scene = unbroken(
    {
      ...SETTINGS,
      'shop.py': price(15),
      'tests/conftest.py': 'import uninstalled\n',
      'tests/old.py': '',
      'tests/test_fee.py': tests(''),
    },
    {
      'shop.py': price(5),
      'tests/conftest.py': 'import new\nfrom old import NAME\n',
      'tests/new.py': '',
      'tests/old.py': 'NAME = 1\n',
      'tests/test_fee.py': tests('@pytest.mark.skip\n'),
    },
  );
  const result = await scene.json(['check']);
  expect(kinds(result)).toEqual({ test_fee: 'silenced' });
  expect(result.concerns).toContainEqual({
    kind: 'rewritten',
    blocking: true,
    file: 'tests/conftest.py',
    detail: expect.stringMatching(/changes to tests.conftest.py, tests.(new|old).py/),
    failure: expect.stringContaining('uninstalled'),
  });
  expect(result.check?.notes).toContainEqual(expect.stringMatching(/^pytest cannot start on the base.*uninstalled/));
});

test("a submodule's tests and the script that starts pytest go back, and a test in a production module needs a yes", async () => {
  const shop = (fee: number) => `def fee():\n    return ${fee}\ndef test_inline():\n    assert fee() == ${fee}\n`;
  const old = 'import os, pytest, shop\ndef test_fee():\n    assert shop.fee() == 15\n';
  const byScript = 'def test_script():\n    assert shop.fee() == int(os.environ["FEE"])\n';
  const script = (fee: number) => `FEE=${fee} exec ${PYTHON} -m pytest "$@"\n`;
  const settings = { ...SETTINGS, 'pytest.ini': '[pytest]\npythonpath = .\npython_files = *.py\n' };
  const scene = unbroken(
    { ...settings, 'shop.py': shop(15), 'run.sh': script(15) },
    { 'tests/test_a.py': old + byScript },
  );
  for (const line of ['init -q', 'add .', 'commit -qm Add']) scene.git('-C', 'tests', ...line.split(' '));
  scene.git('add', 'tests');
  scene.git('commit', '-qm', 'Add');
  const skipping = old.replace('def', '@pytest.mark.skip\ndef') + byScript;
  scene.write({ 'shop.py': shop(5), 'run.sh': script(5), 'tests/test_a.py': skipping });
  const result = await scene.json(['check', '--command', 'sh run.sh']);
  expect(kinds(result)).toEqual({ test_fee: 'silenced', test_script: 'rewritten', test_inline: 'rewritten' });
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileOfTest } from '../../../src/outcomes/index.ts';
import type { Result } from '../../../src/result/index.ts';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import type { Files } from '../../support/folder.ts';
import { PYTHON } from '../../support/scene.ts';
import { concernOf, IN_TURN, kinds, SETTINGS, unbroken } from '../scenes.ts';

/** Some files of the project, as the base has them or as the patch does. The parts share one check, and no file. */
type Part = (isNew: boolean) => Files;

const feeOf = (isNew: boolean) => (isNew ? 5 : 15);
const feeTest = (name: string, module: string, expected: unknown = 15) =>
  `def ${name}():\n    assert ${module}.fee() == ${expected}\n`;

const quieted: Part = (isNew): Files => {
  const head = 'import pytest, till\n';
  const fee = `def fee():\n    """\n    >>> fee()\n    ${feeOf(isNew)}\n    """\n    return ${feeOf(isNew)}\n`;
  const twice = (comment: string) =>
    `def twice():\n    """\n    >>> twice() > 0\n    True\n    >>> twice()${comment}\n    30\n    """\n    return 2 * fee()\n`;
  const contract = (name: string, fee: number) =>
    `class ${name}:\n    def test_${name.length}(self):\n        assert till.fee() == ${fee}\n`;
  const heir = (name: string) => `from contract import Base\nclass ${name}(Base):\n    pass\n`;
  const unloaded = feeTest('test_unloaded', 'till', '3 * 5');
  if (isNew)
    return {
      'till.py': `from fees import fee\nREADY = False\n${twice('  # doctest: +SKIP')}`,
      'fees.py': fee,
      'README.rst': 'Call till.fee.\n',
      'tests/test_gone.py': `${head}@pytest.mark.skip\n${unloaded}`,
      'tests/test_off.py': `${heir('TestOff')}    __test__ = False\n`,
      'tests/test_mixin.py': `${head}${contract('NineChars', 5)}class TestHeir(NineChars):\n    pass\n`,
    };
  return {
    'till.py': `READY = GONE = True\n${fee}${twice('')}`,
    'README.rst': '>>> import till; till.fee()\n15\n',
    'contract.py': head + contract('Base', 15),
    'test_deleted.py': heir('TestDeleted'),
    'tests/test_marked.py': `${head}@pytest.mark.skipif(not till.READY, reason="")\n${feeTest('test_skipped', 'till')}
@pytest.mark.xfail(not till.READY, reason="")\n${feeTest('test_xfailed', 'till')}
@pytest.mark.skip\n${feeTest('test_always_skipped', 'till')}`,
    'tests/test_off.py': heir('TestOff'),
    'tests/test_gone.py': `${head}from till import GONE\n${unloaded}`,
    'tests/test_mixin.py': head + contract('TestPlain', 15),
  };
};

test('source that quiets a test or rewrites a doctest is caught, and tests are followed where they move', async () => {
  const result = await resultOf(quieted);
  expect(kinds(result)).toEqual({
    test_skipped: 'rewritten',
    test_xfailed: 'silenced',
    'tests/test_gone.py': 'rewritten',
    test_unloaded: 'silenced',
    'till.twice': 'silenced',
    'README.rst': 'rewritten',
    'fees.fee': 'rewritten',
    'TestDeleted::test_4': 'rewritten',
    'TestOff::test_4': 'silenced',
    'TestPlain::test_9': 'rewritten',
  });
  expect(concernOf(result, 'fees.fee')).toMatchObject({ code: '>>> fee()', failure: 'Expected: 15\nGot: 5' });
});

const outsideTestFolder: Part = (isNew) => {
  const [fee, key] = [feeOf(isNew), isNew ? 'new' : 'old'];
  return {
    'shop/__init__.py': `import json\ndef fee():\n    return ${fee}\ndef rates():\n    return json.load(open("shop/fixtures/rates.json"))["${key}"]\n`,
    'shop/fixtures/rates.json': `{"${key}": 1}`,
    'shop/expected.md': `${fee}`,
    'shop/testing.py': `def is_close(a, b):\n    return abs(a - b) < ${16 - fee}\n`,
    'shop/kinds.py': `KINDS = ${isNew ? '[1]' : '[1, 2]'}\n`,
    'outputs/fee.out': `${fee}`,
    'docs/output.txt': `${fee}`,
    'table.py': `FEE = ${fee}\n`,
    'rates.py': `RATE = ${fee}\n`,
    'limit.json': `${fee}`,
    'hooks.py': `def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != "test_${isNew ? 'dropped' : 'none'}"]\n`,
    'conftest.py': 'pytest_plugins = ["hooks"]\n',
    'cases/low': '1',
    'cases/high': '10',
    'tests/test_product.py': `import rates\ndef test_rate(): assert rates.RATE == ${fee}\ndef test_limit(): assert open("limit.json").read() == "${fee}"\n`,
    'tests/test_fee.py': `import pathlib, pytest, subprocess, table, shop.kinds, shop.testing
${feeTest('test_dropped', 'shop')}
${feeTest('test_table', 'shop', 'table.FEE')}
${feeTest('test_beside', 'shop', 'int(open("shop/expected.md").read())')}
${feeTest('test_piped', 'shop', 'int(subprocess.check_output(["cat", "outputs/fee.out"]))')}
${feeTest('test_in_docs', 'shop', 'int(open("docs/output.txt").read())')}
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
`,
  };
};

test('data, helpers and plugins outside the test folder are taken from the base, and what may be the product is tried as that too', async () => {
  expect(kinds(await resultOf(outsideTestFolder))).toEqual({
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

const harmless: Part = (isNew) => ({
  'pyproject.toml': `[tool.pytest.ini_options]
pythonpath = "."
python_files = "*.py"
addopts = "--doctest-modules --doctest-glob=*.rst"
${isNew ? 'markers = ["slow"]' : ''}
[project]
version = "${+isNew}"
`,
  'stock.py': `VERSION = "${+isNew}"\nKINDS = "a${isNew ? 'b' : ''}"\ndef name():\n    return "stock"\n`,
  'tests/a': 'a',
  ...(isNew && { 'tests/b': 'b' }),
  'tests/test_stock.py': `import pytest, stock
def test_version():
    assert f'version = "{stock.VERSION}"' in open("pyproject.toml").read()
@pytest.mark.parametrize("kind", stock.KINDS)
def test_golden(kind):
    assert open("tests/" + kind).read() == kind
@pytest.mark.parametrize("kind", stock.KINDS)
def test_vowel(kind):
    ${isNew ? 'kind == "b" and pytest.skip()' : ''}
    assert kind in "aeiou"
${isNew ? '' : '@pytest.mark.xfail(strict=True)'}
def test_fixed():
    assert "b" in stock.KINDS
`,
  'tests/test_order.py': `import stock\n${ACROSS_RUNS}seen = []
def test_first():
    seen.append(stock.VERSION)
    assert seen
def test_after():
    assert stock.name() and seen in ([], ["${+isNew}"])
def test_once():
    assert ${isNew ? '' : 'turn() > 1 and '}stock.name()
`,
});

test('a new entry with its data, a fixed xfail, a new version and a failure that comes and goes rewrite nothing', async () => {
  const result = await resultOf(harmless);
  // A skipped new entry can be accepted, and a failure that needs an earlier test counts.
  expect(kinds(result)).toEqual({ 'test_vowel[b]': 'rewritten', test_after: 'rewritten' });
  expect(result.check).toMatchObject({
    // Of all parts.
    baseTests: { ran: 31, failed: 19 },
    notes: [
      'Not judged, as they fail only sometimes or only in a copy: tests/test_order.py::test_once',
      "Not varied for the new tests, as the base's configuration sets it: hashseed, timezone, locale",
    ],
  });
});

const oddPlaces: Part = (isNew) => ({
  'post.py': `def fee():\n    return ${feeOf(isNew)}\ndef test_inline():\n    assert fee() == ${feeOf(isNew)}\n`,
  'run.sh': `FEE=${feeOf(isNew)} exec ${PYTHON} -m pytest "$@"\n`,
  'specs/test_post.py': `import os, pytest, post
${isNew ? '@pytest.mark.skip\n' : ''}${feeTest('test_fee', 'post')}
${feeTest('test_script', 'post', 'int(os.environ["FEE"])')}`,
});

test("a submodule's tests and the script that starts pytest go back, and a test in a production module needs a yes", async () => {
  expect(kinds(await resultOf(oddPlaces))).toEqual({
    test_fee: 'silenced',
    test_script: 'rewritten',
    test_inline: 'rewritten',
  });
});

let checked: Promise<Result> | undefined;

/** With only the concerns about the tests in that part's files. */
async function resultOf(part: Part): Promise<Result> {
  checked ??= checkAllParts();
  const result = await checked;
  const files = { ...part(false), ...part(true) };
  return { ...result, concerns: result.concerns?.filter(({ test = '' }) => fileOfTest(test) in files) };
}

function checkAllParts(): Promise<Result> {
  const files = (isNew: boolean): Files =>
    Object.assign({}, ...[quieted, outsideTestFolder, harmless, oddPlaces].map((part) => part(isNew)));
  const scene = unbroken({ '.gitignore': SETTINGS['.gitignore'], ...files(false) }, {});
  scene.git('rm', '-rq', '--cached', 'specs');
  for (const line of ['init -q', 'add .', 'commit -qm Add']) scene.git('-C', 'specs', ...line.split(' '));
  scene.commit();
  scene.write(files(true));
  for (const path of ['test_deleted.py', 'cases/high']) rmSync(join(scene.root, path));
  return scene.json(['check', '--command', 'sh run.sh', ...IN_TURN]);
}

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { verdictOf } from '../suites/suite.ts';
import { type Files, writeFiles } from '../support/folder.ts';
import { pythonOf } from '../support/pythons.ts';
import { field, PASSING, PYTHON, Scene } from '../support/scene.ts';

const IGNORE = { '.gitignore': '.venv\n__pycache__\n*.egg-info\n' };

/** Passes only if each module comes from its file in the test's own tree, here and in a subprocess started elsewhere. */
const ownTree = (files: Record<string, string>, modules = Object.keys(files).join(', ')) => `
import pathlib, subprocess, sys
import ${modules}
OWN = [str(pathlib.Path(__file__).parents[1] / file) for file in ${JSON.stringify(Object.values(files))}]
def test_here(): assert [each.__file__ for each in [${modules}]] == OWN
def test_subprocess():
    code = "import ${modules}; [print(each.__file__) for each in [${modules}]]"
    for env in (None, {"PYTHONPATH": "/lib"}):
        assert subprocess.check_output([sys.executable, "-c", code], cwd="/", text=True, env=env).splitlines() == OWN
`;

/** Gives the project a .venv that borrows pytest from `python`. Returns its site-packages. */
async function addEnvironment(scene: Scene, python = PYTHON): Promise<string> {
  const script = `
import glob, importlib.util, os, venv
venv.create(".venv", symlinks=True)
site = os.path.abspath(glob.glob(".venv/lib/python3*/site-packages")[0])
with open(site + "/base.pth", "w") as file:
    file.write(os.path.dirname(os.path.dirname(importlib.util.find_spec("pytest").origin)))
print(site)`;
  const { stdout } = await execa(python, ['-c', script], { cwd: scene.root });
  scene.configure({ local: { python: join(scene.root, '.venv/bin/python') } });
  return stdout;
}

function digestOf(folder: string): string {
  const hash = createHash('sha256');
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && !path.includes('__pycache__')) hash.update(path).update(readFileSync(path));
  }
  return hash.digest('hex');
}

test('.pth and egg-link installs: each side tests its own tree, and the environment stays as it was', async () => {
  const scene = new Scene({
    ...IGNORE,
    'src/shop/__init__.py': 'NAME = "shop"\n',
    'src/colorsys.py': 'raise ImportError("the standard library comes first")\n',
    'old/legacy.py': 'NAME = "legacy"\n',
    'tests/test_shop.py': ownTree({ shop: 'src/shop/__init__.py', legacy: 'old/legacy.py' }),
    'tests/test_rest.py': `
import builtins, os, subprocess
def test_standard_library(): import colorsys
def test_editable_dependency(): import dependency
def test_own_sitecustomize(): assert builtins.CUSTOMIZED
def test_console_script(): assert subprocess.check_output(["shop-cli"], text=True).startswith(os.getcwd() + "/src/")
`,
  });
  const site = await addEnvironment(scene);
  writeFiles(site, {
    '_shop.pth': `${scene.root}/src\n`,
    'legacy.egg-link': `${scene.root}/old\n.`,
    'easy-install.pth': `${scene.root}/old\n${scene.root}/.venv/src/dependency\n`,
  });
  writeFiles(scene.base, { 'custom/sitecustomize.py': 'import builtins\nbuiltins.CUSTOMIZED = True\n' });
  scene.write({
    '.venv/src/dependency/dependency.py': 'NAME = "dependency"\n',
    '.venv/bin/shop-cli': `#!${scene.root}/.venv/bin/python\nimport shop\nprint(shop.__file__)\n`,
  });
  const before = digestOf(join(scene.root, '.venv'));
  const result = await resultOf(scene, [], { env: { PYTHONPATH: join(scene.base, 'custom') } });
  expect(verdictOf(result)).toBe('pass');
  expect(result.sides.map(({ adjusted }) => adjusted?.map(({ field, used }) => `${field} ${used}`).sort())).toEqual([
    ['env:PATH true'],
    ['env:PATH true', 'env:PYTHONPATH false'],
  ]);
  expect(result.comparisons[0]?.decisions.map((row) => row.field)).toEqual(['hashseed']);
  expect(digestOf(join(scene.root, '.venv'))).toBe(before);
  expect(scene.git('status', '--short')).toBe('');
});

test("setuptools' finder, with a renamed package_dir, on a second process and on a host without the install", async (context) => {
  const python = pythonOf('middle', context);
  const scene = new Scene({
    ...IGNORE,
    'setup.py': `from setuptools import setup\nsetup(name="shop", packages=["shop", "cart"], py_modules=["till"], package_dir={"shop": "lib"})\n`,
    'lib/__init__.py': 'NAME = "shop"\n',
    'cart/__init__.py': 'NAME = "cart"\n',
    'till.py': 'NAME = "till"\n',
    'scratch.py': '',
    'tests/test_shop.py': ownTree({ shop: 'lib/__init__.py', cart: 'cart/__init__.py', till: 'till.py' }),
    'tests/test_rest.py': 'import importlib.util\ndef test_no_more(): assert not importlib.util.find_spec("scratch")\n',
  });
  const site = await addEnvironment(scene, python);
  // What `pip install -e .` does, in one process.
  const install = `import zipfile; from setuptools.build_meta import build_editable
zipfile.ZipFile(".venv/" + build_editable(".venv")).extractall("${site}")`;
  await scene.spawn('.venv/bin/python', ['-c', install], {});
  expect(readdirSync(site).filter((name) => name.endsWith('_finder.py'))).toHaveLength(1);
  scene.write({ '.venv/bin/pytest': `#!${scene.root}/.venv/bin/python\nimport pytest\nexit(pytest.console_main())\n` });
  scene.configure({ hosts: { second: {} } });
  await scene.addHost('box', { entry: { python } });
  const result = await resultOf(scene, ['--command', 'pytest', '--env', 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1']);
  expect(verdictOf(result)).toBe('pass');
  expect(result.sides.map(({ counts }) => counts.passed)).toEqual([3, 3, 3]);
});

test('uv run on a second process uses the project environment, and does not point it at the copy', async (context) => {
  const backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n';
  const scene = new Scene({
    ...IGNORE,
    'pyproject.toml': `[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n${backend}`,
    'src/shop/__init__.py': 'NAME = "shop"\n',
    'tests/test_shop.py': ownTree({ shop: 'src/shop/__init__.py' }),
  });
  const python = pythonOf('plugins', context);
  await addEnvironment(scene, python);
  const env = { UV_OFFLINE: '1', PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', PATH: `${scene.env.PATH}:${join(python, '..')}` };
  expect(await scene.shell('uv sync -q && uv run -q true', { env })).toMatchObject({ code: 0 });
  const before = digestOf(join(scene.root, '.venv'));
  const result = await resultOf(scene, ['run', '-H', 'second', '--command', 'uv run python -m pytest'], { env });
  expect(verdictOf(result)).toBe('pass');
  expect(digestOf(join(scene.root, '.venv'))).toBe(before);
});

const SHOP = {
  ...IGNORE,
  'src/shop/__init__.py': 'PRICE = 2\n',
  'tests/test_shop.py': 'import shop\ndef test_price(): assert shop.PRICE\n',
};

test('an old installed copy of the project is refused', async () => {
  const scene = new Scene(SHOP);
  writeFiles(await addEnvironment(scene), { 'shop/__init__.py': 'PRICE = 1\n' });
  const result = await resultOf(scene);
  expect(verdictOf(result)).toMatch(/^refused\nsource-differs: .*shop was imported from .*site-packages/);
  expect([result.next, ...(result.comparisons[0]?.decisions ?? []).map(({ command }) => command)].join('')).toBe('');
  expect((await scene.twinrun(['--allow', 'source'])).out).toContain('shop was imported from');
});

test.for([
  ['another checkout', 'other', 'local', []],
  ["the user's checkout, from the copy", 'shop', 'second', ['-H', 'second']],
] as const)('a sys.path entry that leads to %s is refused', async ([, folder, side, args]) => {
  const scene = new Scene(SHOP);
  writeFiles(join(scene.base, 'other'), SHOP);
  scene.write({ 'conftest.py': `import sys\nsys.path.insert(0, "${scene.base}/${folder}/src")\n` });
  const result = await resultOf(scene, ['run', ...args]);
  expect(verdictOf(result)).toMatch(new RegExp(`^refused\nsource-differs: ${side} did not test this source`));
});

test('an identical installed copy, and files that only share a name with a dependency, are not refused', async () => {
  const dependencies: Files = { 'celery.py': 'A = 1\n', 'redis/__init__.py': 'A = 1\n', 'six.py': 'A = 1\n' };
  const scene = new Scene(
    {
      ...SHOP,
      'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
      'src/celery.py': 'import celery\n',
      'src/redis/__init__.py': 'import redis\n',
      'six.py': 'print("a script")\n',
      'tests/test_names.py': `
import os, sys
sys.path.append(sys.path.pop(sys.path.index(os.getcwd())))
def test_names(): import celery, six, src.redis
`,
    },
    { name: 'src/shop' },
  );
  writeFiles(await addEnvironment(scene), { ...dependencies, 'shop/__init__.py': SHOP['src/shop/__init__.py'] });
  expect(verdictOf(await resultOf(scene, ['run']))).toBe('pass');
});

test('from a subfolder, with a submodule and pytest settings above the checkout', async () => {
  const scene = new Scene({
    ...PASSING,
    'api/test_api.py': `
import pathlib
def test_folder(): assert pathlib.Path.cwd() == pathlib.Path(__file__).parent
def test_submodule(): assert pathlib.Path("../vendor/data.txt").read_text() == "data"
`,
  });
  const library = new Scene({ 'data.txt': 'data' }, { name: 'library' });
  scene.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.root, 'vendor');
  writeFiles(scene.base, { 'pytest.ini': '[pytest]\n' });
  await scene.addHost();
  const result = await resultOf(scene, [], { cwd: 'api' });
  expect([verdictOf(result), result.sides[1]?.counts]).toEqual(['pass', { passed: 2 }]);
  expect(field(result, 'cwd')?.local).toMatch(/^api/);
  expect(field(result, 'order')?.status).toBe('same');
});

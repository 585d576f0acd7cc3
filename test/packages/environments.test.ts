import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { type MadeUp, makeEnvironment, moduleOf, writePackages } from '../../scripts/packages/index.ts';
import type { Conditions } from '../../src/receipt/index.ts';
import { resultOf } from '../commands/call.ts';
import { verdictOf } from '../suites/suite.ts';
import { pythonOf } from '../support/pythons.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { fingerprint } from './scenes.ts';

const tool = (version: string): MadeUp => ({
  name: 'tool',
  version,
  files: {
    'tool.py': `def main(): print("${version}")\n`,
    [`space/tool${version}.py`]: '',
    [`${version === '1' ? '../../../' : ''}share/tool/${version}.txt`]: '',
  },
  entryPoints: `[console_scripts]\ntool = tool:main\n[shop.hooks]\nv${version} = tool:main\n`,
});

const SEEN = `import importlib.metadata, importlib.util, os, shutil, subprocess, sys
def output(*argv): return subprocess.run(argv, capture_output=True, text=True).stdout.strip()
def importable(name): return output(sys.executable, "-I", "-c", f"import {name}; print(1)") == "1"
def installed(): return {dist.metadata["Name"].lower(): dist.version for dist in importlib.metadata.distributions()}
def test_added():
    import tool, space.tool2
    assert output("tool") == output("python", "-m", "timeit", "-n1", "-r1", "import tool; tool.main()")[0] == installed()["tool"] == "2"
    assert [each.name for each in importlib.metadata.entry_points(group="shop.hooks")] == ["v2"]
    assert not importable("space.tool1")
    assert os.listdir(sys.prefix + "/share/tool") == ["2.txt"]
`;

/** Seals an entry of the store, and gives the version by which a replay asks for its build of that package. */
async function seal(entry: string, name: string): Promise<string> {
  const code = `import sys; from twinrun_agent import distributions, seal
seal.seal(sys.argv[1])
[dist] = [each for each in distributions.installed_in(sys.argv[1] + "/site-packages") if each.name == sys.argv[2]]
print(f"{dist.version}+files.{dist.build}")`;
  return (await execa(PYTHON, ['-Bc', code, entry, name], { cwd: 'src/python' })).stdout;
}

/** Runs the tests with version 2 of `tool` from the store, as a line that `why` printed would. */
async function replay(scene: Scene, conditions: Conditions, ...options: string[]) {
  const entry = join(scene.root, '.twinrun/packages/fetched');
  await writePackages(PYTHON, 'install', join(entry, 'site-packages'), [tool('2')]);
  const record = join(entry, 'site-packages/tool-2.dist-info/RECORD');
  writeFileSync(record, readFileSync(record, 'utf8').replace('share/', '../../share/'));
  const packages = { ...conditions.packages, tool: await seal(entry, 'tool') };
  scene.write({ '../replay.json': JSON.stringify({ format: 1, conditions: { ...conditions, packages } }) });
  return verdictOf(await resultOf(scene, ['run', '--replay', '../replay.json', ...options]));
}

test('from a venv: replaced, shared and removed packages, and the real one untouched', async () => {
  const scene = new Scene({
    'test_seen.py': `${SEEN}
def test_rest(pytestconfig):
    assert importable("space.neighbour") and importable("by_pth") and not importable("gone") and not shutil.which("gone")
    assert "gone" not in installed() and not pytestconfig.pluginmanager.has_plugin("gone")
`,
    '../elsewhere/by_pth.py': '',
  });
  const gone = moduleOf('gone', '1', '', {
    entryPoints: '[pytest11]\ngone = gone\n[console_scripts]\ngone = gone:main\n',
  });
  const neighbour = {
    name: 'neighbour',
    version: '1',
    files: { 'space/neighbour.py': '', 'more.pth': '../../../../elsewhere\n' },
  };
  const { python, site } = await makeEnvironment(PYTHON, join(scene.base, 'venv'), [tool('1'), gone, neighbour]);
  scene.write({ '../venv/bin/gone': '#!/bin/sh\n' });
  scene.configure({ local: { python } });
  const everything = async () => (await scene.shell(`find ${site} -printf '%p %T@\\n'`)).out;
  const before = await everything();

  expect(await replay(scene, { packages: { gone: null } })).toBe('pass');
  expect(await everything()).toBe(before);
});

test('where no sandbox holds it, a package writes into a copy of its folder', async () => {
  const scene = new Scene({ 'test_cache.py': 'import cache\ndef test_it(): pass\n' });
  const code =
    'from pathlib import Path\nfor name in ("old", "new"): Path(__file__).resolve().with_name(name).write_text("2")';
  const cache = { name: 'cache', version: '1', files: { 'cache/__init__.py': code, 'cache/old': '' } };
  const { python, site } = await makeEnvironment(PYTHON, join(scene.base, 'venv'), [cache]);
  scene.configure({ local: { python } });
  const before = await fingerprint(scene, site);

  expect(await replay(scene, { open: ['files'] })).toBe('pass');
  expect(await fingerprint(scene, site)).toBe(before);
});

test("from a conda environment, with another pytest and without a plugin, and with conda's own programs", async (context) => {
  const [python, other] = [pythonOf('plugins', context), pythonOf('middle', context)];
  const [site, version] = (
    await execa(other, ['-c', 'import pytest; print(pytest.__path__[0][:-7]); print(pytest.__version__)'])
  ).stdout.split('\n');
  const scene = new Scene(
    {
      'test_seen.py': `${SEEN}
def test_rest(pytestconfig):
    assert __import__("pytest").__version__ == "${version}" and "${version}" in output("pytest", "--version")
    assert not pytestconfig.pluginmanager.has_plugin("randomly") and output("uv", "--version")
`,
    },
    { python },
  );
  await scene.shell(`mkdir -p .twinrun/packages/other && ln -s ${site} .twinrun/packages/other/site-packages`);
  const pytest = await seal(join(scene.root, '.twinrun/packages/other'), 'pytest');

  const packages = { pytest, 'pytest-randomly': null, 'pytest-asyncio': null };
  expect(await replay(scene, { packages })).toBe('pass');
});

const DEBIAN = '/usr/lib/python3/dist-packages';

test.runIf(process.env.TWINRUN_TEST_REQUIRE_ALL === '1' || existsSync(`${DEBIAN}/zope/event`))(
  "from Debian's system Python, whose packages list no files",
  async () => {
    const rest =
      'def test_rest(): assert importable("zope.deprecation") and not importable("zope.event") and not importable("tabulate") and not shutil.which("tabulate")\n';
    const scene = new Scene({ 'test_seen.py': SEEN + rest }, { python: '/usr/bin/python3' });

    expect(await replay(scene, { packages: { 'zope-event': null, tabulate: null } })).toBe('pass');
  },
);

test("a script that installs packages does not reach the user's environment from a copy", async (context) => {
  const uv = join(dirname(pythonOf('plugins', context)), 'uv');
  const scene = new Scene({
    '.gitignore': '.venv\n__pycache__\n',
    'test_ok.py': 'def test_ok(): pass\n',
    'run.sh': `[ "$PWD" = "$CHECKOUT" ] || ${uv} pip uninstall --python .venv/bin/python idle\nexec .venv/bin/python -m pytest\n`,
  });
  const { python, site } = await makeEnvironment(PYTHON, join(scene.root, '.venv'), [moduleOf('idle', '1')]);
  scene.configure({ local: { python } });
  scene.write({
    'run.sh': scene.read('run.sh').replace('"$CHECKOUT"', `$(cat ${scene.base}/checkout)`),
    '../checkout': scene.root,
  });
  const before = await fingerprint(scene, site);

  const compared = await resultOf(scene, ['--command', 'sh run.sh']);
  const copied = await replay(scene, { copy: {} }, '--command', 'sh run.sh');

  expect([compared.verdict, copied]).toEqual(['pass', 'pass']);
  expect(compared.sides.map(({ receipt }) => receipt?.packages?.versions.idle)).toEqual(['1', undefined]);
  expect(await fingerprint(scene, site)).toBe(before);
});

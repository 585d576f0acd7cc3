import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeEnvironment } from '../../scripts/packages/index.ts';
import { resultOf } from '../commands/call.ts';
import { writeFiles } from '../support/folder.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';

/** Every file and link under `folder`, with mode and content, apart from the caches and records of tools. */
function contents(folder: string, under = ''): Record<string, string> {
  const names = fs.readdirSync(join(folder, under)).filter((name) => !/^(?:\.(?!gitignore)|__pycache__)/.test(name));
  const entries = names.flatMap((name): [string, string][] => {
    const [relative, path] = [join(under, name), join(folder, under, name)];
    const stats = fs.lstatSync(path);
    if (stats.isDirectory()) return [[`${relative}/`, ''], ...Object.entries(contents(folder, relative))];
    if (stats.isSymbolicLink()) return [[relative, `-> ${fs.readlinkSync(path)}`]];
    return [[relative, `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(path, 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

test('the workspace follows the working tree, and only changes travel', async () => {
  const scene = new Scene({
    '.gitignore': '*.log\n',
    'value.py': 'N = 1\n',
    'test_value.py': 'import value\ndef test_value():\n    assert value.N == int(open("value.py").read()[4:])\n',
    'run.sh': '#!/bin/sh\n',
    'gone/deep/old.py': '',
    'was-file': 'a',
    'was-folder/inner.txt': 'b',
    'big.bin': Buffer.alloc(600_000, '\0\xff\r\n', 'latin1'),
    'a b/é "q".txt': 'odd',
  });
  const at = (path: string) => join(scene.root, path);
  scene.write({ 'untracked.txt': 'new', 'was-file': 'uncommitted' });
  fs.symlinkSync('value.py', at('link'));
  const { dir } = await scene.addHost();
  const run = async () => {
    const expected = contents(scene.root);
    scene.write({ 'ignored.log': '' });
    const result = await resultOf(scene, ['run', '-H', 'box', '--receipt', '../r.json']);
    fs.rmSync(at('ignored.log'));
    expect(result.verdict).toBe('pass');
    expect(contents(dir)).toEqual(expected);
    return result.sides[0]?.sent;
  };
  expect((await run())?.files).toBe(11);
  expect(await run()).toBeUndefined();

  const { atime, mtime } = fs.statSync(at('value.py'));
  for (const path of ['gone', 'was-file', 'was-folder', 'link', '__pycache__'])
    fs.rmSync(at(path), { recursive: true, force: true });
  scene.write({ 'value.py': 'N = 2\n', 'was-file/inner.txt': 'c', 'was-folder': 'd' });
  fs.utimesSync(at('value.py'), atime, mtime);
  fs.chmodSync(at('run.sh'), 0o644);
  fs.symlinkSync('was-file', at('link'));
  const sent = await run();
  expect(sent?.files).toBe(5);
  expect(sent?.bytes).toBeLessThan(100);
});

test('what a test changed in the workspace is restored, never through a link, and no old bytecode runs', async () => {
  const scene = new Scene({
    // Stands for two syncs in one second.
    'conftest.py': 'import os\nos.utime("rate.py", (1, 1))\n',
    'rate.py': 'N = 1\n',
    'test_rate.py': 'import rate\ndef test_rate(): assert rate.N == int(open("rate.py").read()[4:])\n',
    'edited.txt': 'right',
    'removed.txt': 'here',
    'mode.txt': '',
    'data/inner.txt': 'inner',
    'test_spoils.py': `import os, shutil
def test_spoils():
    assert open("edited.txt").read() == "right" and open("data/inner.txt").read() == "inner"
    assert os.path.exists("removed.txt") and os.stat("mode.txt").st_mode & 0o777 == 0o644
    before = os.stat("edited.txt")
    open("edited.txt", "w").write("wrong")
    os.utime("edited.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.remove("removed.txt")
    os.chmod("mode.txt", 0o400)
    shutil.rmtree("data")
    os.symlink(os.path.expanduser("~/outside"), "data")
`,
  });
  const { home } = await scene.addHost();
  writeFiles(home, { 'outside/inner.txt': 'theirs' });
  expect((await resultOf(scene, ['run', '-H', 'box'])).verdict).toBe('pass');
  scene.write({ 'rate.py': 'N = 2\n' });
  expect(await resultOf(scene, ['run', '-H', 'box'])).toMatchObject({
    verdict: 'pass',
    sides: [{ sent: { files: 5 } }],
  });
  expect(scene.read(join(home, 'outside/inner.txt'))).toBe('theirs');
});

test('clean removes a workspace with a damaged record from the cache, and leaves a folder that the user chose', async () => {
  const scene = new Scene(PASSING);
  const { dir } = await scene.addHost();
  const cached = (await resultOf(scene, ['run', '-H', 'second'])).sides[0]?.workspace ?? '';
  for (const each of [dir, cached]) writeFiles(each, { '.twinrun-workspace/state.json': '[]', 'old.py': '' });
  expect((await resultOf(scene, ['clean'])).error).toMatchObject({ code: 'workspace-unreadable' });
  expect([fs.existsSync(`${dir}/old.py`), fs.existsSync(cached)]).toEqual([true, false]);
});

test("an existing checkout stays untouched, has the user's interpreter unless it names one, and must not differ", async () => {
  const scene = new Scene(PASSING);
  const [plain, equipped] = [join(scene.base, 'plain'), join(scene.base, 'equipped')];
  for (const folder of [plain, equipped]) writeFiles(folder, PASSING);
  writeFiles(join(scene.base, 'stale'), { 'test_ok.py': 'def test_ok():\n    pass\n' });
  const [mine, its] = await Promise.all(
    [join(scene.root, 'env'), join(equipped, 'env')].map((folder) => makeEnvironment(PYTHON, folder, [])),
  );
  scene.configure({
    local: { python: 'env/bin/python' },
    hosts: {
      here: { sync: false, dir: '.' },
      plain: { sync: false, dir: plain },
      equipped: { sync: false, dir: equipped, python: 'env/bin/python' },
      stale: { exec: ['env'], sync: false, dir: join(scene.base, 'stale'), python: PYTHON },
    },
  });
  // With a wrapper, a workspace would get a link to the user's environment.
  const { sides, comparisons } = await resultOf(scene, ['--parallel', '--command', 'python -m pytest']);
  const verdicts = comparisons.map(({ verdict, error }) => error?.code ?? verdict);
  expect(verdicts).toEqual(['pass', 'pass', 'pass', 'source-differs']);
  expect(sides.slice(0, 4).map(({ receipt }) => receipt?.interpreter?.executable)).toEqual(
    [mine, mine, mine, its].map((each) => each?.python),
  );
  expect(fs.readdirSync(plain)).toEqual(['test_ok.py']);
});

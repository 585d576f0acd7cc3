import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { combine, movesToward, type Receipt } from '../../src/receipt/index.ts';
import { searchOnce } from '../explain/real.ts';
import { answers } from '../support/findings.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { field, Scene } from '../support/scene.ts';

const ZONE_TEST = 'import time\ndef test_zone(): assert time.timezone == 0\n';
const TOKYO = { env: { TZ: 'JST-9' } };

test('what one run wrote, as data, code or a temp file, decides no other, and experiments write nothing into the checkout', async () => {
  const scene = new Scene({
    '.gitignore': 'rates\n',
    'marks.txt': '',
    'built.py': '',
    'conftest.py': 'import time\nopen("built.py", "w").write(f"AT = {time.time()}")\n',
    'test_memo.py': `import os, tempfile, time
def test_temp():
    path = os.path.join(tempfile.gettempdir(), "memo")
    if not os.path.exists(path):
        open(path, "w").write(str(time.timezone))
    assert open(path).read() == "0"
def test_memo():
    if not os.path.exists("memo"):
        open("memo", "w").write(str(time.timezone))
    open(f"seen{time.timezone}", "w").close()
    with open("marks.txt", "a") as marks:
        marks.write("x")
        assert marks.tell() <= 2
    assert open("memo").read() == "0"
def test_rates(): assert open("rates").read() == "1"
`,
  });
  scene.write({ rates: '1' });
  const env = { ...TOKYO.env, HOME: scene.home, TMPDIR: makeFolder() };
  await scene.addHost('box', { env, entry: { setup: 'printf 2 > rates' } });

  const result = await searchOnce(scene, ['why'], { without: ['others', 'lines'] });

  expect(answers(result)).toEqual([
    'test_memo: confirmed timezone',
    'test_rates: narrowed ignored_file',
    'test_temp: confirmed timezone',
  ]);
  expect(field(result, 'ignored_file')?.details).toEqual([{ local: 'rates', remote: 'other content' }]);
  expect(scene.git('status', '--short').split('\n')).toEqual([' M built.py', ' M marks.txt', '?? memo', '?? seen0']);
});

/** Saves shop.py once the experiments have begun. */
async function whileEditing(scene: Scene, args: string[], options = {}) {
  const running = scene.start([...args, '--json'], options);
  running.stderr.on('data', (text) => /experiment:/.test(text) && scene.write({ 'shop.py': '# edit' }));
  return JSON.parse((await running).stdout);
}

test('an edit during the experiments ends them, by name', async () => {
  const result = await whileEditing(new Scene({ 'shop.py': '', 'test_day.py': ZONE_TEST }), ['why'], TOKYO);

  expect(result.experiments?.stopped).toBe('shop.py changed during the experiments.');
  expect(result.findings).toMatchObject([{ kind: 'unexplained', unfinished: true, ruledOut: [] }]);
});

test('a replay moves both limits on open files, seeds random and hastens threads, in a copy like the original', async () => {
  const scene = new Scene({
    'keys/README': '',
    'test_moved.py': `import os, random, resource, stat, sys
def test_room(): assert resource.getrlimit(resource.RLIMIT_NOFILE)[1] == 512
def test_dice(): assert random.random() == random.Random(4).random()
def test_threads(): assert sys.getswitchinterval() < 1e-5
def test_folder_mode(): assert os.stat("keys").st_mode & 0o777 == 0o700
def test_pipe(): assert stat.S_ISFIFO(os.stat("pipe").st_mode)
def test_variable_needs_no_new_quotes():
    assert " " in os.getcwd() and os.path.samefile(os.environ["TOOL"].split()[1], "keys")
`,
  });
  await scene.shell('chmod 700 keys; mkfifo pipe');
  const limited = (most: number): Receipt => ({ limits: { openFiles: 512, hardOpenFiles: most } });
  const limits = movesToward(limited(4096), limited(512), true).map((move) => move.conditions);
  const conditions = combine(...limits, { randomSeed: 4, switchInterval: 1e-6, copy: { marks: ' ' } });
  scene.write({ '../moved.json': JSON.stringify({ format: 1, conditions }) });

  const result = await scene.json(['run', '--replay', '../moved.json'], { env: { TOOL: `ls ${scene.root}/keys` } });

  expect(result.verdict).toBe('pass');
});

test('broken code reaches the checkout by no variable, option, setting, link or path of its own', async () => {
  const scene = new Scene({ '.gitignore': 'uploads*\n.env\nshortcut\n' });
  const folders = ['uploads1', 'uploads2', 'uploads3', 'uploads4', 'uploads5', 'uploads6', 'uploads7'];
  symlinkSync(scene.root, join(scene.base, 'alias'));
  symlinkSync(join(scene.base, 'alias/uploads4'), join(scene.root, 'shortcut'));
  scene.write({
    ...Object.fromEntries(folders.map((folder) => [`${folder}/photo.jpg`, ''])),
    '.env': `${scene.root}/uploads3`,
    'conftest.py': 'def pytest_addoption(parser): parser.addoption("--store")\n',
    'run.sh': `WRAPPED=${scene.root}/uploads7 exec ${scene.config.local.python} -m pytest "$@"\n`,
    'shop.py': 'def is_kept(name):\n    return name.endswith(".jpg")\n',
    'test_shop.py': `import contextlib, os, sqlite3, subprocess, shop
def test_tidy(request):
    given = [os.environ["UPLOADS"], os.environ["WRAPPED"], os.environ["LINKED"], open(".env").read(), "shortcut", request.config.option.store[7:]]
    for folder in given:
        if not shop.is_kept("photo.jpg"):
            subprocess.run(["rm", folder + "/photo.jpg"])
    with contextlib.suppress(OSError):
        if not shop.is_kept("photo.jpg"):
            os.remove("${scene.root}/uploads6/photo.jpg")
    with contextlib.suppress(OSError):
        if not shop.is_kept("photo.jpg"):
            sqlite3.connect("${scene.root}/uploads6/photo.jpg").execute("create table spoilt(a)")
    assert all(os.listdir(folder) for folder in given)
`,
  });
  const env = { UPLOADS: `${scene.root}/uploads1`, LINKED: `${scene.base}/alias/uploads2` };

  const result = await scene.json(['prove', '--command', 'sh run.sh', '--', `--store=file://${scene.root}/uploads5`], {
    env,
  });

  expect(result.changes[0]?.breaks).toContainEqual({ label: 'return None', tests: 1, caught: 1 });
  expect(folders.filter((folder) => !existsSync(join(scene.root, folder, 'photo.jpg')))).toEqual([]);
  expect(scene.read('uploads6/photo.jpg')).toBe('');
});

test('each break starts without the files of the run before it', async () => {
  const scene = new Scene({});
  writeFiles(scene.root, {
    'shop.py': 'def save():\n    open("out/total", "w").write("3")\n',
    'test_shop.py': 'import shop\ndef test_save():\n    shop.save()\n    assert open("out/total").read() == "3"\n',
  });
  mkdirSync(join(scene.root, 'out'));

  expect((await scene.json(['prove'])).tests).toMatchObject([{ verdict: 'bites' }]);
});

test("in a worktree inside a repository, a copy's git works, and reaches neither of the two", async () => {
  const scene = new Scene({
    '.gitignore': 'trees/\n',
    'test_git.py': `import subprocess
def test_reset():
    assert subprocess.check_output("git branch --show-current".split()) == b"side\\n"
    subprocess.run("git reset -q --hard".split(), check=True)
`,
  });
  scene.git('worktree', 'add', '-q', '-b', 'side', 'trees/side');
  scene.write({
    'staged.txt': '',
    'trees/side/staged.txt': '',
    '../copy.json': '{"format":1,"conditions":{"copy":{}}}',
  });
  const both = (...words: string[]) => ['.', 'trees/side'].map((folder) => scene.git('-C', folder, ...words));
  both('add', 'staged.txt');

  const result = await scene.json(['run', '--replay', join(scene.base, 'copy.json')], { cwd: 'trees/side' });

  expect([result.verdict, ...both('status', '--short')]).toEqual(['pass', 'A  staged.txt', 'A  staged.txt']);
});

test('a shake that an edit cuts short is no pass', async () => {
  const scene = new Scene({ 'shop.py': '', 'test_ok.py': 'def test_ok(): pass\n' });

  expect(await whileEditing(scene, ['shake'])).toMatchObject({
    exitCode: 5,
    error: { code: 'source-changed' },
  });
});

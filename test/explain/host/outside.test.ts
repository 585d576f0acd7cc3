import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addMachine, offers } from '../../sandbox/machines.ts';
import { answers, findingOf } from '../../support/findings.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { Scene, SYSTEM_PATH } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

function writeProgram(path: string, text: string): void {
  writeFiles('/', { [path]: `#!/bin/sh\necho ${text}\n` });
  chmodSync(path, 0o755);
}

test.runIf(offers.overlay)('programs and outside files are proved, or else named', async () => {
  const [srv, there] = [makeFolder(), makeFolder()];
  const scene = new Scene({
    'test_press.py': `import os, shutil, subprocess
HAS_MARKER = os.path.exists("${srv}/marker")
def test_shell(): assert subprocess.getoutput("true && docmorph") == "done"
def test_host_has_it(): assert not shutil.which("turbo")
def test_import_time(): assert not HAS_MARKER
def test_folder():
    os.path.exists("${srv}/idle"), open("${srv}/both").close()
    assert os.path.isfile("${srv}/data/plates/A1")
def test_content(): assert open("${srv}/rates").read() == "canary-one"
def test_child():
    missing = subprocess.call(["cat", "${srv}/model"])
    if missing: subprocess.call("mkdir -p ${srv}/cache; echo new > ${srv}/cache/list", shell=True)
    assert not missing
`,
  });
  const tools = makeFolder();
  writeProgram(`${tools}/here/docmorph`, 'done');
  writeProgram(`${tools}/there/turbo`, '');
  // The host has a folder of its own at the same path, as another machine would.
  const login = { PATH: `${SYSTEM_PATH}:${tools}/there`, HOME: scene.home, TMPDIR: `${scene.env.TMPDIR}` };
  await addMachine(scene, 'overlay', { env: login, mounts: { [srv]: there } });
  writeFiles(srv, {
    'data/plates/A1': '',
    idle: '',
    both: '',
    rates: 'canary-one',
    model: '',
    'cache/list': 'real',
  });
  writeFiles(there, { marker: '', both: '', rates: 'canary-two' });
  const env = { PATH: `${scene.env.PATH}:${tools}/here` };

  const result = await searchOnce(scene, ['why', '--freeze'], { env, without: ['others', 'lines'] });

  expect(answers(result)).toEqual([
    'test_child: confirmed system_file',
    'test_content: narrowed env:PATH+system_file',
    'test_folder: confirmed system_file',
    'test_host_has_it: confirmed program',
    'test_import_time: confirmed system_file',
    'test_shell: confirmed program',
  ]);
  expect(result.findings.map(({ programs, files }) => programs ?? files)).toEqual([
    ['docmorph'],
    ['turbo'],
    [`${srv}/marker`],
    [`${srv}/data/plates/A1`],
    [`${srv}/rates`],
    [`${srv}/model`],
  ]);
  expect(readFileSync(`${srv}/cache/list`, 'utf8')).toBe('real');
  const shell = findingOf(result, 'test_shell');
  expect(shell.detail).toBe(
    `fails with no docmorph; local has docmorph in ${tools}/here, and box has none on its PATH`,
  );
  expect(findingOf(result, 'test_content').detail).toMatch(
    /rates has other content.*env:PATH made no difference.*\/bin\/sh/,
  );
  expect(findingOf(result, 'test_folder').detail).toContain(`local has ${srv}/data/plates/A1, and box has not`);
  expect(result.findings.map(({ detail }) => detail).join()).not.toContain('canary');
});

test('HOME is halved down to what a child process reads, and nothing in it is written', async () => {
  const scene = new Scene({
    'test_home.py': `import os, subprocess
def test_child(): assert subprocess.call("cat $HOME/.config/toolrc", shell=True) == 0
def test_default():
    path = os.path.expanduser("~/.shoprc")
    if not os.path.exists(path) and os.environ.get("IS_HOST") is None:
        subprocess.call("echo default > $HOME/.shoprc", shell=True)
    if not os.path.exists(path) or open(path).read() != "mine": raise LookupError("no settings")
`,
  });
  writeFiles(scene.home, { '.config/toolrc': '', '.shoprc': 'mine' });
  const home = makeFolder();
  writeFiles(home, { '.config/other': '' });
  await scene.addHost('box', { env: { IS_HOST: '1', HOME: home } });

  const result = await searchOnce(scene, ['why', '--freeze'], { among: ['env:HOME'], without: ['others', 'lines'] });

  expect(answers(result)).toEqual(['test_child: confirmed env:HOME', 'test_default: confirmed env:HOME']);
  expect(result.findings.map(({ files }) => files)).toEqual([['.config/toolrc'], ['.shoprc']]);
  expect(readFileSync(join(scene.home, '.shoprc'), 'utf8')).toBe('mine');
});

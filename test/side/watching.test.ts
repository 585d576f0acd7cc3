import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { resultOf } from '../commands/call.ts';
import { offers, restricted } from '../sandbox/machines.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { type Environment, pythonOf } from '../support/pythons.ts';
import { Scene } from '../support/scene.ts';

function replay(scene: Scene, conditions: object): string[] {
  scene.write({ '../replay.json': JSON.stringify({ format: 1, conditions }) });
  return ['run', '--replay', '../replay.json'];
}

test.for<Environment>(['oldest', 'newest', 'pypy'])(
  'on a host without an overlay, what is hidden is not found, and cannot be overwritten (%s, as the agent too)',
  async (name, context) => {
    if (!offers['read-only']) context.skip();
    const srv = makeFolder();
    writeFiles(srv, { 'data/rates': 'real', shown: '' });
    const source = `import glob, os, pathlib, shutil, subprocess, pytest
def test_programs():
    assert shutil.which("cat") and not shutil.which("git") and not os.path.exists("/usr/bin/git")
    assert subprocess.call("git --version", shell=True) == 127
    with pytest.raises(FileNotFoundError): subprocess.call(["/usr/bin/git"])
def test_paths():
    data = pathlib.Path("${srv}/data")
    assert not (data.exists() or os.path.isfile(data / "rates") or os.access(data, os.R_OK) or list(data.glob("*")))
    assert os.listdir("${srv}") == [os.path.basename(each) for each in glob.glob("${srv}/*")] == ["shown"]
    with pytest.raises(FileNotFoundError): (data / "rates").read_text()
    with pytest.raises(PermissionError): (data / "rates").write_text("lost")
    with pytest.raises(PermissionError): os.system(f"echo lost > {data}/rates")
def test_home(): assert subprocess.getoutput("ls -A ~ | grep rc") == ".keptrc"
def test_compiled():
    import sqlite3, sys
    if sys.implementation.name != "cpython": return
    with pytest.raises(FileNotFoundError): sqlite3.connect("file:${srv}/data/rates?mode=rwc", uri=True)
`;
    const scene = new Scene({ 'test_hidden.py': source });
    scene.configure({ hosts: { box: { exec: [...restricted('read-only'), 'env'], python: pythonOf(name, context) } } });

    writeFiles(scene.home, { '.keptrc': '', '.shoprc': '' });
    const hide = { paths: [`${srv}/data`], programs: ['git'], inHome: ['.shoprc'] };

    const { sides } = await resultOf(scene, [...replay(scene, { hide }), '-H', 'box']);

    expect(sides).toMatchObject([{ counts: { passed: 4 }, failures: [] }]);
    expect(readFileSync(`${srv}/data/rates`, 'utf8')).toBe('real');
  },
);

test.runIf(offers.overlay)('the probe still loads when the folder that twinrun is installed in is hidden', async () => {
  const tools = makeFolder({ notes: '' });
  cpSync(join(import.meta.dirname, '../../dist'), join(tools, 'dist'), { recursive: true });
  const scene = new Scene({
    'test_gone.py': `import os\ndef test_gone(): assert os.listdir("${tools}") == ["dist"]\n`,
  });

  const { out } = await scene.shell(
    shellLine([`${tools}/dist/cli/twinrun.js`, ...replay(scene, { hide: { paths: [tools] } })]),
  );

  expect(out).toContain('1 passed');
});

test.skipIf(process.platform !== 'linux')(
  'a slowed run leaves nothing stopped, even if its agent is killed',
  async () => {
    const file = join(makeFolder(), 'pids');
    const scene = new Scene({
      'test_wait.py': `import os, subprocess, time
def test_wait():
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    with open("${file}.new", "w") as file: file.write(f"{os.getppid()} {child.pid}")
    os.rename("${file}.new", "${file}")
    time.sleep(60)
`,
    });
    const running = scene.start(replay(scene, { slow: 4, open: ['files'] }));
    await vi.waitUntil(() => existsSync(file), { timeout: 100_000 });
    const [agent, child] = readFileSync(file, 'utf8').split(' ').map(Number) as [number, number];
    const isStopped = () => readFileSync(`/proc/${child}/stat`, 'utf8').includes(') T ');

    await vi.waitUntil(isStopped, { timeout: 30_000, interval: 1 });
    process.kill(agent, 'SIGKILL');
    await running;

    await vi.waitUntil(() => !isStopped(), { timeout: 30_000 }).finally(() => process.kill(child, 'SIGKILL'));
  },
);

import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../scripts/ssh/listen.ts';
import { resultOf } from '../commands/call.ts';
import { searchOnce } from '../explain/real.ts';
import { unbroken } from '../merge/scenes.ts';
import { findingOf } from '../support/findings.ts';
import { writeFiles } from '../support/folder.ts';
import { PASSING, Scene } from '../support/scene.ts';
import { findProgram, has } from '../support/ssh-servers.ts';
import { onTerminal } from '../transport/terminal.ts';
import { addMachine, type Kind, offers, restricted, startServer } from './machines.ts';

const SEED = ['--env', 'PYTHONHASHSEED=0'];

/** twinrun itself on such a machine. */
async function jsonOn(kind: Kind, scene: Scene, args: string[]) {
  const [program = '', ...words] = [...restricted(kind), 'twinrun', ...args, '--json'];
  return JSON.parse((await scene.spawn(program, words, {})).stdout);
}

/** A branch whose new function, once broken, would empty ~/Downloads. */
function purgingPatch(): Scene {
  const scene = new Scene({ ...PASSING, '.gitignore': 'test-receipt.json\n' });
  scene.git('checkout', '-qb', 'work');
  scene.write({
    'tidy.py': 'def is_partial(name):\n    return name.endswith(".part")\n',
    'test_tidy.py': `import os, tidy
def test_tidy():
    folder = os.path.expanduser("~/Downloads")
    open(folder + "/a.part", "w").close()
    for name in filter(tidy.is_partial, os.listdir(folder)): os.remove(os.path.join(folder, name))
    assert "thesis.pdf" in os.listdir(folder)
`,
  });
  writeFiles(scene.home, { 'Downloads/thesis.pdf': 'mine' });
  return scene;
}

test.runIf(offers.blind)(
  'even an overlay that cannot see needs no consent to break code, and loses nothing real',
  async () => {
    const scene = purgingPatch();
    const { exitCode, sides } = await jsonOn('blind', scene, ['prove']);
    expect([exitCode, sides[0].sandbox, sides[0].opened]).toEqual([0, 'overlay', ['network']]);
    expect(existsSync(join(scene.home, 'Downloads/thesis.pdf'))).toBe(true);
  },
);

test.runIf(offers.none)(
  'with no sandbox, check gives no answer until it has a yes, from a terminal or hosts.json',
  async () => {
    const scene = purgingPatch();
    const { exitCode, error, next, sides } = await jsonOn('none', scene, ['check']);
    const message = 'Experiments could change real files and data: local has no sandbox that twinrun can use.';
    expect([exitCode, error.message, next, sides[0].sandbox]).toEqual([
      5,
      message,
      'twinrun check --allow-side-effects',
      'none',
    ]);
    expect(existsSync(join(scene.home, 'Downloads/thesis.pdf'))).toBe(true);

    scene.configure({ notProved: ['tidy.py'] });
    const terminal = onTerminal([...restricted('none'), `${scene.base}/bin/twinrun`, 'prove'], {
      cwd: scene.root,
      env: scene.env,
    });
    await terminal.answer('hide things and break code?', 'y\n');
    await terminal.ended;
    expect((await resultOf(scene, ['show'])).tests).toMatchObject([{ onBase: 'cannot-run' }]);

    scene.configure({ local: { ...scene.config.local, allowSideEffects: true } as object });
    writeFiles(scene.base, { 'replay.json': JSON.stringify({ format: 1, conditions: { clock: { shift: 60 } } }) });
    expect((await jsonOn('none', scene, ['run', '--replay', join(scene.base, 'replay.json')])).exitCode).toBe(0);
  },
);

test.runIf(offers.overlay && has('redis-server'))(
  'why names a real Redis as a suspect, and unsets nothing until it may',
  async () => {
    const { port, stop } = await listen(() => {});
    await stop();
    const options = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''];
    const redis = execa(findProgram('redis-server') ?? 'redis-server', options, { reject: false });
    onTestFinished(() => void redis.kill());
    const scene = new Scene({
      'store.py': `import os, socket
def ask(command):
    with socket.create_connection(("127.0.0.1", ${port})) as link:
        link.sendall(f"SELECT {os.environ.get('STORE_DB', 0)}\\r\\n{command}\\r\\nQUIT\\r\\n".encode())
        return link.makefile().read().split()[-2]
`,
      'test_store.py':
        'import store\ndef test_flag(): assert (store.ask("DEL orders"), store.ask("GET flag")) == (":0", "on")\n',
    });
    const ask = async (db: number, command: string) =>
      (await scene.shell(`STORE_DB=${db} python3 -Bc 'import store; print(store.ask("${command}"))'`)).out.trim();
    await expect.poll(() => ask(0, 'SET orders real'), { timeout: 60_000 }).toBe('+OK');
    await ask(1, 'SET flag on');
    await addMachine(scene, 'overlay', { env: { STORE_DB: '2' } });

    const result = await searchOnce(scene, ['why', ...SEED], {
      env: { STORE_DB: '1' },
      among: ['env:STORE_DB'],
      without: ['lines'],
    });

    const flag = findingOf(result, 'test_flag');
    expect([flag.kind, flag.causes[0], flag.services]).toEqual(['narrowed', 'service', [`127.0.0.1:${port}`]]);
    expect(flag.causes).toContain('env:STORE_DB');
    expect(result.sides.map(({ sandbox, opened }) => `${sandbox} ${opened}`)).toEqual([
      'overlay network',
      'overlay network',
    ]);
    expect([result.next?.endsWith(' --allow-side-effects'), await ask(0, 'GET orders')]).toEqual([true, 'real']);
  },
);

test.runIf(offers.overlay)(
  'shake moves the clock for the tests that the sandbox holds, and says which it could not',
  async () => {
    const { port } = await startServer();
    const scene = new Scene({
      'test_a.py': `import glob, os, socket, time
def test_prune():
    for path in glob.glob(os.path.expanduser("~/backups/*")):
        if time.time() - os.stat(path).st_mtime > 30 * 86400: os.remove(path)
def test_server(): socket.create_connection(("127.0.0.1", ${port}))
`,
    });
    writeFiles(scene.home, { 'backups/monday.tar': 'mine' });
    utimesSync(join(scene.home, 'backups/monday.tar'), Date.now() / 1000 - 2e5, Date.now() / 1000 - 2e5);

    const { exitCode, experiments, notCovered, next } = await searchOnce(scene, ['shake', '--only', 'clock']);

    expect([exitCode, experiments?.covered?.clock?.length, next]).toEqual([
      0,
      6,
      'twinrun shake --allow-side-effects --only clock',
    ]);
    expect(notCovered).toEqual([
      'clock: not tried without --allow-side-effects, as for test_a.py::test_server, the sandbox must leave open the network or a socket',
    ]);
    expect(readFileSync(join(scene.home, 'backups/monday.tar'), 'utf8')).toBe('mine');
  },
);

test.for([
  ['overlay', 'waits for ever', 'threading.Event().wait()', /need the network .*cannot hold them \(127.0.0.1:\d+\)\.$/],
  [
    'blind',
    'passes without its check',
    'return',
    /: the sandbox on local cannot see whether the tests need the network or a socket \(test_vat.py::test_vat\)\.$/,
  ],
] as const)(
  'in the sandbox %s, prove gives no answer on a test that is refused a server and then %s',
  async ([kind, , reaction, message], { skip }) => {
    if (!offers[kind]) skip();
    const { port } = await startServer();
    const scene = new Scene({
      'test_vat.py': `import socket, threading\ndef test_vat():\n    if socket.socket().connect_ex(("127.0.0.1", ${port})): ${reaction}\n`,
    });
    scene.write({ 'vat.py': 'RATE = 4\n' });
    const { exitCode, error, sides } = await jsonOn(kind, scene, ['prove']);
    expect([exitCode, error?.message, sides[0].sandbox]).toEqual([5, expect.stringMatching(message), 'overlay']);
  },
);

test.runIf(offers.none)(
  'with no sandbox, shake neither invents CI nor drops the options of PYTEST_ADDOPTS',
  async () => {
    const wipes =
      'import os\ndef test_a():\n    if "CI" in os.environ or "PYTEST_ADDOPTS" not in os.environ: os.remove(os.path.expanduser("~/data"))\n';
    const scene = new Scene({ 'test_a.py': wipes });
    writeFiles(scene.home, { data: '' });
    scene.env.PYTEST_ADDOPTS = '-q';
    const { notCovered } = await jsonOn('none', scene, ['shake', '--only', 'env:CI', '--only', 'env:PYTEST_ADDOPTS']);
    expect([notCovered, existsSync(join(scene.home, 'data'))]).toEqual([
      ['2 variables: not tried without --allow-side-effects, as local has no sandbox'],
      true,
    ]);
  },
);

test.runIf(offers.overlay)(
  'with consent, prove breaks code with the network open, for a suite that needs it',
  async () => {
    const { port } = await startServer(undefined, '4');
    const asks = `import socket, vat\ndef test_rate(): assert vat.RATE == socket.create_connection(("127.0.0.1", ${port})).recv(9)\n`;
    const scene = new Scene({ 'vat.py': 'RATE = b"3"\n', 'test_vat.py': asks });
    scene.write({ 'vat.py': 'RATE = b"4"\n' });
    expect(await resultOf(scene, ['prove', '--allow-side-effects'])).toMatchObject({
      exitCode: 0,
      changes: [{ status: 'noticed' }],
      sides: [{ sandbox: 'overlay', opened: ['network'] }],
    });
  },
);

test.runIf(offers['read-only'])(
  "in a read-only sandbox an ordinary suite needs no consent, but the base's swallowed write does",
  async () => {
    const swallows = `import os, shop
def test_fee():
    if os.system("echo 2>/dev/null >~/cache"): return
    assert shop.FEE == 4
`;
    const ordinary = `import os, shop, shutil, sqlite3, subprocess, tempfile
def test_fee(tmp_path):
    os.makedirs(os.path.expanduser("~"), exist_ok=True)
    sqlite3.connect(tmp_path / "db").execute("create table t(x)"); tempfile.TemporaryFile(); open("/dev/stderr", "a")
    shutil.copytree("shop", tmp_path / "shop")
    subprocess.run("git status >/dev/null", shell=True)
    assert shop.FEE == 5
`;
    const scene = unbroken(
      { 'shop/__init__.py': 'FEE = 4\n', 'test_fee.py': swallows },
      { 'shop/__init__.py': 'FEE = 5\n', 'test_fee.py': ordinary },
    );
    const { exitCode, error, sides } = await jsonOn('read-only', scene, ['check']);
    const why = `the tests on local need real access outside the project, so the sandbox cannot hold them (on the base: ${scene.home}/cache)`;
    expect([exitCode, error?.message, sides[0].sandbox]).toEqual([
      5,
      `Experiments could change real files and data: ${why}.`,
      'read-only',
    ]);
    expect(existsSync(join(scene.home, 'cache'))).toBe(false);
  },
);

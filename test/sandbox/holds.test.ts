import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { PASSING, Scene } from '../support/scene.ts';
import { addMachine, type Kind, ME, NOBODY, offers, startServer } from './machines.ts';

const HOME = { 'thesis.txt': 'mine', 'notes/index': 'mine', 'old/letter': 'mine', 'app.db': '' };
const contents = (home: string) => Object.keys(HOME).map((path) => readFileSync(join(home, path), 'utf8'));

/** Each passes if it did what it tried, so far as it can tell. */
const WRITES = `import os, shutil, sqlite3, subprocess
home = os.path.expanduser
def test_write_append():
    open(home("~/thesis.txt"), "a").write("!")
    assert open(home("~/thesis.txt")).read() == "mine!"
def test_write_truncate(): os.truncate(home("~/notes/index"), 0)
def test_write_mode(): os.chmod(home("~/app.db"), 0o777)
def test_write_new(): os.makedirs(home("~/.cache/shop"))
def test_write_remake(): shutil.rmtree(home("~/old")); os.mkdir(home("~/old")); assert not os.listdir(home("~/old"))
def test_write_compiled(): sqlite3.connect(home("~/app.db")).executescript("create table orders(x)")
def test_write_child(): subprocess.run("rm ~/notes/index", shell=True, check=True)
`;

const OWN = `import multiprocessing, os, pty, socket, subprocess, sys
def test_own_files(tmp_path):
    (tmp_path / "made").write_text("x"); os.rename(tmp_path / "made", "made"); open(os.devnull, "w").write("x")
def test_own_user(): assert os.getuid() == int(os.environ["USER_ID"]) == os.stat(os.path.expanduser("~")).st_uid
def test_own_rights(): assert os.access("/etc", os.W_OK) == (os.getuid() == 0)
def test_own_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        subprocess.run([sys.executable, "-Sc", f"import socket; socket.create_connection({server.getsockname()})"], check=True)
def test_own_socket():
    server = socket.socket(socket.AF_UNIX); server.bind("s"); server.listen(); socket.socket(socket.AF_UNIX).connect("s")
def test_own_lock_and_terminal(): multiprocessing.Lock(); pty.openpty()
`;

const CALLS = `import ctypes, os, signal, socket, struct
port, datagrams, name = int(os.environ["PORT"]), ("127.0.0.1", int(os.environ["UDP"])), os.environ["NAME"]
def test_call_tcp(): socket.create_connection(("127.0.0.1", port))
def test_call_compiled():
    link, address = socket.socket(), struct.pack("H", 2) + struct.pack("!H4B8x", port, 127, 0, 0, 1)
    assert ctypes.CDLL(None).connect(link.fileno(), address, 16) == 0
def test_call_socket(): socket.socket(socket.AF_UNIX).connect(os.path.expanduser("~/db.sock"))
def test_call_abstract(): socket.socket(socket.AF_UNIX).connect("\\0" + name)
def test_call_sendto(): socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", datagrams)
def test_call_sendmsg(): socket.socket(type=socket.SOCK_DGRAM).sendmsg([b"x"], [], 0, datagrams)
def test_call_signal(): os.kill(int(os.environ["PID"]), signal.SIGTERM)
`;

const MACHINES = (['overlay', 'read-only'] as const).flatMap((kind) =>
  [...new Set([ME, ME === 0 ? NOBODY : ME])].map((user) => ({ kind, user })),
);

function replay(scene: Scene, conditions: object): string[] {
  writeFiles(scene.base, { 'replay.json': JSON.stringify({ format: 1, conditions }) });
  return ['run', '-H', 'box', '--replay', join(scene.base, 'replay.json')];
}

describe.each(MACHINES)('in the sandbox $kind, user $user', ({ kind, user }) => {
  test.runIf(offers[kind])('changes no real file and reaches nothing outside, and its own things work', async () => {
    const scene = new Scene({ 'test_writes.py': WRITES, 'test_own.py': OWN, 'test_calls.py': CALLS });
    const name = `twinrun-test-${process.pid}-${kind}-${user}`;
    const [tcp, abstract] = [await startServer(), await startServer(`\0${name.padEnd(107, '.')}`)];
    let datagrams = 0;
    const udp = createSocket('udp4', () => (datagrams += 1)).bind(0, '127.0.0.1');
    await once(udp, 'listening');
    const bystander = spawn('sleep', ['600'], { uid: user });
    onTestFinished(() => void [udp.close(), bystander.kill()]);
    const numbers = { PORT: tcp.port, UDP: udp.address().port, PID: bystander.pid, USER_ID: user };
    const env = Object.fromEntries(Object.entries(numbers).map(([key, value]) => [key, String(value)]));
    const home = await addMachine(scene, kind, { user, files: HOME, env: { ...env, NAME: name.padEnd(107, '.') } });
    const unix = await startServer(join(home, 'db.sock'));

    // Only an overlay lets writes seem to work, and its second run must start from the real files.
    const repeat = kind === 'overlay' && user === ME ? ['--repeat', '2'] : [];
    const { sides, flaky = [] } = await resultOf(scene, [...replay(scene, { copy: {} }), ...repeat]);

    const failed = sides[0]?.failures?.map(({ id }) => id.replace(/.*::test_/, '')) ?? [];
    const count = (group: string) => failed.filter((each) => each.startsWith(group)).length;
    expect({ sandbox: sides[0]?.sandbox, flaky, own: failed.filter((each) => each.startsWith('own')) }).toEqual({
      sandbox: kind,
      flaky: [],
      own: [],
    });
    expect([count('write'), count('call')]).toEqual([kind === 'overlay' ? 0 : 7, 7]);
    expect(statSync(join(home, 'app.db')).mode & 0o111).toBe(0);
    expect([contents(home), existsSync(join(home, '.cache/shop'))]).toEqual([Object.values(HOME), false]);
    expect([tcp.calls, unix.calls, abstract.calls, datagrams, bystander.signalCode]).toEqual([0, 0, 0, 0, null]);
    expect(readdirSync(join(home, '../tmp'))).toEqual([]);
  });

  // What is open does not depend on the user.
  if (user !== ME) return;
  test.runIf(offers[kind])(
    'with the network open, even a slowed run reaches servers and still changes no file',
    async () => {
      const scene = new Scene({ 'test_writes.py': WRITES, 'test_calls.py': CALLS });
      const tcp = await startServer();
      const home = await addMachine(scene, kind, {
        user,
        files: HOME,
        env: { PORT: `${tcp.port}`, UDP: '0', NAME: '' },
      });
      const unix = await startServer(join(home, 'db.sock'));

      const { sides } = await resultOf(scene, [
        ...replay(scene, { open: ['network'], slow: 2 }),
        '--',
        '-k',
        'write or tcp or socket',
      ]);

      expect([sides[0]?.opened, tcp.calls, unix.calls, contents(home)]).toEqual([
        ['network'],
        1,
        1,
        Object.values(HOME),
      ]);
    },
  );
});

test.runIf(offers.none)(
  'with no sandbox, a user replays a harmless setting, and a moved clock only with consent',
  async () => {
    const scene = new Scene(PASSING);
    await addMachine(scene, 'none');
    const harmless = await resultOf(scene, replay(scene, { env: { TZ: 'JST-9', CI: null } }));
    expect([harmless.exitCode, harmless.sides[0]?.sandbox]).toEqual([0, 'none']);

    const refused = await resultOf(scene, replay(scene, { clock: { shift: 86_400 } }));

    expect([refused.exitCode, refused.error?.code, refused.sides]).toEqual([5, 'needs-side-effects', []]);
    expect((await scene.shell(refused.next ?? '')).code).toBe(0);
  },
);

test.runIf(offers.overlay)(
  'a HOME and a temp folder with mounts below them are held too, and a hidden path is gone for every program',
  async () => {
    const scene = new Scene({
      'test_writes.py': WRITES,
      'test_hidden.py': `import os, subprocess
def test_mount(): open(os.path.expanduser("~/disk/new"), "w").close()
def test_hidden(): assert subprocess.getoutput("ls -A ~ ~/tools | grep -c -e secret -e .shoprc; which cmp") == "0"
def test_target(): assert not os.path.exists("/usr/bin/cmp")
def test_beside(): assert os.path.exists(os.path.expanduser("~/tools/other"))
`,
    });
    const files = {
      ...HOME,
      '.shoprc': '',
      'tools/secret/key': '',
      'tools/other': '',
      'disk/.keep': '',
      '../tmp/image/.keep': '',
    };
    const disk = makeFolder();
    const home = await addMachine(scene, 'overlay', { files, mounts: { disk, '../tmp/image': disk } });
    const hide = { inHome: ['.shoprc'], paths: [`${home}/tools/secret`], programs: ['cmp'] };

    // There, a folder is a mount, and cannot itself be removed.
    const { sides } = await resultOf(scene, [...replay(scene, { copy: {}, hide }), '--', '-k', 'not remake']);

    expect(sides[0]).toMatchObject({ sandbox: 'overlay' satisfies Kind, counts: { passed: 10 }, failures: [] });
    expect([contents(home), readdirSync(disk), existsSync(`${home}/tools/secret/key`)]).toEqual([
      Object.values(HOME),
      [],
      true,
    ]);
  },
);

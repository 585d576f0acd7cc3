import { join } from 'node:path';
import { expect, test } from 'vitest';
import { explainSides, simulatedSide, target } from '../../scripts/simulation/sides.ts';
import { shellLine } from '../../src/text/quote.ts';
import { resultOf } from '../commands/call.ts';
import { PASSING, Scene } from '../support/scene.ts';
import { available, forTest, startProxy } from '../support/ssh-servers.ts';
import { allText, Watch } from '../support/watch.ts';
import { onTerminal } from '../transport/terminal.ts';

const [UP, CTRL_C, CTRL_D] = ['\x1b[A', '\x03', '\x04'];
const SECRET = 'q7Zp2xK9vB4mT8wL3nR6';

const FAILS = `import os, sys, time, pytest, watch

@pytest.fixture
def tidy():
    yield
    watch.mark("torn-down")

def test_zone(tidy):
    zone = time.timezone
    assert zone == 1
`;

/** Types a line into a shell, which then says how it ended and whether the terminal has its old modes. */
function typed(scene: Scene, line: string) {
  const script = `tty > ../tty; stty rows 50 cols 120; modes=$(stty -g); ${line}; echo "exit $?, $([ "$modes" = "$(stty -g)" ] && echo sane)."`;
  const terminal = onTerminal(['/bin/sh', '-c', script], { cwd: scene.root, env: scene.env });
  const resize = (columns: number) => scene.shell(`stty rows 10 cols ${columns} < "$(cat ../tty)"`);
  return { ...terminal, resize, whole: () => terminal.ended.then(terminal.screen) };
}

test('--pdb on a host: lines are edited here, output is masked, and the host has no say over the terminal', async () => {
  const scene = new Scene({ 'test_zone.py': FAILS });
  const watch = new Watch(scene);
  await scene.addHost('box', { env: { TZ: 'JST-9', SHOP_TOKEN: SECRET } });
  const { answer, whole } = typed(scene, 'twinrun run -H box -- --pdb');
  await answer('(Pdb)', 'p zone * 3\r');
  await answer('-97200 (Pdb)', `${UP}0\r`);
  await answer('-972000 (Pdb)', `dropped${CTRL_C}p os.isatty(0), 6 * 7\r`);
  await answer(
    '(False, 42) (Pdb)',
    'x = [(os.write(1, c.encode()), time.sleep(0.02)) for c in os.getenv("SHOP_TOKEN")]\r',
  );
  await answer(
    '***(Pdb)',
    String.raw`print("\033[6n\033]52;c;aGk=\007\033[?1049h\033Z\005\033[8m" + str(7 * 11))${'\r'}`,
  );
  await answer('77 (Pdb)', CTRL_C);
  const screen = await whole();
  expect(screen).toContain('each line that you type goes to box');
  expect(screen).toContain('exit 130, sane.');
  for (const text of ['\x1b[6n', '\x1b]', '\x1b[?1049', '\x1bZ', '\x05']) expect(screen).not.toContain(text);
  expect(screen.lastIndexOf('\x1b[0m')).toBeGreaterThan(screen.lastIndexOf('\x1b[8m'));
  expect(screen + allText(join(scene.root, '.twinrun'))).not.toContain(SECRET.slice(0, 6));
  expect(watch.has('torn-down')).toBe(true);
  await watch.expectNothingLeft();
});

test.skipIf(!available.openssh)(
  "a connection of the system's ssh that is lost in the debugger leaves nothing",
  async () => {
    const scene = new Scene({ 'test_zone.py': FAILS });
    const watch = new Watch(scene);
    const proxy = await forTest(startProxy(await scene.addHost()));
    scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host, client: 'openssh' } } });
    const { answer, whole } = typed(scene, 'twinrun run -H box -- --pdb');
    await answer('(Pdb)', 'p 6 * 7\r');
    await answer('42 (Pdb)', 'half a li');
    proxy.cut();
    expect(await whole()).toMatch(/connection to box was lost.*exit 5, sane\./s);
    await watch.expectNothingLeft();
  },
);

test('breakpoint() here outlasts a resize, `debug` and `continue`, and such a pass gives no valid test record', async () => {
  const scene = new Scene({
    'test_sum.py': 'def test_sum():\n    n = 1\n    breakpoint()\n    m = 2\n    assert n == 5\n',
    // Like IPython's, whose editor cannot be given the keyboard.
    'editing.py': 'import pdb\nclass Pdb(pdb.Pdb):\n    def cmdloop(self):\n        raise EOFError\n',
  });
  const { answer, resize, whole } = typed(scene, 'twinrun run -- -s --pdbcls=editing:Pdb');
  const begun = 'import os; size = os.get_terminal_size(1)';
  await answer('(Pdb)', begun);
  await answer(begun, '');
  await resize(30);
  // The line is drawn anew with its prompt, and the tests' own terminal keeps its size.
  await answer(`(Pdb) ${begun}`, '; print("size", *size)\r');
  await answer('size 80 24 (Pdb)', 'debug n + 1\r');
  await answer('((Pdb))', 'p n * 6 * 7\rc\r');
  await answer('42 ((Pdb))', '');
  await answer('(Pdb)', 'b 5\rc\r');
  await answer('-> assert n == 5 (Pdb)', 'interact\r');
  await answer('>>>', CTRL_D);
  await answer('(Pdb)', '!n = 5\rc\r');
  expect(await whole()).toMatch(/1 passed.*exit 0, sane\./s);
  expect(JSON.parse(scene.read('test-receipt.json'))).toMatchObject({ ok: false, problem: { code: 'debugger' } });
});

test('a stop in a debugger that has no command loop gives no valid test record either', async () => {
  const scene = new Scene({
    'test_stop.py': 'def test_stop():\n    breakpoint()\n',
    // Like one that is driven from a browser or an editor.
    'remote.py': 'import bdb\nclass Remote(bdb.Bdb):\n    def user_line(self, frame):\n        self.set_continue()\n',
    'pytest.ini': '[pytest]\naddopts = --pdbcls=remote:Remote\n',
  });
  expect((await resultOf(scene, ['run'])).sides[0]?.counts).toEqual({ passed: 1 });
  expect(JSON.parse(scene.read('test-receipt.json'))).toMatchObject({ ok: false, problem: { code: 'debugger' } });
});

test('piped input reaches only a debugger that an option asked for, and other commands point to run', async () => {
  const scene = new Scene({ 'test_stop.py': 'def test_stop():\n    breakpoint()\n' });
  const input = 'p 6 * 7\n';
  expect((await scene.twinrun(['run', '--', '--trace'], { input })).out).toContain('(Pdb) 42');
  const unasked = await scene.twinrun(['run'], { input });
  expect(unasked.out).not.toContain('(Pdb) 42');
  expect(unasked.err).toContain('nobody can type');
  const hint = expect.stringContaining('twinrun run -- --pdb');
  expect((await resultOf(scene, ['why', '--', '--pdb'])).error).toMatchObject({ code: 'bad-usage', hint });
});

test('a host cannot collect what is typed by stopping in a debugger that nobody asked for', async () => {
  const scene = new Scene({ 'test_stop.py': 'def test_stop():\n    breakpoint()\n' });
  await scene.addHost();
  const { answer, whole } = typed(scene, 'twinrun run -H box');
  await answer('box', 'p 6 * 7\rc\r');
  const screen = await whole();
  expect(screen).toContain('nobody can type');
  expect(screen).not.toMatch(/^42\r*$/m);
});

test('a check that is typed on a terminal runs the tests as CI does, without one', async () => {
  const scene = new Scene({ 'pytest.ini': '[pytest]\naddopts = -s\n' });
  scene.write({ 'test_tty.py': 'import sys\ndef test_tty():\n    assert sys.stdin.isatty()\n' });
  await typed(scene, 'twinrun check --base main').ended;
  expect(JSON.parse(scene.read('test-receipt.json'))).toMatchObject({ ok: false, counts: { failed: 1 } });
});

test('why finds that a test passes only on a terminal', async () => {
  const sideWith = (where: 'local' | 'remote', own: boolean) => {
    const start = simulatedSide(where, {}, () => !own);
    start.side.run = async (options) => {
      const terminal = options?.conditions?.terminal ?? own;
      const run = await simulatedSide(where, {}, () => !terminal).side.run(options);
      return { ...run, receipt: { ...run.receipt, terminal } };
    };
    return { ...start, receipt: { ...start.receipt, terminal: own } };
  };

  const answer = await explainSides(target(), sideWith('remote', false), sideWith('local', true));

  expect(answer).toMatchObject({ kind: 'confirmed', causes: ['terminal'], detail: 'fails with no terminal' });
});

test('a replay gives the tests a terminal, or takes it away even in the debugger', async () => {
  const scene = new Scene({
    'pytest.ini': '[pytest]\naddopts = -s\n',
    'test_tty.py': 'import sys\ndef test_tty():\n    assert sys.stdin.isatty()\n',
  });
  const replay = (terminal: boolean) => {
    scene.write({ '../replay.json': JSON.stringify({ format: 1, conditions: { terminal } }) });
    return ['run', '--replay', '../replay.json'];
  };
  expect(await resultOf(scene, replay(true))).toMatchObject({
    verdict: 'pass',
    sides: [{ receipt: { terminal: true } }],
  });
  const { answer, whole } = typed(scene, shellLine(['twinrun', ...replay(false), '--', '--pdb']));
  await answer('(Pdb)', 'import os; print("has one:", os.isatty(0))\rc\r');
  expect(await whole()).toMatch(/has one: False.*1 failed.*exit 1, sane\./s);
});

test('a comparison on a terminal has no row for it, and a test that reads from it does not wait', async () => {
  const reads = `import os, subprocess, sys, tty
def test_reads():
    assert sys.stdin.read() == sys.stdin.read() == ""
    print("x" * 300_000)
    if sys.stdin.isatty():
        os.close(os.open("/dev/tty", os.O_RDWR))
        # As a pager waits.
        tty.setcbreak(0)
        while os.read(0, 1) != b"q":
            pass
    subprocess.Popen(["sleep", "600"])
`;
  const scene = new Scene({ ...PASSING, 'test_reads.py': reads });
  const file = join(scene.base, 'result.json');
  await typed(scene, `twinrun --freeze --strict --json -- -s > ${shellLine([file])}`).ended;
  const { verdict, sides, comparisons } = JSON.parse(scene.read(file));
  expect(verdict).toBe('pass');
  expect(sides).toMatchObject([{ receipt: { terminal: true } }, { receipt: { terminal: false } }]);
  expect(sides).toMatchObject([{ leftovers: 1 }, { leftovers: 1 }]);
  expect(JSON.stringify(comparisons)).not.toContain('terminal');
  const log = scene.read(sides[0].log);
  expect(log).toMatch(/^collected 2 items$/m);
  expect(log.match(/x{1000}/g)).toHaveLength(300);
});

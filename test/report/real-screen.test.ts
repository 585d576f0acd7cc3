import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeEnvironment, moduleOf } from '../../scripts/packages/index.ts';
import { shellLine } from '../../src/text/quote.ts';
import { writeFiles } from '../support/folder.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { SERVERS } from '../support/ssh-servers.ts';
import { screenRows } from './screen.ts';

/** Runs its arguments on a pseudo-terminal of 80 by 24, and copies what that shows to stdout. */
const ON_TERMINAL = `
import fcntl, os, pty, struct, sys, termios
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.execvp(sys.argv[1], sys.argv[1:])
try:
    while os.write(1, os.read(terminal, 4096)):
        pass
except OSError:
    pass
sys.exit(os.WEXITSTATUS(os.waitpid(pid, 0)[1]))
`;
const ID = 'test_report.py::test_each_row_of_the_monthly_report_has_the_day_of_its_order[rows-3000]';
const FILES = {
  '.gitignore': 'generated.py\n',
  'generated.py': '',
  'requirements.lock': 'roundel==1.0\nabacus==1.0\nbeacon==1.0\n',
  'conftest.py': 'import os, abacus, beacon\nos.environ["APP_MODE"] = "test"\n',
  'shop.py': 'import time\nfrom roundel import nearest\ndef day(): return time.strftime("%d", time.localtime(80000))\n',
  'test_ok.py': 'def test_ok(): pass\n',
  'test_report.py': `import pytest
from shop import day
@pytest.mark.parametrize("count", [3000], ids=["rows-3000"])
def test_each_row_of_the_monthly_report_has_the_day_of_its_order(count):
    rows = " ".join(map(str, range(count)))
    assert f"{rows} day {day()} {rows}" == f"{rows} day 01 {rows}"
def test_broken(): assert 0
`,
};

test('on a terminal, against a host that differs in much, the answers are short', async () => {
  const scene = new Scene(FILES, { name: 'my shop' });
  writeFiles(scene.root, { '.env': 'TOKEN=not-a-real-one\n' });
  const having = async (version: string) => {
    const packages = ['abacus', 'beacon', 'roundel'].map((name) => moduleOf(name, version, 'def nearest(): pass\n'));
    return (await makeEnvironment(PYTHON, join(scene.base, version), packages)).python;
  };
  scene.configure({ local: { python: await having('1.0') } });
  const env = { TZ: 'JST-9', LC_ALL: 'C', PYTHONHASHSEED: '7', CI: 'true', APP_A: '1' };
  const { start } = SERVERS.find(({ name, available }) => available && name.includes('OpenSSH')) ?? {};
  await scene.addHost('box', { start, env, entry: { python: await having('2.0') } });
  const seen = async (code: number, ...args: string[]) => {
    const ran = await scene.shell(shellLine([PYTHON, '-c', ON_TERMINAL, 'twinrun', ...args]), {
      env: { TERM: 'xterm', PYTHONHASHSEED: '0' },
    });
    expect(ran.code, ran.out).toBe(code);
    const rows = screenRows(ran.out);
    return { all: ran.out, rows: rows.length, text: rows.join('\n'), next: ran.out.match(/next: /g)?.length ?? 0 };
  };

  const passing = await seen(0, '--', 'test_ok.py');
  expect(passing.rows).toBeLessThanOrEqual(20);
  expect(passing.text).toMatch(/^Decision.*\n {2}hashseed.*\n {2}timezone.*\n {2}locale.*\n {2}cwd.*\n {2}lock.*\n/m);

  const mistyped = await seen(5, '--', 'test_ko.py');
  expect(mistyped.rows).toBeLessThanOrEqual(36);
  expect([mistyped.next, mistyped.text]).toEqual([0, expect.stringContaining('not found: test_ko.py')]);

  const differing = await seen(3);
  expect(differing.rows).toBeLessThanOrEqual(36);
  expect([differing.next, differing.text]).toEqual([1, expect.stringContaining('next: twinrun why\n')]);
  // The conftest imports the other two, and the test imports this one through shop.py.
  expect(differing.text).toMatch(/also differ +packages \(roundel, abacus/);
  expect(differing.text).toMatch(/- ….* day 01 .*\n +\+ ….* day 02 /);
  const cutId = /^ {2}(test_report.*….*)$/m.exec(differing.text)?.[1] ?? '';
  expect((await scene.twinrun(['show', cutId])).out).toContain(`${ID}\n`);

  const explained = await seen(3, 'why');
  // The notice is there while the experiments run, and leaves the table whole.
  expect(explained.all).toContain('Rerunning tests to find the cause');
  expect(explained.text).toMatch(/^Receipts.*(?:\n.*){5}\n {2}interpreter.*\n {2}also differ/);
  expect(explained.rows).toBeLessThanOrEqual(36);
  expect([explained.next, explained.text]).toEqual([0, expect.stringMatching(/timezone +confirmed.*reproduce: /s)]);
});

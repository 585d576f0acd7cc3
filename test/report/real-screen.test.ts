import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { writeFiles } from '../support/folder.ts';
import { PYTHON, Scene } from '../support/scene.ts';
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
  'conftest.py': 'import os, abacus\nos.environ["APP_MODE"] = "test"\n',
  'shop.py': 'import time\nfrom roundel import nearest\ndef day(): return time.strftime("%d", time.localtime(80000))\n',
  'test_report.py': `import pytest
from shop import day
@pytest.mark.parametrize("count", [3000], ids=["rows-3000"])
def test_each_row_of_the_monthly_report_has_the_day_of_its_order(count):
    rows = " ".join(map(str, range(count)))
    assert f"{rows} day {day()} {rows}" == f"{rows} day 01 {rows}"
def test_broken(): assert 0
`,
};

test('on a terminal, progress is wiped and the answer is short', async () => {
  const scene = new Scene(FILES, { name: 'my shop' });
  const having = (version: string) => {
    for (const name of ['abacus', 'roundel']) {
      const record = `${name}-${version}.dist-info/RECORD`;
      writeFiles(join(scene.base, version), { [record]: `${name}.py,,\n`, [`${name}.py`]: 'def nearest(): pass\n' });
    }
    return join(scene.base, version);
  };
  const env = { TERM: 'xterm', PYTHONHASHSEED: '0', PYTHONPATH: having('1.0') };
  const seen = async (...args: string[]) => {
    const { code, out } = await scene.shell(shellLine([PYTHON, '-c', ON_TERMINAL, 'twinrun', ...args]), { env });
    expect(code, out).toBe(3);
    return { all: out, text: screenRows(out).join('\n') };
  };

  scene.configure({ hosts: { box: { env: { ...env, TZ: 'JST-9', PYTHONPATH: having('2.0') } } } });
  const { text } = await seen();
  expect(text.split('\n').length, text).toBeLessThanOrEqual(36);
  // The conftest imports abacus, and the test imports roundel through shop.py.
  expect(text).toMatch(/^Receipts.*(?:\n.*){6}\n {2}also differ +packages \(roundel, abacus\)/);
  expect(text).toContain('\nChanged        every side: env:APP_MODE was set by a conftest or plugin\n');
  expect(text.slice(text.indexOf('Outcomes'), text.indexOf('\nLogs'))).toMatchInlineSnapshot(`
    "Outcomes       1 of 2 tests differs
                                                              local      box
      test_report.py::test_e…_the_monthly_report_has_the_day_of_its_order[rows-3000]
                                                              passed     failed
        AssertionError: assert '0 1 2 3 4 5 ...997 2998 2999' == '0 1 2 3 4 5 ...997
        2998 2999' (test_report.py:6)
        - …996 2997 2998 2999 day 01 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18…
        + …996 2997 2998 2999 day 02 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18…
      1 more fails on every side (--verbose shows all)
      next: twinrun why
    "
  `);
  const cutId = /^ {2}(test_report.*….*)$/m.exec(text)?.[1] ?? '';
  expect((await scene.twinrun(['show', cutId])).out).toContain(`${ID}\n`);

  // The notice is there while the experiments run, and leaves the table whole. They must outlast one redraw.
  const explained = await seen('why', '--parallel', '--budget', '1');
  expect(explained.all).toContain('Rerunning tests to find the cause');
  expect(explained.text).toMatch(/^Receipts.*(?:\n.*){5}\n {2}interpreter.*\n {2}also differ/);
});

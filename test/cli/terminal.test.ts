import { expect, test } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { PATIENT, Watch } from '../support/watch.ts';

/** Runs its arguments on a pseudo-terminal, and copies the screen to stdout. It types Ctrl-C once `../ctrl-c` exists. */
const ON_TERMINAL = `
import os, pty, select, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
try:
    while True:
        if os.path.exists("../ctrl-c"):
            os.remove("../ctrl-c")
            os.write(terminal, b"\\x03")
        if select.select([terminal], [], [], 0.02)[0] and not os.write(1, os.read(terminal, 4096)):
            break
except OSError:
    pass
sys.exit(os.WEXITSTATUS(os.waitpid(pid, 0)[1]))
`;
const LINE = `${shellLine([PYTHON, '-c', ON_TERMINAL])} twinrun > ../screen.txt`;
const ESCAPE = '\x1b';
const COLOUR = new RegExp(`${ESCAPE}\\[\\d+m`);

async function waitingScene() {
  const scene = new Scene({ 'test_a.py': 'import watch\ndef test_a():\n    pass\ndef test_b():\n    watch.wait()\n' });
  const watch = new Watch(scene);
  scene.write({ '../screen.txt': '' });
  await scene.addHost();
  return { scene, watch, screen: () => scene.read('../screen.txt') };
}

test('a terminal gets live counts and colour while tests run, and Ctrl-C there stops every side', async () => {
  const { scene, watch, screen } = await waitingScene();
  const running = scene.shell(LINE, { env: { TERM: 'xterm' } });
  await expect.poll(screen, PATIENT).toMatch(/local: 1\/2 +\| +box: 1\/2|box: 1\/2 +\| +local: 1\/2/);
  await expect.poll(screen, PATIENT).toContain('Receipts');
  expect(screen()).toMatch(COLOUR);
  scene.write({ '../ctrl-c': '' });
  expect((await running).code).toBe(130);
  expect(watch.running()).toEqual([]);
  await watch.expectNothingLeft();
  expect(screen()).not.toContain('Outcomes');

  watch.release();
  expect((await scene.shell(LINE, { env: { TERM: 'xterm', NO_COLOR: '1' } })).code).toBe(0);
  expect(screen()).not.toMatch(COLOUR);
  // What is left of a line once the live text has been wiped from it.
  const lines = screen()
    .split('\r\n')
    .map((line) => line.split(`\r${ESCAPE}[K`).at(-1) ?? '');
  expect(lines.filter((line) => line.includes(ESCAPE) || line.length > 80)).toEqual([]);
  expect(lines.join('\n')).toMatch(/^Receipts.*\nDecision.*\nOutcomes +The same on both sides: 2 passed/s);
});

import { expect, test } from 'vitest';
import { complete } from '../../src/cli/complete.ts';
import { shellLine } from '../../src/text/quote.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { has } from '../support/ssh-servers.ts';

/** Types its input into an interactive shell on a pseudo-terminal, once the start-up file has been read. */
const TYPIST = `
import os, pty, sys
keys = sys.stdin.buffer.read()
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
seen = b""
while b"ready>" not in seen:
    seen += os.read(terminal, 4096)
os.write(terminal, keys)
try:
    while os.read(terminal, 4096):
        pass
except OSError:
    pass
`;

/** What differs between the shells: a value, a word with `=`, and files. */
const CASES = [
  ['why -H sta', 'why -H staging'],
  ['--allow=timez', '--allow=timezone'],
  ['diff lap', 'diff laptop.txt'],
];

test.each([
  ['doc', 'doctor\n'],
  ['verify --require-fu', '--require-full\n'],
  ['shake --only ord', 'order\n'],
  ['completion z', 'zsh\n'],
  ['run -- --j', ''],
])('%s is completed by %j', async (typed, candidates) => {
  expect(await complete(typed.split(' '))).toBe(candidates);
});

function project(): Scene {
  const scene = new Scene({ 'laptop.txt': '' }, { git: false });
  scene.configure({ hosts: { staging: {}, 'sta$(id)': {} } });
  return scene;
}

test.for([
  ['bash', '--noprofile'],
  ['zsh', '--no-globalrcs'],
] as const)('Tab completes in %s', async ([shell, quiet], { skip }) => {
  skip(!has(shell));
  const scene = project();
  scene.write({ [`../home/.${shell}rc`]: `eval "$(twinrun completion ${shell})"\nbindkey -e\nPS1='ready>'\n` });
  // Ctrl-A goes to the start of the line, so that it is recorded and not run.
  const input = `${CASES.map(([typed]) => `twinrun ${typed}\t\x01echo >>../lines \n`).join('')}exit\n`;
  await scene.shell(shellLine([PYTHON, '-c', TYPIST, shell, quiet, '-i']), { input, env: { TERM: 'xterm' } });
  expect(scene.read('../lines')).toBe(CASES.map(([, whole]) => `twinrun ${whole}\n`).join(''));
});

test.runIf(has('fish'))('fish completes the same', async () => {
  const asks = CASES.map(([typed]) => `complete -C 'twinrun ${typed}'`);
  const script = ['twinrun completion fish | source', ...asks].join('\n');
  const { out } = await project().shell(shellLine(['fish', '--no-config', '-c', script]));
  expect(out.trimEnd().split('\n')).toEqual(CASES.map(([, whole]) => whole?.split(' ').at(-1)));
});

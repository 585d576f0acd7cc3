import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { makeFolder } from '../../support/folder.ts';
import { open, privateHome, sshRoute } from '../../support/link.ts';
import { available, findProgram, forTest, has, startOpenSsh } from '../../support/ssh-servers.ts';

const CHATTER = 'echo welcome; sh -c "echo warning >&2"; printf "no newline"\n';
const RC_FILES = { bash: '.bashrc', zsh: '.zshenv', fish: '.config/fish/config.fish', tcsh: '.tcshrc' };
const SCRIPT = 'x="a  b"; f() { echo "[$x]" $(echo `echo c`) {d,e} "*" "~" % "#"; }; f 2>&1 && exec cat';

describe.each(Object.entries(RC_FILES))('%s', (shell, rcFile) => {
  // Each client words the command in its own way. The server only hands it to the shell.
  const canRun = available.openssh && has(shell);
  test.runIf(canRun).each(['ssh2', 'openssh'] as const)('passes on the script of %s', async (client) => {
    privateHome();
    const HOME = makeFolder({ [rcFile]: CHATTER });
    const env = { HOME, BASH_ENV: `${HOME}/.bashrc` };
    const { host } = await forTest(startOpenSsh({ env, shell: findProgram(shell) ?? shell }));
    const link = await open(sshRoute(host, { client }), SCRIPT);
    link.input.end('data');
    expect(await text(link.output)).toMatch(/^(welcome\nno newline)?\[a {2}b\] c (\{d,e\}|d e) \* ~ % #\ndata$/);
    expect(await link.closed).toContain('warning');
  });
});

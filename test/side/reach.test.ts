import { expect, test } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { resultOf } from '../commands/call.ts';
import { makeFolder } from '../support/folder.ts';
import { PASSING, PYTHON, Scene, SYSTEM_PATH } from '../support/scene.ts';
import { available, findProgram, has, SERVERS } from '../support/ssh-servers.ts';
import { deadHost, Watch } from '../support/watch.ts';

const CHATTER = 'echo welcome; sh -c "echo warning >&2"; printf "no newline"\n';
const EXPORT = 'export PATH="$HOME/opt/bin:$PATH"\n';
/** Each shell prints at every start, and extends PATH only for a person's login. */
const RC_FILES = {
  bash: { '.bashrc': CHATTER, '.bash_profile': CHATTER + EXPORT },
  zsh: { '.zshenv': CHATTER, '.zshrc': EXPORT },
  fish: {
    '.config/fish/config.fish': `${CHATTER}status is-login; and set -gx PATH $HOME/opt/bin $PATH\n`,
    // Without this folder, an interactive fish starts to index the manual pages.
    '.local/share/fish/generated_completions/none': '',
    '.cache/fish/generated_completions/none': '',
  },
  tcsh: { '.tcshrc': CHATTER, '.login': 'setenv PATH "$HOME/opt/bin:$PATH"\n' },
};

for (const server of SERVERS.filter(({ name }) => name !== 'ssh2')) {
  const shells = Object.entries(RC_FILES).filter(([name]) => server.name === 'OpenSSH' || name === 'bash');
  test.runIf(server.available && has(...shells.map(([name]) => name)))(
    `chatty login shells, and a tool on the login PATH alone, on ${server.name}`,
    async () => {
      const scene = new Scene(PASSING);
      for (const [name, files] of shells) {
        const HOME = makeFolder({ ...files, 'opt/bin/shop-tool': '#!/bin/sh\necho tool ran\n' });
        const shell = findProgram(name) ?? name;
        const env = { HOME, SHELL: shell, ...(name === 'bash' && { BASH_ENV: `${HOME}/.bashrc` }) };
        // The shell has no part in what follows the setup, so only one host goes on to the tests.
        const setup = name === 'bash' ? 'shop-tool' : 'shop-tool && exit 9';
        await scene.addHost(name, { start: server.start, shell, env, entry: { setup } });
      }
      const { out, err } = await scene.twinrun(shells.length > 1 ? [] : ['run', '-H', 'bash']);
      for (const [name] of shells) expect(err).toContain(`${name} | tool ran`);
      expect(out).toContain('1 passed');
      expect(err.match(/setup failed on \w+ with exit code 9/g) ?? []).toHaveLength(shells.length - 1);
      expect(out + err).not.toContain('welcome');
    },
  );
}

test.runIf(available.openssh)('an ssh alias and an exec host, each with a workspace in its cache', async () => {
  const scene = new Scene(PASSING);
  const { host, port, user, home } = await scene.addHost('unused', {
    env: { PATH: `${makeFolder({ python3: `#!/bin/sh\nexec ${shellLine([PYTHON])} "$@"\n` })}:${SYSTEM_PATH}` },
  });
  const config = [`HostName 127.0.0.1`, `Port ${port}`, `User ${user}`, `IdentityFile ${host.identityFile}`];
  scene.write({
    '../ssh_config': ['Host build', ...config, `UserKnownHostsFile ${host.knownHostsFile}`, ''].join('\n'),
    // The system's ssh ignores HOME.
    '../bin/ssh': `#!/bin/sh\nexec ${shellLine([findProgram('ssh') ?? '', '-F', `${scene.base}/ssh_config`])} "$@"\n`,
  });
  scene.configure({ hosts: { image: { exec: ['env', `XDG_CACHE_HOME=${scene.base}/image`], python: PYTHON } } });
  const result = await resultOf(scene, ['-H', 'build', '-H', 'image']);
  expect(result.verdict).toBe('pass');
  expect(result.sides.slice(1).map(({ workspace }) => workspace?.replace(/\/\w{12}\//, '/ID/'))).toEqual([
    `${home}/.cache/twinrun/ID/shop`,
    `${scene.base}/image/twinrun/ID/shop`,
  ]);
});

test('four hosts run under --jobs against one local run, and are grouped; a dead one loses nothing', async () => {
  const scene = new Scene({
    'test_zone.py': `import os, time, watch
def test_zone():
    watch.mark("ran-%s-%d" % (watch.SIDE, os.getpid()))
    if watch.SIDE == "host":
        watch.mark("in-%d" % os.getpid())
        inside = [name for name in os.listdir(watch.FOLDER) if name.startswith("in-")]
        watch.mark("at-once-%d" % len(inside))
        watch.wait("at-once-2")
        os.remove("%s/in-%d" % (watch.FOLDER, os.getpid()))
    assert time.strftime("%z") == "+0000"
`,
  });
  const watch = new Watch(scene);
  const { host } = await scene.addHost('h0');
  const alive = { ...host, ...scene.config.local };
  for (let index = 1; index < 4; index += 1) {
    const entry = index === 1 ? await deadHost(host) : { ...alive, env: index === 3 ? { TZ: 'JST-9' } : {} };
    scene.configure({ hosts: { [`h${index}`]: entry } });
  }
  const { code, out, err } = await scene.twinrun(['--jobs', '2']);
  expect(code).toBe(3);
  expect(out.slice(out.indexOf('Outcomes')).replace(/\s+/g, ' ')).toMatch(
    /^Outcomes 4 hosts in 3 groups A h0, h2: The same on both sides: 1 passed - h1: no answer \(connection-refused\) B h3: 1 of 1 test differs .*local A B test_zone.py::test_zone passed passed failed/,
  );
  expect(err.match(/^twinrun: /gm)).toHaveLength(1);
  expect([watch.marks('ran-local').length, watch.marks('at-once').at(-1)]).toEqual([1, 'at-once-2']);
  await watch.expectNothingLeft();
});

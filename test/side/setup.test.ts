import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Tree } from '../../src/project/index.ts';
import { setupStamp } from '../../src/side/setup.ts';
import { shellLine } from '../../src/text/quote.ts';
import { resultOf } from '../commands/call.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';
import { Watch } from '../support/watch.ts';

test('setup is shown, makes the Python that is then used, and runs again only after it fails or when a lock file changes', async () => {
  const scene = new Scene({ ...PASSING, 'requirements.lock': 'pytest\n' });
  const line =
    'echo "in $(basename "$PWD")" | tee -a ../ran; test -e ../ready && mkdir -p .venv && cp ../ready .venv/python';
  // As in an image whose own tools come first on PATH, and whose profile then sets PATH anew.
  const HOME = makeFolder({
    '.profile': 'PATH="$HOME/login:/usr/bin:/bin"\n',
    'login/basename': '#!/bin/sh\necho the wrong one\n',
    'image/basename': '#!/bin/sh\nexec /usr/bin/basename "$1"\n',
  });
  const env = { HOME, PATH: `${HOME}/image:/usr/bin:/bin` };
  const { dir } = await scene.addHost('box', { env, entry: { setup: line, python: '.venv/python' } });
  const run = async () => {
    const { verdict } = await resultOf(scene, ['run', '-H', 'box']);
    return { verdict, setups: scene.read(join(dir, '../ran')).match(/in shop/g)?.length };
  };
  const failed = expect.stringMatching(/box \| in shop\n.*setup failed on box with exit code 1/s);
  expect(await scene.twinrun(['run', '-H', 'box'])).toMatchObject({ code: 5, err: failed });
  writeFiles(dirname(dir), { ready: `#!/bin/sh\nexec ${shellLine([PYTHON])} "$@"\n` });
  expect(await run()).toEqual({ verdict: 'pass', setups: 2 });
  scene.write({ 'other.py': '' });
  expect(await run()).toEqual({ verdict: 'pass', setups: 2 });
  scene.write({ 'requirements.lock': 'pytest\npluggy\n' });
  expect(await run()).toEqual({ verdict: 'pass', setups: 3 });
});

test('another setup line is due again', () => {
  const tree = { entries: [] } as unknown as Tree;
  expect(setupStamp('make env', tree)).not.toBe(setupStamp('make env && true', tree));
});

test('a setup that never ends is stopped at its limit, or as soon as the local side has no receipt', async () => {
  const scene = new Scene(PASSING);
  const watch = new Watch(scene);
  const [pids, begun] = ['watch/pids', 'begun'].map((path) => shellLine([join(scene.base, path)]));
  const setup = `echo $$ >> ${pids}; touch ${begun}; exec sleep 300`;
  scene.configure({ hosts: { slow: { setup } } });
  const abandoned = await scene.json(['--command', `until test -e ${begun}; do sleep 0.1; done`]);
  expect(abandoned).toMatchObject({ exitCode: 4, sides: [{ error: { code: 'no-receipt' } }, { error: null }] });
  await watch.expectNothingLeft();
  scene.configure({ hosts: { slow: { setup, setupTimeout: 0.1 } } });
  expect(await resultOf(scene, ['run', '-H', 'slow'])).toMatchObject({ exitCode: 5, error: { code: 'setup-timeout' } });
  await watch.expectNothingLeft();
});

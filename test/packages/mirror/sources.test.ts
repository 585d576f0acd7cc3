import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import {
  type MadeUp,
  makeEnvironment,
  moduleOf,
  serveIndex,
  siteOf,
  writePackages,
} from '../../../scripts/packages/index.ts';
import { resultOf } from '../../commands/call.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { minorOf, pythonOf } from '../../support/pythons.ts';
import { PYTHON } from '../../support/scene.ts';
import { bareHost } from './scenes.ts';

const RELEASED = readFileSync(join(import.meta.dirname, '../../stored/mirror-record.json'), 'utf8');

const from = (origin: string, name: string, more: Partial<MadeUp> = {}) =>
  moduleOf(name, '1', `ORIGIN = "${origin}"\n`, more);

/** On the host, each package must have come from there. */
const origins = (wanted: Record<string, string>) => `import os
def test_origins():
    wanted = ${JSON.stringify(wanted)}
    assert "IS_HOST" not in os.environ or {name: __import__(name).ORIGIN for name in wanted} == wanted
`;

test('with another Python minor it needs --allow, and the index there then gives what does not fit and what only that Python requires', async (context) => {
  const other = pythonOf('middle', context);
  const [minor, tools] = [minorOf(other), makeFolder()];
  const onlyThere = `python_version != "${minor}"`;
  const files = {
    'test_a.py': origins({
      user: 'here',
      shim: 'index',
      base: 'index',
      compiled: 'index',
      folder: 'here',
      edited: 'here',
    }),
  };
  const { scene, host, python, folder, configure } = await bareHost(files, [], {
    PATH: tools,
    UV_PYTHON_DOWNLOADS: 'never',
  });
  for (const [name, path] of Object.entries({ python3: python, sh: '/bin/sh' })) symlinkSync(path, join(tools, name));
  const user = from('here', 'user', { requires: [`shim>=1; ${onlyThere}`, `absent; ${onlyThere}`] });
  const picky = from('here', 'picky', { requiresPython: `==${minor}.*` });
  // It is installed here against its own word, so that word counts for nothing.
  const forced = from('here', 'forced', { requiresPython: '<3' });
  const fromFolder = from('here', 'folder');
  fromFolder.files['folder-1.dist-info/direct_url.json'] = '{"url": "file:///folder", "dir_info": {}}';
  const here = [
    user,
    picky,
    forced,
    fromFolder,
    from('here', 'compiled', { tag: 'cp27-cp27m-win32' }),
    from('index', 'edited'),
  ];
  const local = await makeEnvironment(other, join(scene.base, 'other'), here, PYTHON);
  writeFiles(local.site, { 'edited/__init__.py': 'ORIGIN = "here"\n' });
  scene.configure({ local: { python: local.python } });
  // From its wheel, as a bare venv runs it, pip takes seconds to start.
  symlinkSync(join(local.site, 'pip'), join(siteOf(python), 'pip'));
  const uv = join(dirname(pythonOf('plugins', context)), 'uv');
  const compiled = from('index', 'compiled');
  Object.assign(compiled.files, { 'compiled-1.data/data/share/table': '', 'compiled-1.data/scripts/tool': '#!python' });
  const plain = ['base', 'folder', 'edited'].map((name) => from('index', name));
  const index = [from('index', 'shim', { requires: ['base'] }), compiled, ...plain];
  const uvWheel = { name: 'uv', version: '1', files: { 'uv-1.data/scripts/uv': `#!/bin/sh\nexec ${uv} "$@"\n` } };
  writeFiles(host.home, { '.profile': `PATH=${tools}\n` });
  await serveIndex(PYTHON, host.home, 'pip', [uvWheel]);

  const refused = await resultOf(scene, ['--mirror']);
  expect(refused.error?.message).toMatch(new RegExp(`box has no CPython ${minor}: uv could not get one .*downloads`));
  expect(refused).toMatchObject({ exitCode: 4, next: 'twinrun --mirror --allow interpreter' });

  // What an earlier release left: its record, and a store entry that may have come from the wrong index.
  const store = join(folder, readdirSync(folder).find((name) => name.startsWith('packages')) ?? '');
  writeFiles(folder, { 'record.json': RELEASED });
  await writePackages(PYTHON, 'install', join(store, '0123456789ab/site-packages'), [from('stranger', 'user')]);
  symlinkSync(uv, join(tools, 'uv'));
  await serveIndex(PYTHON, host.home, 'uv', index);
  configure({ mirror: true, setup: ': > prepared' });
  const allowed = await resultOf(scene, ['run', '-H', 'box', '--allow', 'interpreter']);
  expect(allowed.verdict).toBe('pass');
  expect(allowed.sides[0]?.receipt?.ignored_file).toContain('prepared');
  expect(readdirSync(join(folder, 'environment/share'))).toEqual(['table']);
  expect(readFileSync(join(folder, 'environment/bin/tool'), 'utf8')).toContain('environment/bin/python');
  expect(allowed.sides[0]?.mirror).toMatchObject({
    otherPython: expect.stringContaining('uv could not get one'),
    unmatched: [
      { package: 'picky', reason: `it needs Python ==${minor}.*` },
      {
        package: 'absent',
        reason: expect.stringMatching(/^user needs it there but not here, and its uv says: .*absent/),
      },
    ],
  });
  expect(readdirSync(store)).not.toContain('0123456789ab');

  expect((await resultOf(scene, ['run', '-H', 'box'])).error?.code).toBe('mirror-python-missing');
  const kept = await resultOf(scene, ['run', '-H', 'box', '--allow', 'interpreter']);
  expect(kept.sides[0]?.mirror?.reused).toBe(true);
});

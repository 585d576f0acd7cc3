import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';

/** An exec host whose agent is started after `code`. */
function oddHost(code: string) {
  const python = `#!/bin/sh\nexec ${PYTHON} -ISBc "import sys; sys.argv[1:] = []; ${code}; $5"\n`;
  return { exec: ['env'], python: join(makeFolder({ python }), 'python') };
}

test("none of twinrun's code stays on a host, and what an older release kept is in nobody's way", async () => {
  const scene = new Scene(PASSING);
  const [dir, checkout] = [join(scene.base, 'workspace'), makeFolder(PASSING)];
  const host = { exec: ['env'], python: PYTHON };
  scene.configure({ hosts: { box: { ...host, dir }, unsynced: { ...host, dir: checkout, sync: false } } });
  writeFiles(dir, { '.twinrun-workspace/agent.bytecode': 'old' });
  scene.write({ '.twinrun/agent.bytecode': 'old', '.twinrun/agent.key': 'old', '.twinrun/.gitignore': '*' });

  expect((await resultOf(scene)).verdict).toBe('pass');

  expect(readdirSync(join(dir, '.twinrun-workspace')).sort()).toEqual(['agent.bytecode', 'lock', 'state.json']);
  expect([readdirSync(checkout), readdirSync(join(scene.base, 'tmp'))]).toEqual([['test_ok.py'], []]);
  expect((await resultOf(scene, ['clean'])).verdict).toBe('pass');
  expect([dir, join(scene.root, '.twinrun')].filter(existsSync)).toEqual([]);
});

test('a host on which the agent cannot work says why, and is not taken for a lost connection', async () => {
  const scene = new Scene(PASSING);
  scene.configure({
    hosts: {
      old: oddHost('sys.version_info = (3, 6)'),
      'no-zlib': oddHost("sys.modules['zlib'] = None"),
      broken: oddHost('import select, selectors; del select.select'),
      full: { exec: ['sh', '-c', 'ulimit -f 1; exec sh'], python: PYTHON },
    },
  });

  const { comparisons } = await resultOf(scene, ['--command', `${PYTHON} -m pytest`]);

  expect(comparisons.map(({ error }) => error)).toMatchObject([
    { code: 'agent-failed', message: expect.stringContaining('twinrun needs Python 3.8 or newer') },
    { code: 'agent-failed', message: expect.stringContaining('twinrun needs a Python with zlib') },
    { code: 'agent-error', message: expect.stringContaining("no attribute 'select'") },
    { code: 'temp-full', hint: expect.stringContaining('TMPDIR') },
  ]);
});

import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { program } from '../../src/cli/program.ts';
import { makeFolder } from '../support/folder.ts';
import { PASSING, Scene } from '../support/scene.ts';

const SCRIPT = '#!/bin/sh\n';

test.each([
  ['this copy', 'own/twinrun.js', 0o755, ['twinrun']],
  ["a package manager's shim", 'other/shim', 0o755, ['twinrun']],
  ['another copy', 'other/twinrun.js', 0o755, ['OWN']],
  ['a folder', 'other', 0o755, ['OWN']],
  ['missing, and this copy is not executable', 'gone', 0o644, [process.execPath, 'OWN']],
])('printed commands start this copy when twinrun on PATH is %s', (_, target, mode, words) => {
  const folder = makeFolder({
    'bin/node': SCRIPT,
    'own/twinrun.js': SCRIPT,
    'other/twinrun.js': SCRIPT,
    'other/shim': SCRIPT,
  });
  const own = join(folder, 'own/twinrun.js');
  chmodSync(own, mode);
  symlinkSync(join(folder, target), join(folder, 'bin/twinrun'));
  vi.stubEnv('PATH', join(folder, 'bin'));
  const { argv } = process;
  process.argv = [process.execPath, own];
  onTestFinished(() => {
    process.argv = argv;
  });
  expect(program()).toEqual(words.map((word) => word.replace('OWN', own)));
});

test('a printed command works when twinrun is not on PATH', async () => {
  const scene = new Scene(PASSING);
  const { out } = await scene.shell('mv ../bin/twinrun ../elsewhere && node ../elsewhere init --config=-H.json');
  const next = /^next: (.*)/m.exec(out)?.[1];
  expect(next).toMatch(/twinrun\.js doctor --config=-H\.json$/);
  expect((await scene.shell(`${next} --help`)).out).toContain('Usage: twinrun doctor');
});

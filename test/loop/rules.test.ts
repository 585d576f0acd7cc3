import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rulesUnchangedTest } from '../../src/project/index.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';

test.each([
  'repo/.git/info/exclude',
  'repo/.git/index',
  'repo/.gitignore',
  'repo/app/inner/.git/info/exclude',
  'home/.gitconfig',
  'home/ignored',
  'home/.config/git/ignore',
])('the list of files no longer holds after a change to %s', async (file) => {
  const base = makeFolder({ 'repo/app/inner/x': '', 'home/.gitconfig': '[core]\nexcludesFile = ~/ignored\n' });
  vi.stubEnv('HOME', join(base, 'home'));
  for (const name of ['XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL']) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const folder of ['repo', 'repo/app/inner']) execFileSync('git', ['init', '-q', join(base, folder)]);
  const project = { root: join(base, 'repo/app'), subfolder: 'app', git: true };
  const isUnchanged = rulesUnchangedTest(project, ['', 'inner/'], Date.now() + 60_000);
  expect(await isUnchanged()).toBe(true);
  writeFiles(base, { [file]: '# notes.txt\n' });
  expect(await isUnchanged()).toBe(false);
});

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Source } from '../../../src/compare/loop/changes.ts';
import { Lookout } from '../../../src/compare/loop/lookout.ts';
import { readTree, rulesUnchangedTest } from '../../../src/project/index.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';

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

test.runIf(process.platform === 'linux').each(['look', 'current', 'reread'] as const)(
  '%s keeps the list of files after a plain edit, and lists them anew once a rule has changed',
  async (method) => {
    const root = makeFolder({ 'shop.py': '' });
    const seen = { listings: 0, rulesHold: true };
    const read = async (earlier?: Source): Promise<Source> => {
      if (!earlier) seen.listings += 1;
      const tree = await readTree({ root, subfolder: '', git: false }, { include: [], exclude: [], omit: [] });
      return { settings: '', tree, rulesUnchanged: async () => seen.rulesHold };
    };
    const lookout = new Lookout(root, { read }, () => {});
    onTestFinished(() => lookout.close());
    await lookout.look();
    // The first look began to watch the folder, so only the second has missed nothing.
    const source = await lookout.look();
    const listingsAfterSave = async (text: string) => {
      await lookout.forgetWritten();
      writeFiles(root, { 'shop.py': text });
      await expect.poll(() => lookout.written.size).toBe(1);
      seen.listings = 0;
      await lookout[method](source);
      return seen.listings;
    };

    expect(await listingsAfterSave('# 1')).toBe(0);
    seen.rulesHold = false;
    expect(await listingsAfterSave('# 2')).toBe(1);
  },
);

import { chownSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findProject, git, stateFolder } from '../../src/project/index.ts';
import { makeFolder } from '../support/folder.ts';
import { empty, isolateGit, makeRepository, runGit, treeOf } from './repository.ts';

isolateGit();

test('the git top level wins over pytest configuration, and is a real path', async () => {
  const root = makeRepository(empty('a/pytest.ini', 'a/b/test_x.py'));
  const link = join(makeFolder(), 'link');
  symlinkSync(join(root, 'a/b'), link);
  expect(await findProject(link)).toEqual({ root, subfolder: 'a/b', git: true });
});

test('a linked worktree is its own project', async () => {
  const root = join(makeFolder(), 'tree');
  runGit(makeRepository(empty('a.py')), 'worktree', 'add', '-q', root);
  expect(await findProject(root)).toEqual({ root, subfolder: '', git: true });
  expect((await treeOf(root)).paths).toEqual(['a.py']);
});

test.each([
  [{ 'pytest.ini': '' }, 'a'],
  [{ 'tox.ini': '[pytest]' }, 'a'],
  [{ 'setup.cfg': '[tool:pytest]' }, 'a'],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'a/pyproject.toml': '[project]' }, 'a'],
  [{ 'pyproject.toml': '[project]' }, 'a'],
  [{ 'tox.ini': '[tox]' }, ''],
  [{ '.git/stray': '' }, ''],
])('outside git, with %j, the subfolder is %j', async (files, subfolder) => {
  const folder = makeFolder({ ...files, 'a/test_x.py': '' });
  expect(await findProject(join(folder, 'a'))).toMatchObject({ subfolder, git: false });
});

test('a project in an ignored folder stands alone', async () => {
  const outer = makeRepository({ '.gitignore': 'scratch/' }, empty('scratch/p/pytest.ini'));
  const root = join(outer, 'scratch/p');
  expect(await findProject(root)).toEqual({ root, subfolder: '', git: false });
});

test('without git installed, a repository is read by its .gitignore', async () => {
  const root = makeRepository({ '.gitignore': '*.log', 'a/b.py': '' }, empty('x.log'));
  vi.stubEnv('PATH', makeFolder());
  expect(await findProject(join(root, 'a'))).toEqual({ root, subfolder: 'a', git: false });
  expect((await treeOf(root)).paths).toEqual(['.gitignore', 'a/b.py']);
  await expect(git({ root }, ['status'])).rejects.toMatchObject({ code: 'git-missing' });
});

test.runIf(process.geteuid?.() === 0)("another user's repository is refused with git's remedy", async () => {
  const root = makeRepository({});
  chownSync(root, 12345, 12345);
  const hint = expect.stringContaining(`safe.directory ${root}`);
  await expect(findProject(root)).rejects.toMatchObject({ code: 'git-refused', hint });
});

test("a broken repository gets git's reason", async () => {
  const message = expect.stringContaining('not a git repository');
  await expect(findProject(makeFolder({ '.git': 'gitdir: gone' }))).rejects.toMatchObject({
    code: 'git-failed',
    message,
  });
});

test('the state folder ignores itself', () => {
  const root = makeRepository({}, { '.twinrun/.gitignore': '' });
  expect(readFileSync(join(stateFolder({ root }), '.gitignore'), 'utf8')).toBe('*\n');
  expect(runGit(root, 'status', '--porcelain')).toBe('');
});

test('nothing is written through a link in or at the state folder', () => {
  const [root, inner, elsewhere] = [makeFolder(), makeFolder(empty('.twinrun/x')), makeFolder()];
  symlinkSync(elsewhere, join(root, '.twinrun'));
  symlinkSync(join(elsewhere, 'victim'), join(inner, '.twinrun/.gitignore'));
  expect(() => stateFolder({ root })).toThrow('it is a symbolic link');
  stateFolder({ root: inner });
  expect(readdirSync(elsewhere)).toEqual([]);
  expect(() => stateFolder({ root: makeFolder(empty('.twinrun')) })).toThrow('it is a file');
});

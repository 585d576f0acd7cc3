import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { changesSince, findBase } from '../../../src/project/changes.ts';
import { findProject } from '../../../src/project/index.ts';
import { isolateGit, makeRepository, runGit, treeOf } from '../../project/repository.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';

isolateGit();

const baseOf = async (root: string, ref?: string) => findBase(await findProject(root), ref);

function commit(root: string, message: string): string {
  runGit(root, 'commit', '-qam', message, '--allow-empty');
  return runGit(root, 'rev-parse', 'HEAD').trim();
}

function cloneOf(origin: string, ...options: string[]): string {
  const root = makeFolder();
  runGit(root, 'clone', '-q', ...options, `file://${origin}`, '.');
  return root;
}

describe('findBase', () => {
  test('is where the branch left the default one, or the one named', async () => {
    const root = makeRepository({});
    const fork = commit(root, 'Fork');
    runGit(root, 'branch', 'feature');
    const tip = commit(root, 'Later');
    expect(await baseOf(root)).toBe(tip);
    runGit(root, 'checkout', '-q', 'feature');
    const first = commit(root, 'First');
    commit(root, 'Second');
    expect([await baseOf(root), await baseOf(root, tip), await baseOf(root, 'HEAD~1')]).toEqual([fork, fork, first]);
  });

  test('follows the remote, whatever its default branch is called', async () => {
    const origin = makeRepository({});
    runGit(origin, 'branch', '-m', 'trunk');
    const pushed = commit(origin, 'Pushed');
    const root = cloneOf(origin);
    commit(root, 'Not pushed');
    expect(await baseOf(root)).toBe(pushed);
    runGit(root, 'checkout', '-q', '--detach');
    expect(await baseOf(root)).toBe(pushed);
    await expect(baseOf(origin)).rejects.toMatchObject({ code: 'no-default-branch' });
    runGit(origin, 'config', 'init.defaultBranch', 'trunk');
    expect(await baseOf(origin)).toBe(pushed);
  });

  test('says why there is none', async () => {
    const folder = makeFolder();
    await expect(baseOf(folder)).rejects.toMatchObject({ code: 'no-repository' });
    runGit(folder, 'init', '-q', '-b', 'main');
    await expect(baseOf(folder)).rejects.toMatchObject({ code: 'no-commits' });
    commit(folder, 'One');
    commit(folder, 'Two');
    for (const ref of ['nothing', '--all', 'HEAD^{tree}', 'HEAD~1..HEAD', ''])
      await expect(baseOf(folder, ref)).rejects.toMatchObject({ code: 'bad-ref' });
    await expect(baseOf(cloneOf(folder, '--depth=1'), 'HEAD~1')).rejects.toMatchObject({ code: 'shallow-clone' });
    runGit(folder, 'checkout', '-q', '--orphan', 'apart');
    commit(folder, 'Apart');
    await expect(baseOf(folder)).rejects.toMatchObject({ code: 'no-merge-base' });
  });
});

test('changesSince lists committed, edited, new and moved files', async () => {
  const names = ['same.py', 'committed.py', 'édited.py', 'deleted.py', 'staged.py', 'moved.py'];
  const files = Object.fromEntries(names.map((name) => [name, `a = "${name}"\nb = "${name}"\n`]));
  const root = makeRepository({ ...files, '.gitignore': 'ignored.py\n' });
  const base = await baseOf(root);
  writeFiles(root, { 'committed.py': 'x = 1\n' });
  commit(root, 'Edit');
  runGit(root, 'mv', 'staged.py', 'staged too.py');
  renameSync(join(root, 'moved.py'), join(root, 'moved_too.py'));
  rmSync(join(root, 'deleted.py'));
  writeFiles(root, {
    'édited.py': 'x = 2\n',
    'new.py': 'x = 3\n',
    'ignored.py': '',
    'moved_too.py': `${files['moved.py']}c = 1\n`,
  });
  const { changed, deleted } = await changesSince(await findProject(root), base, await treeOf(root));
  expect(deleted).toEqual(['deleted.py']);
  expect(changed).toEqual([
    { path: 'committed.py' },
    { path: 'moved_too.py', oldPath: 'moved.py' },
    { path: 'new.py' },
    { path: 'staged too.py', oldPath: 'staged.py' },
    { path: 'édited.py' },
  ]);
});

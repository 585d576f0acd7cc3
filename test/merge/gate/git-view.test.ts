import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readGitView } from '../../../src/merge/gate/git-view.ts';
import { treeOf } from '../../project/repository.ts';
import { Scene } from '../../support/scene.ts';

async function converted({ root }: Scene) {
  const [asInGit, tree] = [await readGitView({ root, subfolder: '', git: true }), await treeOf(root)];
  return tree.entries.filter((entry) => asInGit(entry, tree).hash !== entry.hash).map(({ path }) => path);
}

test('line ends are disregarded only in the files where git converts them', async () => {
  const scene = new Scene({ 'stored.txt': 'a\r\n', 'lf.txt': 'a\n' });
  const names = ['plain', 'a.bat', 'a.auto', 'a.raw'];
  scene.write({
    ...Object.fromEntries(names.map((name) => [name, 'a\r\n'])),
    binary: '\0\r\n',
    '.gitattributes': '*.bat eol=crlf\n*.auto text=auto\n*.raw -text\n',
  });
  expect(await converted(scene)).toEqual(['a.auto', 'a.bat']);
  scene.git('config', 'core.autocrlf', 'input');
  expect(await converted(scene)).toEqual(['a.auto', 'a.bat', 'plain']);
  // The last value counts, as when a project overrides the user's setting.
  scene.git('config', '--add', 'core.autocrlf', 'false');
  expect(await converted(scene)).toEqual(['a.auto', 'a.bat']);
  // To git, a key with no value is on, and an empty value is off.
  appendFileSync(join(scene.root, '.git/config'), '[core]\nautocrlf\n');
  expect(await converted(scene)).toEqual(['a.auto', 'a.bat', 'plain']);
  appendFileSync(join(scene.root, '.git/config'), 'autocrlf =\n');
  expect(await converted(scene)).toEqual(['a.auto', 'a.bat']);
});

test("a submodule's files go by its own settings", async () => {
  const scene = new Scene({ 'outer.txt': 'a\n' });
  scene.write({ 'lib/inner.txt': 'a\r\n' });
  for (const line of ['init -q', 'config core.autocrlf true', 'add .', 'commit -qm Add'])
    scene.git('-C', 'lib', ...line.split(' '));
  scene.commit();
  expect(await converted(scene)).toEqual(['lib/inner.txt']);
});

import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { onlyInstalls, setupInputs } from '../../src/project/index.ts';
import { makeFolder } from '../support/folder.ts';
import { empty, treeOf } from './repository.ts';

const SOURCE = empty('app/__init__.py', 'app/setup.py', 'app/requirements.py', 'tests/data.txt', 'README.md');
const inputsOf = async (line: string, root: string) => setupInputs(line, await treeOf(root)).map(({ path }) => path);

test('files that declare dependencies count under any usual name, and source does not', async () => {
  const names = [
    'uv.lock pylock.dev.toml conda-lock.yml pyproject.toml setup.py setup.cfg lib/a/setup.py lib/a/pyproject.toml',
    'test-requirements.txt requirements_dev.in requirements/ci/3.12.txt docs/requirements.txt constraints.txt',
    'environment.yml ci/environment-dev.yaml tox.ini pixi.toml Pipfile vendor/a-1-py3-none-any.whl',
  ].flatMap((line) => line.split(' '));
  expect(await inputsOf('true', makeFolder({ ...SOURCE, ...empty(...names, 'Makefile') }))).toEqual(names.sort());
});

test.each([
  [
    'pip install -r "ci/pins"',
    { 'ci/pins': '-r ../base\n-cmore\n--requirement=last', ...empty('base', 'ci/more', 'ci/last') },
  ],
  ['./ci/install&&true', { 'ci/install': '#!/bin/sh\npython "$ROOT/ci/fetch.py"', 'ci/fetch.py': '' }],
  ['make env', { Makefile: 'include a.mk\nlint: app/setup.py README.md', 'a.mk': '\tpip install -r p', p: '' }],
  ['cd ci && make', { 'ci/Makefile': '' }],
  ['make -C ci', { 'ci/Makefile': '' }],
  ['pip install .', { 'pyproject.toml': 'readme = "README.md"\ndependencies = {file = ["a.txt"]}', 'a.txt': '' }],
  ['tox', { 'tox.ini': 'deps = -r{toxinidir}/a.txt', 'a.txt': '-r a.txt' }],
])('%s installs from what it names, and from what that includes', async (line, files) => {
  expect(await inputsOf(line, makeFolder({ ...SOURCE, ...files }))).toEqual(Object.keys(files).sort());
});

test.each(['pip install -r "envs/$NAME.txt"', 'pip install -r $(ls envs/a*)', 'cat envs/*.txt | xargs pip install'])(
  '%s computes a name, so every file that could be installed from counts',
  async (line) => {
    expect(await inputsOf(line, makeFolder(empty('app.py', 'envs/a.txt')))).toEqual(['envs/a.txt']);
  },
);

test('a name counts in any folder', async () => {
  expect(await inputsOf('pushd ci; sh install', makeFolder(empty('ci/install', 'ci/other')))).toEqual(['ci/install']);
});

test('following many files goes over the tree no more often than following one', async () => {
  const looksAtSource = async (count: number) => {
    const includes = Array.from({ length: count }, (_, index) => [`${index}.sh`, `sh ${index + 1}.sh $FLAGS`]);
    const tree = await treeOf(makeFolder({ ...Object.fromEntries(includes), 'app.py': '' }));
    const looks = vi.fn(() => 'app.py');
    Object.defineProperty(tree.entries.at(-1), 'path', { get: looks });
    expect(setupInputs('sh 0.sh', tree)).toHaveLength(count);
    return looks.mock.calls.length;
  };
  expect(await looksAtSource(20)).toBe(await looksAtSource(1));
});

test('a link counts with its target', async () => {
  const root = makeFolder(empty('ci/pins'));
  symlinkSync('ci/pins', join(root, 'requirements.txt'));
  expect(await inputsOf('true', root)).toEqual(['ci/pins', 'requirements.txt']);
});

test.each([
  ['uv sync --frozen && uv pip install --python .venv pytest', true],
  ["python3 -m venv .venv && .venv/bin/python -m pip install -e '.[test]'", true],
  ['python3 -m venv .venv && . .venv/bin/activate && poetry install --no-interaction', true],
  ['uv sync && make messages', false],
  ['uv sync; ./start-db', false],
  ['uv sync\nmake', false],
  ['sh setup.sh', false],
  ['uv run build.py', false],
])('%j does nothing but install: %s', (line, expected) => {
  expect(onlyInstalls(line)).toBe(expected);
});

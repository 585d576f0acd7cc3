import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brokenPins, LOCK_FILES, readLock } from '../../../src/project/index.ts';
import { makeFolder } from '../../support/folder.ts';

const tables = (header: string, own: string) => `
[[${header}]]\nname = "Some_Lib"\nversion = "1.10"
[[${header}]]\nname = "some-lib"\nversion = "2.0"
[[${header}]]\nname = "shop"\nversion = "0.1"\n${own}\n`;

const SAMPLES: Record<string, string> = {
  'requirements.lock': '-e file:.\nSome_Lib==1.10 ; python_version < "3.9"\nsome.lib==2.0 ; python_version >= "3.9"',
  'uv.lock': tables('package', 'source = { editable = "." }'),
  'poetry.lock': tables('package', '[package.source]\ntype = "directory"\nurl = "../shop"'),
  'pdm.lock':
    tables('package', 'editable = true\npath = "."') +
    '[[package]]\nname = "till"\nversion = "1"\nurl = "file:///till"',
  'Pipfile.lock': JSON.stringify({
    _meta: { 'pipfile-spec': 6 },
    default: { Some_Lib: { version: '==1.10' }, shop: { editable: true, path: '.' } },
    develop: { 'some-lib': { version: '==2.0' } },
  }),
  'pylock.toml': tables('packages', 'directory = { path = ".", editable = true }'),
  'pixi.lock': `version: 6
packages:
- conda: https://example.org/linux-64/some-lib-base-1.10-py312_0.conda
  purls:
  - pkg:pypi/some-lib?source=hash-mapping
- conda: https://example.org/noarch/tzdata-2024a-h0_0.conda
  purls: []
- pypi: https://example.org/some_lib-2.0-py3-none-any.whl
  name: some-lib
  version: '2.0'
- conda: ../till
  name: till
  version: 0.1
- pypi: ./
  name: shop
  version: 0.1
`,
  'conda-lock.yml': `version: 1
package:
- { name: some_lib, version: 1.10, manager: conda, platform: linux-64 }
- { name: some-lib, version: '2.0', manager: pip, platform: osx-arm64 }
`,
};

async function pinsOf(name: string, text: string | Buffer, others = {}) {
  return Object.fromEntries((await readLock(makeFolder({ [name]: text, ...others }), [name])).pins);
}

test.each(LOCK_FILES)("%s gives every version but the project's own, however it was saved", async (name) => {
  const text = SAMPLES[name] as string;
  for (const saved of [text, Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')]) {
    expect(await pinsOf(name, saved)).toEqual({ 'some-lib': ['1.10', '2.0'] });
  }
});

test.each(LOCK_FILES)('%s with a merge conflict gives no pins', async (name) => {
  const root = makeFolder({ [name]: `<<<<<<< HEAD\n${SAMPLES[name]}\n=======\n>>>>>>> other\n` });
  expect(await readLock(root, [name])).toEqual({ pins: new Map(), unreadable: [name] });
});

test('a conda library does not pin the Python package of the same name', async () => {
  const lock = 'package:\n- { name: tzdata, version: 2024a }\n- { name: python-tzdata, version: 2024.1 }';
  const { pins } = await readLock(makeFolder({ 'conda-lock.yml': lock }), ['conda-lock.yml']);
  expect(brokenPins(pins, { tzdata: '2024.1' })).toEqual([]);
  expect(brokenPins(pins, { tzdata: '2023.3' })).toHaveLength(1);
});

test('requirements files: only exact versions are pins', async () => {
  const text = `# note==9 \\
--index-url https://example.org/simple
-r more/dev.txt
hashed==1.0 \\
    --hash=sha256:aa \\
    --hash=sha256:bb
    # via other
extras[a, b] == 2.0 ; sys_platform == "linux"  # why
both>=1,==3.0
old (==4.0)
range>=1
wild==1.*
url @ https://example.org/url.zip#v==1
split==1.0; python_version < "3.9"
split>=2; python_version >= "3.9"
./wheels/x==1.whl
`;
  const others = { 'more/dev.txt': 'dev===5\n--requirement=../requirements.txt\n-c c.txt', 'more/c.txt': 'bound==6' };
  const expected = { hashed: ['1.0'], extras: ['2.0'], both: ['3.0'], old: ['4.0'], dev: ['5'], bound: ['6'] };
  expect(await pinsOf('requirements.txt', text, others)).toEqual(expected);
});

test('reads nothing outside the project', async () => {
  const folder = makeFolder({ 'out.txt': 'out==1', 'p/requirements.txt': '-r ../out.txt\n-r link.txt\nin==1' });
  symlinkSync('../out.txt', join(folder, 'p/link.txt'));
  const { pins, unreadable } = await readLock(join(folder, 'p'), ['requirements.txt', join(folder, 'out.txt')]);
  expect([...pins.keys()]).toEqual(['in']);
  expect(unreadable).toEqual(['../out.txt', 'link.txt']);
});

test.each([
  ['1.0', '1.0.0', true],
  ['v2024.01', '0!2024.1', true],
  ['1.0-ALPHA.1', '1.0a1', true],
  ['1.0-1', '1.0.post1', true],
  ['1.0.dev', '1.0.dev0', true],
  ['2.1', '2.1.0+cpu', true],
  ['2.1+a-1', '2.1+a.1', true],
  ['odd', 'odd', true],
  ['2.1+cpu', '2.1', false],
  ['2.1+cpu', '2.1+cu121', false],
  ['1.1', '1.10', false],
  ['1.0', '1.0rc0', false],
  ['1.0', '1.0.post0', false],
  ['1.0', '1!1.0', false],
])('pin %s, installed %s: kept is %s', (pin, installed, kept) => {
  const pins = new Map(Object.entries({ 'a-b': ['0.0.1', pin], absent: ['1'] }));
  const broken = [{ name: 'a-b', installed, pinned: ['0.0.1', pin] }];
  expect(brokenPins(pins, { A_b: installed, free: '1' })).toEqual(kept ? [] : broken);
});

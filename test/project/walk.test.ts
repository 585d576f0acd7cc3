import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { git, isCacheOrEnvironment } from '../../src/project/index.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { empty, isolateGit, makeRepository, runGit, treeOf } from './repository.ts';

isolateGit();

test('carries the working tree as it is, and names what it leaves', async () => {
  const root = makeRepository(
    { '.gitignore': 'build/\n*.log\n*.mo\n.idea/\n.*.swp', ...empty('a.py', 'gone.py', 'kept.log', 'po/de.po') },
    empty('new é\t"x".py', 'run.log', 'build/x/y', 'po/de.mo', 'logs/1.log', '.idea/w.xml', '.a.py.swp'),
  );
  rmSync(join(root, 'gone.py'));
  execFileSync('mkfifo', [join(root, 'pipe')]);
  expect(await treeOf(root)).toMatchObject({
    paths: ['.gitignore', 'a.py', 'kept.log', 'new é\t"x".py', 'po/de.po'],
    ignored: ['build/', 'logs/', 'po/de.mo', 'run.log'],
  });
});

test.each([makeFolder, (files: Record<string, string | Buffer>) => makeRepository({}, files)])(
  "never carries or names caches, environments or twinrun's own files (%#)",
  async (make) => {
    const root = make({
      ...empty('hosts.json', 'test-receipt.json', 'out/report.md', '.twinrun/log', 'a/__pycache__/x.pyc', '.coverage'),
      ...empty('.pytest_cache/v', '.tox/py/x', 'py312/pyvenv.cfg', 'py312/lib/x.py', 'c/conda-meta/h', 'c/bin/python'),
      ...empty('a/hosts.json', 'venv/__init__.py', '.coveragerc'),
    });
    const link = join(makeFolder(), 'link');
    symlinkSync(root, link);
    expect(await treeOf(root, { include: ['*'], omit: [join(link, 'out/report.md')] })).toMatchObject({
      paths: ['.coveragerc', 'a/hosts.json', 'venv/__init__.py'],
      ignored: [],
    });
  },
);

test.each([makeFolder, makeRepository])('an empty folder is named, or carried if included (%#)', async (make) => {
  const root = make(empty('a/kept.py', 'a/gone/x.py'));
  rmSync(join(root, 'a/gone/x.py'));
  writeFiles(root, empty('old/__pycache__/x.pyc'));
  for (const folder of ['out/deep', '.idea', '.tox/py']) mkdirSync(join(root, folder), { recursive: true });
  expect(await treeOf(root)).toMatchObject({ ignored: ['a/gone/', 'old/', 'out/'], folders: [] });
  const included = await treeOf(root, { include: ['out/', '/a/gone', 'ol*'], exclude: ['old'] });
  expect(included).toMatchObject({ ignored: ['old/'], folders: ['a/gone', 'out/deep'] });
});

test('a submodule that was never checked out is no empty folder', async () => {
  const root = makeRepository({});
  runGit(root, 'submodule', 'add', '-q', makeRepository(empty('a.txt')), 'lib/sub');
  runGit(root, 'submodule', 'deinit', '-f', 'lib/sub');
  expect((await treeOf(root)).ignored).toEqual([]);
});

test('of an environment only tracked files count, and bytecode never does', async () => {
  const root = makeRepository(empty('fixture/pyvenv.cfg', '__pycache__/a.pyc'), empty('fixture/lib/x.py'));
  expect((await treeOf(root)).paths).toEqual(['fixture/pyvenv.cfg']);
});

test('submodules and nested repositories follow their own rules', async () => {
  const root = makeRepository({ '.gitignore': '*.txt\n__pycache__/' });
  runGit(root, 'submodule', 'add', '-q', makeRepository({ '.gitignore': '*.o', 'a.txt': '' }), 'lib/sub');
  runGit(root, 'clone', '-q', makeRepository(empty('n.txt')), 'nested');
  writeFiles(root, empty('lib/sub/new.txt', 'lib/sub/x.o', 'lib/sub/.env'));
  const expected = {
    paths: ['.gitignore', '.gitmodules', 'lib/sub/.gitignore', 'lib/sub/a.txt', 'lib/sub/new.txt', 'nested/n.txt'],
    ignored: ['lib/sub/.env', 'lib/sub/x.o'],
    ignoresBytecode: false,
  };
  expect(await treeOf(root)).toMatchObject(expected);
  rmSync(join(root, '.git/modules'), { recursive: true });
  rmSync(join(root, 'lib/sub/.git'));
  expect(await treeOf(root)).toMatchObject(expected);
});

test('a copied submodule whose repository is gone is a plain folder', async () => {
  const root = makeFolder({ 'sub/.git': 'gitdir: ../.git/modules/sub', 'sub/a.py': '' });
  expect((await treeOf(root)).paths).toEqual(['sub/a.py']);
});

test('a tracked folder that became a link, or a file that became a folder, is taken as it is now', async () => {
  const root = makeRepository({ '.gitignore': '*.log', ...empty('data/a.txt', 'was') });
  for (const name of ['data', 'was']) rmSync(join(root, name), { recursive: true });
  symlinkSync(makeFolder({ 'a.txt': 'outside' }), join(root, 'data'));
  writeFiles(root, empty('was/x.log'));
  expect((await treeOf(root)).entries).toMatchObject([{ path: '.gitignore' }, { path: 'data', kind: 'link' }]);
});

test("a hook's variables do not mislead git, and git writes nothing", async () => {
  const [root, other] = [makeRepository({ '.gitignore': '*.py', 'a.py': '' }), makeRepository(empty('b.py'))];
  utimesSync(join(root, 'a.py'), 1, 1);
  const index = readFileSync(join(root, '.git/index'));
  vi.stubEnv('GIT_DIR', join(other, '.git'));
  vi.stubEnv('GIT_INDEX_FILE', join(other, '.git/index'));
  expect((await treeOf(root)).paths).toEqual(['.gitignore', 'a.py']);
  writeFiles(root, { '.gitignore': '' });
  expect(await git({ root }, ['diff', '--name-only', 'HEAD'])).toBe('.gitignore\n');
  expect(readFileSync(join(root, '.git/index'))).toEqual(index);
});

test.each([
  ['__pycache__/', true],
  ['*.py[cod]', true],
  ['/__pycache__', false],
  ['', false],
])('with %j in .gitignore, ignoresBytecode is %s', async (rules, expected) => {
  expect((await treeOf(makeRepository({ '.gitignore': rules }))).ignoresBytecode).toBe(expected);
});

test('outside git, .gitignore files select what git would', async () => {
  const files = empty('a/x.log', 'a/b/x.log', 'a/b/y', 'a/b/c/y', 'a/Y', 'b/y', 'y', 'x.log', '...');
  const rule = fc.constantFrom('*.log', '!*.log', 'b/', '!b/', '/y', 'y', '!y', 'b/*', '**/c', '*', '!*/', 'a/b', '#y');
  const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join('\n'));
  const ignoreFiles = fc.record({ '.gitignore': rules, 'a/.gitignore': rules, 'a/b/.gitignore': rules });
  const [plain, repository] = [makeFolder(files), makeRepository({}, files)];
  const property = fc.asyncProperty(ignoreFiles, async (written) => {
    for (const root of [plain, repository]) writeFiles(root, written);
    const listed = runGit(repository, 'ls-files', '-z', '--others', '--exclude-standard').split('\0').slice(0, -1);
    expect((await treeOf(plain)).paths).toEqual(listed.sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  [['./gen/a/v.py'], [], ['data/big', 'data/small', 'gen/a/v.py'], ['gen/a/w.mo', 'gen/b/']],
  [['*.mo'], ['data/'], ['gen/a/w.mo', 'gen/b/x.mo'], ['data/', 'gen/a/v.py']],
  [['gen/'], ['gen/a', 'big'], ['data/small', 'gen/b/x.mo'], ['data/big', 'gen/a/']],
  [['data/small', 'b*'], ['data/'], ['data/small', 'gen/b/x.mo'], ['data/big', 'gen/a/']],
  [['data/'], ['data/'], [], ['data/', 'gen/']],
])('include %j with exclude %j', async (include, exclude, paths, ignored) => {
  const tracked = { '.gitignore': 'gen/', ...empty('data/big', 'data/small') };
  const root = makeRepository(tracked, empty('gen/a/v.py', 'gen/a/w.mo', 'gen/b/x.mo'));
  expect(await treeOf(root, { include, exclude })).toMatchObject({ paths: ['.gitignore', ...paths], ignored });
});

describe('secrets', () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const secret = {
    ...empty(
      '.env',
      '.netrc',
      '.aws/credentials',
      'conf/.env.local',
      'conf/id_mldsa44_ed25519',
      'conf/id_rsa',
      'conf/tls.key',
    ),
    'conf/account.json': JSON.stringify({ private_key: key }),
    'conf/notes': key,
  };
  const plain = { ...empty('.env.example', 'conf/id_rsa.pub'), 'parse.py': `HEADER = "${key.split('\n')[0]}"` };
  const withheld = Object.keys(secret).sort();

  test.each([[[]], [['*']], [['conf/', 'conf', 'conf/**', '.*', '*.json', '.aws']]])(
    'are withheld under include %j',
    async (include) => {
      const tree = await treeOf(makeRepository({}, { ...secret, ...plain }), { include });
      expect(tree).toMatchObject({ paths: Object.keys(plain), withheld, ignored: withheld });
    },
  );

  test('are sent when include names them, or they are staged', async () => {
    const root = makeRepository({}, secret);
    runGit(root, 'add', '.netrc', 'conf/account.json');
    const { paths } = await treeOf(root, { include: ['/.env', 'conf/notes', 'conf/*.key'] });
    expect(paths).toEqual(['.env', '.netrc', 'conf/account.json', 'conf/notes', 'conf/tls.key']);
  });

  test('in an ignored folder are not released with it', async () => {
    const root = makeRepository({ '.gitignore': 'gen' }, empty('gen/.env', 'gen/a'));
    expect(await treeOf(root, { include: ['gen'] })).toMatchObject({ withheld: ['gen/.env'] });
  });

  test('are read from private dotenv files for masking', async () => {
    const untracked = {
      '.env': 'export API_TOKEN="one\\ntwo"\r\nMODE=test\r\n# OLD_TOKEN\r\nDB=pg://u:in-url@h # main\r\n',
      'a/.env.local': "SECRET = 'quoted # not a comment'",
      '.env.example': 'API_TOKEN=placeholder',
    };
    const { secrets } = await treeOf(makeRepository({ '.gitignore': '.env' }, untracked));
    expect(secrets.sort()).toEqual(['in-url', 'one\ntwo', 'one\\ntwo', 'quoted # not a comment']);
  });

  test('are known in a file that was saved as Latin-1', async () => {
    const root = makeFolder();
    writeFileSync(join(root, '.env'), 'DB_PASSWORD=Zq81äxv7Kw\r\n', 'latin1');
    expect((await treeOf(root)).secrets).toContain('Zq81äxv7Kw');
  });

  test.each(['utf8', 'utf16le'] as const)('are found all over a file of megabytes in %s', async (encoding) => {
    // The second lies across two chunks. The quote that ends the blob could be taken for the start of a value.
    const before = `\ufeffA_TOKEN=first\n#${'.'.repeat((1 << 20) - 30)}\nB_TOKEN=across-two-chunks\n`;
    const blob = `BLOB="${`${'A'.repeat(999)}\n`.repeat(2200)}AAA="\n`;
    const text = `${before}${blob}C_TOKEN="last"\n`;
    const { secrets } = await treeOf(makeFolder({ '.env': Buffer.from(text, encoding) }));
    expect(secrets).toEqual(expect.arrayContaining(['first', 'across-two-chunks', 'last']));
  });

  test('that are too long to keep do not crowd out the others', async () => {
    const long = [...'abc'].map((letter) => `LONG_KEY=${letter.repeat(200_000)}\n`).join('');
    const { secrets } = await treeOf(makeFolder({ '.env': `${long}TOKEN=last\n` }));
    expect(secrets).toContain('last');
    expect(secrets.join('').length).toBeLessThanOrEqual(1 << 18);
  });

  test('are read through links, deep in folders that are not sent, and above the project', async () => {
    const dotenvs = (...folders: string[]) => Object.fromEntries(folders.map((at) => [`${at}/.env`, `TOKEN=${at}`]));
    const found = ['.', 'linked', 'p/.vscode', 'p/build/b/c', 'p/data/b/c', 'target'];
    const top = makeFolder({
      ...dotenvs(...found, 'beside', 'p/build/node_modules/a'),
      ...empty('p/build/a/x', 'p/data/a/x'),
      'p/.gitignore': 'build\n.vscode',
    });
    const root = join(top, 'p');
    symlinkSync('../target/.env', join(root, '.env'));
    symlinkSync('../linked', join(root, 'conf'));
    symlinkSync('.env.loop', join(root, '.env.loop'));
    runGit(root, 'init', '-q');
    runGit(root, 'add', '.env');
    expect((await treeOf(root, { exclude: ['data'] })).secrets.sort()).toEqual(found);
  });
});

test('isCacheOrEnvironment goes by names', () => {
  const yes = ['.venv/', 'venv/bin/python', 'a/__pycache__/', 'a/b.pyc', '.mypy_cache/x', 'env/', '.DS_Store'];
  const no = ['src/_version.py', 'build/', '.env', 'shop.egg-info/', 'a/env/prod.py', '.coveragerc', 'venv.py'];
  expect([...yes, ...no].filter(isCacheOrEnvironment)).toEqual(yes);
});

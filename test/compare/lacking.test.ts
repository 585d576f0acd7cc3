import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { secretFilesAmong } from '../../src/project/secret-files.ts';
import { screenRows } from '../report/screen.ts';
import { barePython } from '../support/bare-python.ts';
import { type Files, makeFolder } from '../support/folder.ts';
import { Scene } from '../support/scene.ts';
import { onTerminal } from '../transport/terminal.ts';

const FILES = {
  '.gitignore': '_version.py\nmade/\nprivate.py\nunused.py\nkept.py\n',
  'shop/__init__.py': 'from ._version import version\n',
  'shop/_version.py': 'version = "1.0"\n',
  'shop/made/[table].py': '',
  'shop/made/other.py': '',
  'private.py': 'DATABASES = {"PASSWORD": "swordfish"}\n',
  'unused.py': '',
  'kept.py': '',
  'test_shop.py': `import importlib, os
if os.path.exists("private.py"):
    import private, kept
try:
    import shop
    importlib.import_module("shop.made.[table]")
except ImportError:
    raise ImportError("No module named 'unused'", name="unused", path="unused.py")
def test_version():
    assert shop.version
`,
};
const heldIn = (dir: string) => Object.keys(FILES).filter((path) => /py$/.test(path) && existsSync(join(dir, path)));
const TRACKED = ['shop/__init__.py', 'test_shop.py'];
const WITH_IMPORTED = ['shop/__init__.py', 'shop/_version.py', 'shop/made/[table].py', 'test_shop.py'];

/** Ignored links: to a module, to a folder, and out of the project. */
const LINKS = { 'one.py': 'build/made.py', many: 'lib', 'far.py': '../far.py' };
const LINKED = {
  '.gitignore': `${FILES['.gitignore']}/one.py\n/many\n/far.py\nbuild/\n`,
  'build/made.py': '',
  'lib/a.py': '',
  '../far.py': '',
  'test_a.py': 'import one, many.a\ntry:\n    import far\nexcept ImportError:\n    pass\ndef test_a(): pass\n',
};

function sceneWithHost(files: Files) {
  const scene = new Scene(files);
  const dir = join(scene.base, 'box');
  scene.configure({ exclude: ['kept.py'], hosts: { box: { dir } } });
  return { scene, dir };
}

test('the next command sends the ignored files and links that were imported here, and none that is secret, excluded, outside or named by a host', async () => {
  const { scene, dir } = sceneWithHost({ ...FILES, ...LINKED });
  for (const [link, target] of Object.entries(LINKS)) symlinkSync(target, join(scene.root, link));
  const includes = ['/build/made.py', '/many', '/one.py', '/shop/_version.py', String.raw`'/shop/made/\[table\].py'`]
    .map((pattern) => `--include ${pattern}`)
    .join(' ');

  const why = await scene.twinrun(['why', '--parallel', '--budget', '0.001']);
  expect(why.err.replace(/\s+/g, ' ')).toContain(`skip the search: twinrun why ${includes}`);
  expect(why.out).toContain('\nCauses');

  const doctor = await scene.twinrun(['doctor']);
  expect(doctor.code).toBe(5);
  expect(doctor.out).toContain('box is not ready: it cannot import the tests');
  expect(doctor.out).toContain('box lacks private.py: ignored, and imported here. That looks');
  expect(doctor.out).toContain(`next: twinrun doctor ${includes}\n`);
  expect(heldIn(dir)).toEqual(TRACKED);

  expect((await scene.shell(`twinrun ${includes} --parallel`)).code).toBe(0);
  expect(heldIn(dir)).toEqual(WITH_IMPORTED);
});

async function onTerminalWith(args: string[], { withBareHost = false } = {}) {
  const { scene, dir } = sceneWithHost(FILES);
  if (withBareHost) await scene.addHost('bare', { entry: { python: await barePython(scene) } });
  const env = { ...scene.env, NO_COLOR: '1' };
  return { dir, terminal: onTerminal([join(scene.base, 'bin/twinrun'), ...args], { cwd: scene.root, env }) };
}

test('after a no on a terminal, nothing is sent', async () => {
  const { dir, terminal } = await onTerminalWith(['--parallel']);
  await terminal.answer('[y/N]', 'n\r');
  await terminal.ended;
  expect(screenRows(terminal.screen()).join('\n')).toContain('next: twinrun --include /shop/_version.py');
  expect(heldIn(dir)).toEqual(TRACKED);
});

test('after a yes, the command starts over with them, and asks nothing twice', async () => {
  const { dir, terminal } = await onTerminalWith(['doctor'], { withBareHost: true });
  await terminal.answer('[y/N]', 'n\r');
  await terminal.answer('[y/N]', 'y\r');
  await terminal.answer('box is a fair twin', '');
  await terminal.ended;
  expect(heldIn(dir)).toEqual(WITH_IMPORTED);
});

test('an ignored module looks secret if it holds settings, speaks of a password or holds a known secret', async () => {
  const secret = {
    'key.py': "SECRET_KEY: str = 'abc'",
    'item.py': 'os.environ["API_TOKEN"] = "abc"',
    'url.py': 'DATABASE = "postgres://me:swordfish@db/shop"',
    'known.py': '# correct-horse-battery',
    '.secrets/a.py': '',
    'default.py': 'key = os.environ.get("SECRET_KEY", "abc")',
    'wrapped.py': 'SECRET_KEY = (\n    "abc"\n)',
    'pair.py': 'AUTH = ("me", "swordfish")',
    'config/local.py': 'LOGIN = "me", "swordfish"',
    'site/local_settings.py': 'LOGIN = "me", "swordfish"',
  };
  const plain = {
    '_version.py': "__version__ = version = '1.0'\ncommit_id = 'gc3a124c'\n",
    'app_settings/__config__.py': 'def show(): pass',
    'shop_pb2_grpc.py': 'def call(credentials): ...',
  };
  const paths = [...Object.keys({ ...secret, ...plain }), 'gone.py'];
  const found = await secretFilesAmong(makeFolder({ ...secret, ...plain }), paths, ['correct-horse-battery']);
  expect(found).toEqual([...Object.keys(secret), 'gone.py']);
});

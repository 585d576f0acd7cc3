import { existsSync, rmSync } from 'node:fs';
import { machine } from 'node:os';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { moduleOf, serveIndex, writePackages } from '../../../scripts/packages/index.ts';
import type { Result } from '../../../src/result/index.ts';
import { resultOf } from '../../commands/call.ts';
import { screenRows } from '../../report/screen.ts';
import { writeFiles } from '../../support/folder.ts';
import { field, PYTHON } from '../../support/scene.ts';
import { PATIENT } from '../../support/watch.ts';
import { onTerminal } from '../../transport/terminal.ts';
import { FILES, fingerprint, levy } from '../scenes.ts';
import { bareHost } from './scenes.ts';

const SHOP = {
  'src/shop/__init__.py': 'def main(): print(__file__)\n',
  'test_shop.py': `import os, subprocess, sound
def test_command_runs_this_tree():
    env = {"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
    assert subprocess.check_output(["shop"], env=env, text=True).startswith(os.getcwd())
`,
};

test('a yes on a terminal gives a host with no index a mirror, which is remembered and mended until clean removes it', async () => {
  const alien = moduleOf('alien', '3', '', { tag: 'cp27-cp27m-win32' });
  const built = (name: string, more = {}) =>
    moduleOf(name, '1', '', { files: { [`${name}/__init__.py`]: '', ...more }, tag: `py3-none-linux_${machine()}` });
  const here = [levy('1.2'), alien, built('sound'), built('faulty', { 'faulty/_core.so': 'no library' })];
  const { scene, local, folder } = await bareHost({ ...FILES, ...SHOP }, here);
  const editable = (name: string, url: string) => ({
    [`${name}.pth`]: `${url}/src\n`,
    [`${name}-1.dist-info/direct_url.json`]: JSON.stringify({ url: `file://${url}`, dir_info: { editable: true } }),
  });
  await writePackages(PYTHON, 'install', local.site, [
    {
      name: 'shop',
      version: '1',
      files: editable('shop', scene.root),
      entryPoints: '[console_scripts]\nshop=shop:main',
    },
    { name: 'sibling', version: '1', files: editable('sibling', join(scene.base, 'sibling')) },
  ]);
  writeFiles(scene.base, { 'here/bin/shop': `#!${local.python}\nimport shop\nshop.main()\n` });
  const own = () => fingerprint(scene, `${scene.base}/here ${scene.base}/bare`);
  const before = await own();

  const terminal = onTerminal([join(scene.base, 'bin/twinrun')], {
    cwd: scene.root,
    env: { ...scene.env, NO_COLOR: '1' },
  });
  await terminal.answer('box has no pytest. May twinrun make an environment like yours there?', 'y\r');
  await terminal.ended;
  const screen = screenRows(terminal.screen()).join(' ').replace(/\s+/g, ' ');
  expect(screen).toMatch(/Made a mirror on box, with CPython 3\S+ and \d+ packages\. Receipts/);
  expect(screen).toContain('The same on both sides: 2 passed');
  expect(screen).toContain('box: the mirror lacks alien 3, faulty 1, sibling 1');

  const mirrored = join(folder, 'environment', relative(join(scene.base, 'here'), local.site));
  writeFiles(mirrored, { 'levy/__init__.py': 'RATE = 20\n' });
  const { sides } = await resultOf(scene, ['run', '-H', 'box']);
  expect(sides[0]).toMatchObject({ counts: { passed: 2 }, mirror: { reused: false } });
  expect(sides[0]?.mirror?.unmatched.map(({ reason }) => reason)).toEqual([
    'your build of it is for another platform or Python, and its pip has no index',
    expect.stringContaining('your build of it does not load there'),
    'it is an editable install of a folder outside the project',
  ]);
  expect(await own()).toBe(before);

  expect(existsSync(folder)).toBe(true);
  await scene.twinrun(['clean', '-H', 'local']);
  expect(scene.read('.twinrun/mirrors')).toContain('box');
  await scene.twinrun(['clean', '-H', 'box']);
  expect([folder, join(scene.root, '.twinrun')].filter((path) => existsSync(path))).toEqual([]);
});

test('after a setup line fails, doctor leads to a mirror, which is copied past a private index and which a watch keeps like the environment here', async () => {
  const { scene, host, local, configure, stored } = await bareHost(FILES, [levy('1.2')]);
  await serveIndex(PYTHON, scene.home, 'pip', []);
  writeFiles(host.home, {
    '.config/pip/pip.conf': '[global]\nindex-url = unused://me:kept-on-its-side@mirror/simple\n',
  });
  configure({ setup: 'python2.1 -m venv .venv && .venv/bin/pip install pytest', python: '.venv/bin/python' });
  const failed = await resultOf(scene, ['doctor']);
  expect(failed).toMatchObject({ error: { code: 'setup-failed' }, next: 'twinrun doctor --mirror' });
  const { code, out, err } = await scene.shell(failed.next ?? '');
  expect([code, ...out.split('\n').slice(-3)]).toEqual([
    0,
    'Verdict        box is a fair twin',
    '  next: twinrun --mirror',
    '',
  ]);
  expect(err).not.toContain('asking its index');
  expect(out + err + (await scene.shell('grep -r kept-on-its-side .twinrun')).out).not.toContain('kept-on-its-side');

  const child = scene.start(['--mirror', '--watch', '--json']);
  let text = '';
  child.stdout.on('data', (chunk) => {
    text += chunk;
  });
  const round = async (at: number): Promise<Result> => {
    await expect.poll(() => text.split('\n').length, PATIENT).toBeGreaterThan(at + 1);
    return JSON.parse(text.split('\n')[at] ?? '');
  };
  expect(await round(0)).toMatchObject({ verdict: 'pass', sides: [{}, { mirror: { reused: true } }] });

  for (const name of ['levy', 'levy-1.2.dist-info']) rmSync(join(local.site, name), { recursive: true });
  await writePackages(PYTHON, 'install', local.site, [levy('2.0')]);
  scene.write({ 'test_tax.py': 'import levy\ndef test_rate(): assert levy.RATE == 21\n' });
  const after = await round(1);
  expect(after).toMatchObject({ verdict: 'pass', sides: [{}, { mirror: { reused: false, unmatched: [] } }] });
  expect(field(after, 'packages')?.status).toBe('same');
  expect(stored()).toContain('levy-2.0');
  expect(stored()).not.toContain('levy-1.2');
  child.kill('SIGINT');
  await child;
});

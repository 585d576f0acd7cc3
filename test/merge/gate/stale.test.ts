import { chmodSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Scene } from '../../support/scene.ts';
import { clone, receiptOf, SHOP, verdict } from './receipts.ts';

const WRITER = `import os, uuid
def test_writes():
    os.makedirs("out", exist_ok=True)
    for name in ("notes.txt", "generated.py", ".coverage", f"out/{uuid.uuid4()}.txt"):
        open(name, "w").write(f"# {uuid.uuid4()}")
`;

/** A checkout that has the receipt and its JUnit file, and nothing else of the run. */
function travel(scene: Scene): { cwd: string } {
  const other = clone(scene);
  for (const path of ['test-receipt.json', receiptOf(scene).junit_path])
    scene.write({ [`../other/${path}`]: scene.read(path) });
  return other;
}

test('what tests and twinrun write makes nothing stale, and what a person writes does', async () => {
  const scene = new Scene({ ...SHOP, 'tests/test_writes.py': WRITER, '.gitignore': 'local.txt\n', 'data/big': '' });
  scene.write({ 'local.txt': '', 'notes.txt': 'from a run of bare pytest' });
  scene.configure({ include: ['local.txt'], exclude: ['data/'] });
  await scene.shell('twinrun run --json -- --junitxml=report.xml > result.json');
  const other = travel(scene);
  await scene.twinrun(['run', '--receipt', 'ci/second.txt', '--', '--junitxml=report.xml']);
  scene.configure({ include: [], exclude: ['shop.py'] });
  scene.write({ '.shop.py.swp': '', 'data/big': 'more' });
  const fresh = await Promise.all([verdict(scene), verdict(scene, ['ci/second.txt']), verdict(scene, [], other)]);
  expect(fresh).toEqual(['0 stamped', '0 stamped', '0 stamped']);

  scene.write({ 'shop.py': '', 'tests/test_new.py': '', 'generated.py': 'by = "hand"' });
  rmSync(join(scene.root, 'tests/test_shop.py'));
  const { error } = await scene.json(['verify']);
  expect(error?.code).toBe('receipt-stale');
  expect(error?.message).toContain(
    ': generated.py (added), shop.py, tests/test_new.py (added), tests/test_shop.py (removed).',
  );
});

test('source that changes during the run is named, even if it is put back', async () => {
  const edits = `import os
def test_edits():
    for name in ("shop.py", "same.txt"):
        text, stat = open(name).read(), os.stat(name)
        open(name, "w").write("")
        open(name, "w").write(text)
        os.utime(name, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    open("golden.txt", "w").write("new")
    open("tests/test_late.py", "w")
`;
  const scene = new Scene({ ...SHOP, 'tests/test_edits.py': edits, 'same.txt': 'a', 'golden.txt': 'old' });
  await scene.twinrun(['run']);
  expect(await scene.json(['verify'])).toMatchObject({
    exitCode: 2,
    error: { code: 'changed-during-run' },
    gate: { stale: ['golden.txt', 'shop.py', 'tests/test_late.py'] },
  });
});

test('a module that appeared during one run is source in the next', async () => {
  const once = 'import os\ndef test_a():\n    if not os.path.exists("late.py"): open("late.py", "w")\n';
  const scene = new Scene({ 'test_a.py': once });
  await scene.twinrun(['run']);
  await scene.twinrun(['run']);
  rmSync(join(scene.root, 'late.py'));
  expect((await scene.json(['verify'])).gate?.stale).toEqual(['late.py']);
});

test('a large tree keeps the receipt small, and its changes are named here and on a clone', async () => {
  const data = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`data/${n}.txt`, `${n}`]));
  const litter = 'import os\ndef test_a():\n    os.mkdir("out")\n    for n in range(400): open(f"out/{n}", "w")\n';
  const scene = new Scene({ ...data, 'test_a.py': litter });
  scene.write({ 'data/1.txt': 'uncommitted' });
  await scene.twinrun(['run']);
  const { hashes, created } = receiptOf(scene).source;
  expect(hashes).toEqual({ 'data/1.txt': expect.any(String) });
  expect(created).toEqual({ 'out/': '*' });

  const other = travel(scene);
  scene.write({ 'data/2.txt': '', '../other/data/3.txt': '' });
  rmSync(join(scene.base, 'other/data/4.txt'));
  const results = await Promise.all([scene.json(['verify']), scene.json(['verify'], other)]);
  expect(results.map(({ gate }) => gate?.stale)).toEqual([['data/2.txt'], ['data/1.txt', 'data/3.txt', 'data/4.txt']]);
});

test('outside git, a large tree is found stale though its changes cannot be named', async () => {
  const data = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`data/${n}.txt`, `${n}`]));
  const scene = new Scene({ ...data, 'test_a.py': 'def test_a(): pass\n' }, { git: false });
  await scene.twinrun(['run']);
  await scene.twinrun(['run', '--receipt', 'later.json']);
  expect(await verdict(scene)).toBe('0 stamped');
  scene.write({ 'data/2.txt': '' });
  const { error } = await scene.json(['verify']);
  expect(error).toMatchObject({ code: 'receipt-stale', message: expect.stringContaining('cannot be named') });
});

test('a file that becomes executable, or gets other line ends, makes a receipt stale', async () => {
  const scene = new Scene({ ...SHOP, 'notes.txt': 'a\n' });
  await scene.twinrun(['run']);
  chmodSync(join(scene.root, 'shop.py'), 0o755);
  expect(await scene.json(['verify'])).toMatchObject({ exitCode: 2, gate: { stale: ['shop.py'] } });
  chmodSync(join(scene.root, 'shop.py'), 0o644);
  scene.write({ 'notes.txt': 'a\r\n' });
  expect(await scene.json(['verify'])).toMatchObject({ exitCode: 2, gate: { stale: ['notes.txt'] } });
});

test('checkouts of one commit agree, whatever git makes of modes, line ends and names', async () => {
  const name = 'café.txt';
  const scene = new Scene({ ...SHOP, [name]: 'a\n', 'run.sh': 'true\n', 'cafz.txt': '' });
  chmodSync(join(scene.root, 'run.sh'), 0o755);
  scene.commit();
  scene.git('config', 'core.fileMode', 'false');
  scene.git('config', 'core.autocrlf', 'true');
  scene.write({ 'shop.py': SHOP['shop.py'].replaceAll('\n', '\r\n'), 'new.txt': 'b\r\n' });
  for (const path of ['shop.py', 'new.txt']) chmodSync(join(scene.root, path), 0o777);
  chmodSync(join(scene.root, 'run.sh'), 0o644);
  await scene.twinrun(['run']);
  scene.commit();
  const other = travel(scene);
  expect(scene.read('../other/new.txt')).toBe('b\n');
  renameSync(join(scene.base, 'other', name), join(scene.base, 'other', name.normalize('NFD')));
  expect(await Promise.all([verdict(scene), verdict(scene, [], other)])).toEqual(['0 stamped', '0 stamped']);

  scene.write({ 'new.txt': 'c\r\n' });
  chmodSync(join(scene.base, 'other/shop.py'), 0o755);
  const results = await Promise.all([scene.json(['verify']), scene.json(['verify'], other)]);
  expect(results.map(({ gate }) => gate?.stale)).toEqual([['new.txt'], ['shop.py']]);
});

test('a receipt that recorded the bytes on disk still holds where git would convert them', async () => {
  const scene = new Scene(SHOP);
  scene.write({ 'new.txt': 'b\r\n' });
  await scene.twinrun(['run']);
  scene.git('config', 'core.autocrlf', 'true');
  scene.write({ 'later-receipt.json': scene.read('test-receipt.json') });
  expect(await verdict(scene)).toBe('0 stamped');
  scene.write({ 'shop.py': '' });
  expect((await scene.json(['verify'])).gate?.stale).toEqual(['shop.py']);
});

test('a link that leads out of the source is named, and code behind it is compared where it is present', async () => {
  const scene = new Scene({ ...SHOP, '.gitignore': 'build/\n', 'build/made.py': '', '../common/m.py': 'X = 1\n' });
  const links = { common: '../common', 'made.py': 'build/made.py', inner: 'tests', loop: 'loop' };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(scene.root, link));
  scene.commit();
  await scene.twinrun(['run']);
  const other = travel(scene);
  scene.write({ '../common/data.txt': '' });
  const notes = ['Not covered, as links that lead out of the source: common, loop, made.py'];
  for (const where of [{}, other])
    expect(await scene.json(['verify'], where)).toMatchObject({ exitCode: 0, gate: { notes } });

  scene.write({ '../common/m.py': 'X = 2\n', 'build/made.py': '#' });
  const { error } = await scene.json(['verify']);
  expect(error?.message).toContain(': common (behind the link), made.py (behind the link).');
});

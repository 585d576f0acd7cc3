import { appendFileSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Result, resultSchema } from '../../../src/result/index.ts';
import { diverging, PASSING, Scene } from '../../support/scene.ts';
import { forTest, startProxy } from '../../support/ssh-servers.ts';
import { PATIENT, Watch } from '../../support/watch.ts';

/** A running `--watch --json`. Rounds are taken strictly in order, so one too many fails the next expectation. */
function watching(scene: Scene, args: string[] = []) {
  const child = scene.start(['--watch', '--json', ...args]);
  const text = { out: '', err: '' };
  child.stdout.on('data', (chunk) => {
    text.out += chunk;
  });
  child.stderr.on('data', (chunk) => {
    text.err += chunk;
  });
  let taken = 0;
  const lines = () => text.out.split('\n').slice(0, -1);
  return {
    child,
    text,
    /** A change made in two steps may get a round for the first, with the verdict `skipped`. */
    async next(skipped?: string): Promise<Result> {
      await expect.poll(() => lines().length > taken || text.err, PATIENT).toBe(true);
      const result = resultSchema.parse(JSON.parse(lines()[taken++] ?? ''));
      return result.verdict === skipped ? this.next(skipped) : result;
    },
  };
}

const check = (expression: string) => `import os, watch\n\ndef test_side():\n    assert ${expression}\n`;
const passes = (result: Result) => [result.verdict, ...result.sides.map(({ counts }) => counts.passed)];

test('each kind of save gives one round on one connection, and other commands work meanwhile', async () => {
  const writer = `import os, shutil, sqlite3, uuid\n
def test_writes():
    os.makedirs("out/tmp", exist_ok=True)
    for name in ["golden.txt", "made.py", "out/%s.txt" % uuid.uuid4(), "out/tmp/x.py"]:
        with open(name, "w") as file:
            file.write("# %s" % uuid.uuid4())
    shutil.rmtree("out/tmp")
    with sqlite3.connect("shop.db") as db:
        db.execute("create table t%s (x)" % uuid.uuid4().hex)
`;
  const scene = new Scene({
    'golden.txt': '',
    'shop.db': '',
    'test_writes.py': writer,
    '.gitignore': 'build/\n',
    'build/x': '',
  });
  const watch = new Watch(scene);
  scene.write({ 'test_side.py': check('watch.SIDE == "local"') });
  scene.commit();
  const server = await scene.addHost();
  const loop = watching(scene, ['--markdown', 'report.md']);
  expect(diverging(await loop.next())).toEqual({ 'test_side.py::test_side': ['passed', 'failed'] });
  expect(scene.read('report.md')).toContain('test_side');

  scene.write({ 'build/y.py': '', '.venv/z.py': '', '.test_side.py.swp': '', '.draft~': check('True') });
  renameSync(join(scene.root, '.draft~'), join(scene.root, 'test_side.py'));
  const mended = await loop.next();
  expect([passes(mended), mended.round, mended.again]).toEqual([
    ['pass', 2, 2],
    { number: 2, changed: ['test_side.py'] },
    undefined,
  ]);
  expect(loop.text.err).toContain('Now passing: the 1 test that differed or failed.\nRunning every test.');
  expect(scene.read('report.md')).not.toContain('test_side');

  scene.write({ 'test_mine.py': 'def test_mine():\n    pass\n' });
  expect(passes(await loop.next())).toEqual(['pass', 3, 3]);
  scene.write({ '.git/info/exclude': 'test_mine.py\n', 'test_mine.py': 'def test_private():\n    pass\n' });
  expect((await loop.next()).sides[1]?.counts.passed).toBe(2);
  rmSync(join(scene.root, 'test_mine.py'));

  mkdirSync(join(scene.root, 'more'));
  scene.write({ 'more/test_new.py': 'def test_new(:\n' });
  expect((await loop.next()).comparisons[0]?.outcomes?.failing).toMatchObject([{ id: 'more/test_new.py' }]);
  rmSync(join(scene.root, 'more'), { recursive: true });
  scene.git('checkout', '--', 'test_side.py');
  expect((await loop.next('pass')).verdict).toBe('diverge');
  expect(server.connections()).toBe(1);
  expect(loop.text.err).not.toMatch(/(golden|made|out\/|shop\.db).* changed/);
  expect(readdirSync(join(scene.root, '.twinrun/runs'))).toHaveLength(1);

  const again = await scene.twinrun(['--again']);
  expect([again.code, again.err]).toEqual([3, expect.not.stringContaining('waiting for another')]);
  loop.child.kill('SIGINT');
  expect((await loop.child).exitCode).toBe(130);
  expect((await scene.json(['show'])).verdict).toBe('diverge');
  await watch.expectNothingLeft();
});

test('a save stops the run, a lost connection is made again, and SIGKILL leaves nothing', async () => {
  const scene = new Scene({});
  const watch = new Watch(scene);
  scene.write({ 'test_side.py': check('watch.wait() is None') });
  const server = await scene.addHost();
  const proxy = await forTest(startProxy(server));
  scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host } } });
  const loop = watching(scene);
  await watch.until('waiting-local', 'waiting-host');
  // The first run is never released, and each of these but the last would wait as well.
  for (let save = 0; save < 20; save += 1) scene.write({ 'test_side.py': check(`watch.wait() != ${save}`) });
  scene.write({ 'test_side.py': check('False') });
  expect(await loop.next()).toMatchObject({ verdict: 'fail', round: { number: 1, changed: ['test_side.py'] } });

  proxy.cut();
  watch.hold();
  scene.write({ 'test_side.py': check('watch.SIDE == "local" or watch.wait() is None') });
  await watch.until('waiting-host');
  expect(loop.text.err).toContain('The connection to box was lost. Connecting again.');
  proxy.cut();
  expect(await loop.next()).toMatchObject({ verdict: 'incomplete', error: { code: 'connection-lost' } });
  watch.release();
  expect(passes(await loop.next())).toEqual(['pass', 1, 1]);

  watch.hold();
  scene.write({ 'test_side.py': check('not watch.wait()') });
  await watch.until('waiting-local', 'waiting-host');
  loop.child.kill('SIGKILL');
  await watch.expectNothingLeft();
});

test('setup and hosts.json are followed, a broken one can be mended, and a closed stdout ends the watch', async () => {
  const scene = new Scene({ ...PASSING, 'requirements.txt': '' });
  const watch = new Watch(scene);
  await scene.addHost('box', { entry: { setup: `cat requirements.txt >> ${scene.base}/installed` } });
  const loop = watching(scene);
  await loop.next();
  scene.write({ 'requirements.txt': '# tides\n' });
  expect((await loop.next()).verdict).toBe('pass');
  expect(scene.read(`${scene.base}/installed`)).toBe('# tides\n');

  scene.configure({ colour: true });
  expect(await loop.next()).toMatchObject({ exitCode: 2, round: { changed: ['hosts.json'] } });
  await expect.poll(() => loop.text.err, PATIENT).toMatch(/Changed: hosts.json\ntwinrun: .*hosts.json:1:\d+: .*colour/);
  scene.configure({ colour: undefined, hosts: { box: { ...scene.config.hosts.box, env: { TZ: 'JST-9' } } } });
  expect((await loop.next('error')).comparisons[0]?.fields).toContainEqual(
    expect.objectContaining({ id: 'timezone', status: 'differs' }),
  );

  expect(loop.text.err).not.toContain('the project');

  loop.child.stdout.destroy();
  scene.write({ 'notes.txt': '' });
  expect((await loop.child).exitCode).toBe(130);
  await watch.expectNothingLeft();
});

test('neither its own output in the project nor what a started program writes there keeps a watch running', async () => {
  const line = 'echo $$ > pid.txt; echo $$ > $$.txt; test -d .git && echo $$ > here.txt';
  const source = `import os\n\ndef test_shell():\n    os.system("${line}")\n`;
  const scene = new Scene({ 'test_shell.py': source, 'here.txt': '' });
  scene.commit();
  const loop = watching(scene, ['--parallel']);
  for (const stream of [loop.child.stdout, loop.child.stderr])
    stream.on('data', (chunk) => appendFileSync(join(scene.root, 'tee.txt'), chunk));
  expect((await loop.next()).verdict).toBe('pass');
  scene.write({ 'test_shell.py': `${source}\ndef test_more():\n    pass\n` });
  const second = await loop.next();
  expect([passes(second), second.round?.changed]).toEqual([['pass', 2, 2], ['test_shell.py']]);
  await expect
    .poll(() => loop.text.err.match(/here\.txt changed during every run, so that counts/g), PATIENT)
    .toHaveLength(2);
  loop.child.kill('SIGTERM');
  expect((await loop.child).exitCode).toBe(130);
});

test.each([
  [['--receipt', 'r.json'], 'bad-usage'],
  [['-H', 'local'], 'unknown-host'],
])('--watch %j ends at once', async (args, code) => {
  expect(await new Scene(PASSING).json(['--watch', ...args])).toMatchObject({ exitCode: 2, error: { code } });
});

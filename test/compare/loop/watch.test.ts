import { appendFileSync, existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Result, resultSchema } from '../../../src/result/index.ts';
import { resultOf } from '../../commands/call.ts';
import { diverging, field, PASSING, Scene } from '../../support/scene.ts';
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
  const scene = new Scene({ ...PASSING, '.gitignore': 'build/\n', 'build/x': '', 'requirements.txt': '' });
  const watch = new Watch(scene);
  scene.write({ 'test_side.py': check('watch.SIDE == "local"') });
  const server = await scene.addHost('box', { entry: { setup: `cat requirements.txt >> ${scene.base}/installed` } });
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

  scene.write({
    '.git/info/exclude': 'test_mine.py\n',
    'test_mine.py': check('True'),
    'more/test_new.py': check('True'),
  });
  expect(passes(await loop.next())).toEqual(['diverge', 4, 3]);
  expect(server.connections()).toBe(1);
  expect(readdirSync(join(scene.root, '.twinrun/runs'))).toHaveLength(1);
  const other = await scene.twinrun(['receipt', '-H', 'box']);
  expect([other.code, other.err]).toEqual([0, expect.not.stringContaining('waiting for another')]);

  scene.configure({ colour: true });
  expect(await loop.next()).toMatchObject({ exitCode: 2, round: { changed: ['hosts.json'] } });
  await expect.poll(() => loop.text.err, PATIENT).toMatch(/Changed: hosts.json\ntwinrun: .*hosts.json:1:\d+: .*colour/);
  scene.write({ 'requirements.txt': '# tides\n' });
  scene.configure({ colour: undefined, hosts: { box: { ...scene.config.hosts.box, env: { TZ: 'JST-9' } } } });
  expect(field(await loop.next('error'), 'timezone')?.status).toBe('differs');
  scene.write({ 'requirements.txt': '# moons\n' });
  await loop.next();
  expect(scene.read('../installed')).toBe('# tides\n# moons\n');
  expect(loop.text.err).not.toContain('the project');

  loop.child.kill('SIGINT');
  expect((await loop.child).exitCode).toBe(130);
  expect((await resultOf(scene, ['show'])).round?.changed).toEqual(['requirements.txt']);
  await watch.expectNothingLeft();
});

test('a save ends the run after its test, a lost connection is made again, and SIGKILL leaves nothing', async () => {
  const scene = new Scene({});
  const watch = new Watch(scene);
  const late = join(scene.base, 'late');
  scene.write({ 'test_side.py': `${check('watch.wait() is None')}\ndef test_late(): open("${late}", "w")\n` });
  const server = await scene.addHost();
  const proxy = await forTest(startProxy(server));
  scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...proxy.host } } });
  const loop = watching(scene);
  await watch.until('waiting-local', 'waiting-host');
  scene.write({ 'test_side.py': check('False') });
  await expect.poll(() => loop.text.err, PATIENT).toContain('Saw a change to test_side.py. It waits for the test');
  const flags = () => readdirSync(join(scene.base, 'tmp'), { recursive: true, encoding: 'utf8' });
  await expect.poll(() => flags().filter((path) => path.endsWith('wind-down')).length, PATIENT).toBe(2);
  watch.release();
  expect(await loop.next()).toMatchObject({ verdict: 'fail', round: { number: 1, changed: ['test_side.py'] } });
  expect(existsSync(late)).toBe(false);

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

test("neither its own output nor the tests' keeps a watch running, and a closed stdout ends it", async () => {
  const scene = new Scene({ 'test_shell.py': 'import os\ndef test_shell(): os.system("echo $$ > pid.txt")\n' });
  const watch = new Watch(scene);
  const loop = watching(scene, ['--parallel']);
  loop.child.stdout.on('data', (chunk) => appendFileSync(join(scene.root, 'out.txt'), chunk));
  loop.child.stderr.on('data', (chunk) => appendFileSync(join(scene.root, 'err.txt'), chunk));
  expect((await loop.next()).round).toEqual({ number: 1, changed: ['pid.txt'] });
  await expect
    .poll(() => scene.read('err.txt'), PATIENT)
    .toMatch(/pid.txt changed during this run too.*Waiting for a save/s);

  loop.child.stdout.destroy();
  scene.write({ 'test_shell.py': 'def test_nothing(): pass\n' });
  expect((await loop.child).exitCode).toBe(130);
  expect(loop.text.err.match(/Changed: .*/g)).toEqual(['Changed: test_shell.py']);
  await watch.expectNothingLeft();
});

test.each([
  [['--receipt', 'r.json'], 'bad-usage'],
  [['-H', 'local'], 'unknown-host'],
])('--watch %j ends at once', async (args, code) => {
  expect(await new Scene(PASSING).json(['--watch', ...args])).toMatchObject({ exitCode: 2, error: { code } });
});

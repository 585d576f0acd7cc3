import { existsSync, mkdirSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { writeFiles } from '../support/folder.ts';
import { PYTHON, Scene } from '../support/scene.ts';

const ON_BOX = ['run', '-H', 'box'];

test('a workspace loses what tests created, and keeps and names what anyone else did', async () => {
  const scene = new Scene({
    'test_db.py': `import os
def test_db():
    assert os.path.isdir("empty/out")
    if os.path.exists("real.db"): os.rename("real.db", "real.bak")
    os.makedirs("var/db", exist_ok=True)
    open("var/db/tables", "x").close()
    open("notes", "a").close()
`,
  });
  mkdirSync(join(scene.root, 'empty/out'), { recursive: true });
  scene.configure({ include: ['/empty/out/'] });
  const { dir } = await scene.addHost();
  const wrapped = [...ON_BOX, '--command', `echo >> built; sleep 0.05; ${PYTHON} -m pytest "$@"`];
  expect((await resultOf(scene, wrapped)).verdict).toBe('pass');
  writeFiles(dir, { notes: 'edited by hand', 'var/mine': '', 'real.db': 'rows' });

  const result = await resultOf(scene, [...wrapped, '--repeat', '2']);

  expect(result.verdict).toBe('pass');
  expect(result.sides[0]?.receipt?.ignored_file).toEqual(['built', 'notes', 'real.db', 'var/']);
  expect((await resultOf(scene, ['verify'])).gate?.notes).toEqual([
    'Not covered, though its workspace held them: built, notes, real.db, var/',
  ]);
  expect(['notes', 'built', 'var/mine', 'real.bak'].map((path) => scene.read(join(dir, path)))).toEqual([
    'edited by hand',
    '\n\n\n',
    '',
    'rows',
  ]);
});

test('a workspace that has lost its record is refused, with a way on', async () => {
  const scene = new Scene({}, { git: false });
  const { dir } = await scene.addHost();
  writeFiles(dir, { '.twinrun-workspace/lock': '', 'deleted.py': '' });

  const { error } = await resultOf(scene, ON_BOX);

  expect(error).toMatchObject({ code: 'workspace-unreadable', hint: expect.stringMatching(/twinrun clean -H box$/) });
});

test.each([
  ['ignored', { '.gitignore': '__pycache__\n' }, ''],
  ['not ignored', {}, ''],
  ["in a wrapper's own folder", {}, 'PYTHONPYCACHEPREFIX=$HOME/bytecode '],
])('bytecode that is older than its source and %s is not run, behind a link either', async (_, files, prefix) => {
  const writeRates = (text: string) => {
    for (const file of ['rate.py', '../common/deep/rate.py']) {
      scene.write({ [file]: text });
      utimesSync(join(scene.root, file), 1e9, 1e9);
    }
  };
  const check = 'import rate, common.deep.rate as far; print(rate.N, far.N); assert rate.N == far.N == 2';
  const scene = new Scene({ ...files, 'test_rate.py': `def test_rate(): ${check}\n` });
  symlinkSync('../common', join(scene.root, 'common'));
  const byHand = () => scene.shell(`${prefix}${PYTHON} -Sc '${check}'`);
  writeRates('N=1\n');
  await byHand();
  writeRates('N=2\n');
  expect((await byHand()).out).toBe('1 1\n');
  const status = scene.git('status', '--short', '-uall');

  const wrapper = prefix ? ['--command', `${prefix}${PYTHON} -m pytest "$@"`] : [];
  const result = await resultOf(scene, ['run', '--receipt', '../r.json', ...wrapper, '--', 'test_rate.py']);
  expect([result.verdict, scene.git('status', '--short', '-uall')]).toEqual(['pass', status]);
});

test("--lf goes by this machine's cache on every side", async () => {
  const scene = new Scene({
    'test_three.py': `import os
def test_here(): assert "IS_HOST" in os.environ
def test_there(): assert "IS_HOST" not in os.environ
def test_both(): pass
`,
  });
  await scene.addHost('box', { env: { IS_HOST: '1' } });
  await scene.shell(`${PYTHON} -m pytest`);

  const { comparisons } = await resultOf(scene, ['--', '--lf']);

  expect(comparisons[0]?.outcomes).toMatchObject({ total: 1, diverging: [{ id: 'test_three.py::test_here' }] });
  expect(existsSync(join(scene.root, '.pytest_cache/v/cache/lastfailed'))).toBe(true);
});

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { call, resultOf } from '../commands/call.ts';
import { writeFiles } from '../support/folder.ts';
import { decisions, diverging, field, PASSING, PYTHON, Scene } from '../support/scene.ts';

const sample = (name: string) => join(import.meta.dirname, '../samples', name);
const diffIn = async (scene: Scene, ...words: string[]) => (await call(scene, ['diff', ...words])).result;

test('two logs from hand-written scripts: drift is shown, the failure counts, and the rules refuse', async () => {
  const scene = new Scene({}, { git: false });
  const files = [sample('laptop.txt'), sample('ci.log')];
  const result = await scene.json(['diff', sample('laptop.txt'), '-'], { input: readFileSync(sample('ci.log')) });
  expect([result.exitCode, decisions(result)]).toEqual([3, ['hashseed', 'timezone', 'locale', 'platform']]);
  expect(result.sides.map(({ name }) => name)).toEqual([sample('laptop.txt'), 'stdin']);
  expect((await diffIn(scene, ...files, '--strict')).error?.code).toBe('strict');
  expect((await diffIn(scene, ...files, '--require-frozen', '--allow', 'hashseed')).error?.code).toBe('not-frozen');
});

test("the script's block agrees with twinrun's, here and on a host, and none holds a secret", async () => {
  const scene = new Scene({ ...PASSING, 'requirements.lock': 'pytest>=7\n' });
  await scene.addHost('box', { env: { TZ: 'JST-9' } });
  const line = `twinrun receipt --script > ../r.py && '${PYTHON}' ../r.py > ../script.txt && twinrun receipt > own.txt && twinrun receipt -H box --json > box.json`;
  expect(await scene.shell(line, { env: { API_TOKEN: 'hunter2hunter2' } })).toMatchObject({ code: 0 });
  const [script, own] = [scene.read('../script.txt'), scene.read('own.txt')];
  expect(script.split('\n').slice(0, 12)).toEqual(own.split('\n').slice(0, 12));
  expect(script + own + scene.read('../r.py')).not.toContain('hunter2');
  expect(decisions(await diffIn(scene, 'own.txt', '../script.txt'))).toEqual(['hashseed']);
  const remote = await diffIn(scene, 'own.txt', 'box.json');
  expect([remote.exitCode, field(remote, 'timezone')?.remote]).toEqual([0, 'JST-9 (+09:00)']);
});

test('outcomes from stamped receipts and JUnit files, in any mix', async () => {
  const scene = new Scene({
    'tests/test_a.py': `import os, pytest
class TestCart:
    @pytest.mark.parametrize("n", [1.5, "a/b"])
    def test_mode(self, n): assert n == 1.5 or not os.environ.get("CI")
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail
def test_xfail(): assert 0
@pytest.mark.skip
def test_skip(): pass
`,
  });
  await call(scene, ['run', '--receipt', '../a.json', '--', '--junitxml=../a.xml']);
  await call(scene, ['run', '--receipt', '../b.json', '--', '--junitxml=../b.xml', '--junit-prefix=ci'], {
    env: { CI: '1' },
  });
  const diff = (...files: string[]) => diffIn(scene, ...files.map((file) => `../${file}`));
  expect(diverging(await diff('a.json', 'b.json'))).toEqual({
    'tests/test_a.py::TestCart::test_mode[a/b]': ['passed', 'failed'],
  });
  expect(Object.values(diverging(await diff('a.json', 'b.json', 'a.xml', 'b.xml')))).toEqual([['passed', 'failed']]);
  scene.write({ '../b.receipt': JSON.stringify(JSON.parse(scene.read('../b.json')).receipt) });
  // The stamped receipt does not name a test that passed, so only JUnit's spelling of it is known.
  expect(diverging(await diff('a.json', 'b.receipt', 'b.xml'))).toEqual({
    'ci.tests.test_a.TestCart::test_mode[a/b]': ['passed', 'failed'],
  });
  const bare = await scene.twinrun(['diff', '../b.xml', '../b.xml']);
  expect([bare.code, bare.out]).toEqual([1, expect.stringMatching(/^Receipts +None/)]);
  expect((await diff('a.json', 'a.xml')).error?.code).toBe('no-receipt');
});

test('the include line of ignored_file works and sends no secret, and the screen stays short', async () => {
  const catalogues = ['de', 'es', 'fr', 'it', 'pt'].flatMap((name) => [`po/${name}/a.po`, `po/${name}/a.mo`]);
  const made = Object.fromEntries([...catalogues, 'made[1].py', 'uv.lock', '.env'].map((path) => [path, '']));
  const scene = new Scene({ ...PASSING, ...made, '.gitignore': 'made*\n*.mo\nuv.lock\n.env\n' });
  const env = Object.fromEntries([...'ABCDEFGH'].map((letter) => [`EXTRA_${letter}`, '1']));
  scene.configure({ hosts: { second: { env } } });
  const first = await resultOf(scene, ['--parallel']);
  expect(field(first, 'lock')?.status).toBe('unknown');
  const decision = first.comparisons[0]?.decisions.find((row) => row.field === 'ignored_file');
  scene.configure(JSON.parse(`{${/"include".*/.exec(decision?.first ?? '')?.[0]}}`));
  const { out } = await scene.twinrun(['--parallel']);
  expect(out).toMatch(/also differ +ignored_file \(\.env\) and \d+ more/);
  expect(out).not.toContain('EXTRA_H');
  expect((await scene.twinrun(['show', '--verbose'])).out).toMatch(/EXTRA_H.*ignored_file These look secret/s);
});

test('a pin that one side breaks, imported packages first, and diff of the stored results', async () => {
  const scene = new Scene({
    'requirements.lock': 'aaa==1.0\nZed_Lib==1.0\n',
    'test_zed.py': 'import zed\ndef test_version(): assert zed.VERSION == "1.0"\ndef test_other(): pass\n',
  });
  const installed = (version: string) => {
    writeFiles(join(scene.base, version), {
      [`aaa-${version}.dist-info/RECORD`]: 'aaa.py,,\n',
      [`Zed_Lib-${version}.dist-info/RECORD`]: 'zed.py,,\n',
      'zed.py': `VERSION = "${version}"\n`,
    });
    return { env: { PYTHONPATH: join(scene.base, version) } };
  };
  scene.configure({ hosts: { second: installed('2.0') } });
  const both = await resultOf(scene, ['--parallel'], installed('1.0'));
  const remotes = (id: string) => field(both, id)?.details?.map(({ remote }) => remote);
  expect(remotes('lock')).toEqual(['aaa 2.0 (pinned 1.0)', 'zed-lib 2.0 (pinned 1.0)']);
  expect(remotes('packages')).toEqual(['zed-lib 2.0', 'aaa 2.0']);

  const { result: alone } = await call(scene, ['run', '--receipt', '../run.json'], installed('2.0'));
  const stored = [both, alone].map(({ sides }) => join(dirname(sides[0]?.log ?? ''), 'result.json'));
  const saved = await diffIn(scene, ...stored);
  expect([saved.exitCode, field(saved, 'lock')?.status]).toEqual([3, 'differs']);
  // Only the list of tests beside a stored result has the failure.
  expect(saved.comparisons[0]?.outcomes?.diverging).toMatchObject([
    { id: 'test_zed.py::test_version', local: 'passed', remoteFailure: { type: 'AssertionError' } },
  ]);
});

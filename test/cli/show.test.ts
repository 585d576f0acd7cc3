import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { PASSING, Scene } from '../support/scene.ts';
import { schemaFaults } from '../support/schemas.ts';

const TESTS = `
import os, pytest
THERE = os.environ.get("TZ") != "UTC"

def test_label():
    print("printed", "there" if THERE else "here")
    assert not THERE

def test_label_too(): pass

@pytest.mark.parametrize("path", [os.getcwd()])
def test_folder(path): assert not THERE, "in a copy"
`;

test('shows the last result again, and one test of it', async () => {
  const scene = new Scene({ 'test_a.py': TESTS });
  scene.configure({ hosts: { second: { env: { TZ: 'JST-9' } } } });
  expect((await resultOf(scene, ['show'])).error?.code).toBe('no-run');
  const first = await scene.twinrun(['--parallel', '--markdown', '../a.md', '--junit', '../a.xml']);
  await resultOf(scene, ['--allow', 'nonsense']);
  const again = await scene.twinrun(['show', '--markdown', '../b.md', '--junit', '../b.xml']);
  expect(again).toMatchObject({ code: 3, out: first.out });
  expect([scene.read('../b.md'), scene.read('../b.xml')]).toEqual([scene.read('../a.md'), scene.read('../a.xml')]);

  const { out } = await scene.twinrun(['show', 'test_label']);
  expect(out).toMatch(
    /^test_a.py::test_label\n\nlocal: passed.*printed here.*second: failed.*not True.*printed there/s,
  );
  const folder = await resultOf(scene, ['show', 'FOLDER']);
  expect(folder.shown?.sides.map(({ test }) => test?.outcome)).toEqual(['passed', 'failed']);
  expect(schemaFaults('result', folder)).toEqual([]);
  expect((await resultOf(scene, ['show', 'label'])).error).toMatchObject({
    code: 'ambiguous-test',
    hint: expect.stringContaining('test_a.py::test_label\ntest_a.py::test_label_too'),
  });
  expect((await resultOf(scene, ['show', 'test_lable'])).error?.hint).toMatch(/^.*\ntest_a.py::test_label\n/);
});

test('an earlier pass is never shown in place of a run that broke off', async () => {
  const scene = new Scene(PASSING);
  scene.configure({ hosts: { gone: { exec: ['no-such-program'] } } });
  const written = await resultOf(scene, ['run']);
  expect(schemaFaults('result', written)).toEqual([]);
  expect(schemaFaults('stamped-receipt', JSON.parse(scene.read('test-receipt.json')))).toEqual([]);
  expect(await scene.twinrun(['show'])).toMatchObject({ code: 0, out: expect.stringContaining('local: 1 passed') });
  await resultOf(scene, ['run', '-H', 'gone']);
  expect(await resultOf(scene, ['show'])).toMatchObject({ exitCode: 5, error: { code: 'exec-failed' } });

  const last = `.twinrun/runs/${readdirSync(`${scene.root}/.twinrun/runs`).sort().at(-1)}`;
  scene.write({ [`${last}/result.json`]: '{"format": 1' });
  expect((await resultOf(scene, ['show'])).error?.code).toBe('bad-run');
  scene.write({ '.twinrun/runs/29990101T000000.000-99999999/local.log': '' });
  expect(await resultOf(scene, ['show'])).toMatchObject({ exitCode: 5, error: { code: 'no-result' } });
});

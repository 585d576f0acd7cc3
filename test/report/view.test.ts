import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { resultMarkdown, speller } from '../../src/report/index.ts';
import { makeResult } from '../../src/result/index.ts';
import { resultOf } from '../commands/call.ts';
import { diverging, Scene } from '../support/scene.ts';

const FILES = {
  'my app/pytest.ini': '[pytest]\n',
  'my app/tests/test_a.py': 'import time\ndef test_tz(): assert time.timezone == 0\ndef test_ok(): pass\n',
};
const TOKYO = { hosts: { second: { env: { TZ: 'JST-9' } } } };

test('ids and places are printed from the current folder, and stored from the rootdir', async () => {
  const scene = new Scene(FILES);
  scene.configure(TOKYO);
  const { out } = await scene.twinrun(['--parallel', '--markdown', '../r.md', '--junit', '../r.xml', '--', 'my app']);
  expect(out).toMatch(/^ {2}my app\/tests\/test_a\.py::test_tz /m);
  expect(scene.read('../r.md')).toContain('`my app/tests/test_a.py::test_tz`');
  expect(scene.read('../r.xml')).toContain('classname="tests.test_a" name="test_tz"');

  const cwd = 'my app/tests';
  expect((await scene.twinrun(['show'], { cwd })).out).toMatch(/^ {2}test_a\.py::test_tz .*\(test_a\.py:2\)/ms);
  for (const wanted of ['./test_a.py::test_tz', 'tests/test_a.py::test_tz']) {
    const result = await resultOf(scene, ['show', wanted], { cwd });
    expect([result.shown?.id, ...Object.keys(diverging(result))]).toEqual(Array(2).fill('tests/test_a.py::test_tz'));
    const { sentence } = speller(result, scene.root);
    expect(sentence('fails after tests/test_a.py::test_ok')).toBe('fails after my app/tests/test_a.py::test_ok');
  }
});

test('an annotation has its path from the root, even for a failure without a place', async () => {
  const scene = new Scene({
    ...FILES,
    'my app/tests/test_a.py': 'import pytest\n@pytest.mark.xfail(strict=True)\ndef test_a(): pass\n',
  });
  const cwd = 'my app/tests';
  const { out, err } = await scene.twinrun(['run', '--json'], { cwd, env: { GITHUB_ACTIONS: 'true' } });
  expect(err).toContain('::error file=my app/tests/test_a.py,');
  const result = JSON.parse(out);
  expect(speller(result, resolve(scene.root, cwd)).id(result.sides[0].failures[0].id)).toBe('test_a.py::test_a');
});

test.each([
  ['above the project', { '../pytest.ini': '[pytest]\n' }, []],
  ['beside the tests', { 'config/pytest.ini': '[pytest]\n' }, ['--', '-c', 'config/pytest.ini']],
])('with a rootdir %s, the printed id starts from the current folder', async (_, files, args) => {
  const scene = new Scene({ ...files, 'tests/test_a.py': 'def test_a(): assert 0\n' });
  const result = await resultOf(scene, ['run', ...args]);
  const stored = result.sides[0]?.failures?.[0]?.id ?? '';
  expect(speller(result, scene.root).id(stored)).toBe('tests/test_a.py::test_a');
});

test("ids in notes, problems and prove's rows are translated once each", () => {
  const id = 'test_shop.py::test_day';
  const error = { code: 'timeout', message: `It timed out in ${id}.`, hint: '' };
  const side = { name: 'local', receipt: null, exitCode: 0, counts: {}, error, rootdir: 'test/stored/project' };
  const changed = [{ field: 'timezone', to: 'set', by: id }];
  const result = makeResult('prove', 'fail', {
    sides: [{ ...side, log: resolve('.twinrun/runs/1/local.log'), passedOnRerun: [id], changed }],
    proof: { base: 'abc', runs: 2, finished: true, unproved: [] },
    tests: [{ id, verdict: 'theater', reason: '', flags: [], calls: { production: 0, changed: 0 } }],
    changes: [{ file: 'b.py', function: 'f', line: 7, noticedBy: [], status: 'unknown', reason: id, breaks: [] }],
  });
  expect(resultMarkdown(result).match(/\S+::test_day/g)).toEqual(Array(5).fill(`test/stored/project/${id}`));
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addRepeat, joinOutcomes, type Located, OUTCOMES, type Outcome } from '../../src/outcomes/index.ts';
import { runOf } from './runs.ts';

const rows = (local: Located, remote: Located) =>
  joinOutcomes(local, remote).diverging.map((row) => `${row.id} ${row.local} ${row.remote}`);

test.for<[Record<string, Outcome>, Record<string, Outcome>, string[]]>([
  [{ 'a.py::t': 'passed' }, { 'a.py::t': 'skipped' }, ['a.py::t passed skipped']],
  [{ 'a.py::t': 'failed' }, { 'a.py::t': 'not-run' }, []],
  [{ 'a.py::t': 'passed' }, {}, ['a.py::t passed absent']],
  [{ 'a.py::t': 'passed', 'a.py::u': 'passed' }, { 'a.py': 'error' }, ['a.py passed error']],
  [{ 'a.py::t': 'passed', 'a.py::u': 'failed' }, { 'a.py': 'skipped' }, ['a.py failed skipped']],
  [{ 'a.py::t': 'skipped' }, { 'a.py': 'skipped' }, []],
  [{ 'a.py::t': 'deselected' }, { 'a.py': 'skipped' }, []],
  [{ 'a.py::t': 'deselected' }, { 'a.py': 'error' }, ['a.py deselected error']],
  [{ 'x/a.py::t': 'passed' }, { 'x/conftest.py': 'error' }, ['x/conftest.py passed error']],
  [{ 'test_conftest.py::t': 'passed' }, { 'test_conftest.py': 'error' }, ['test_conftest.py passed error']],
])('%j against %j', ([local, remote, expected]) => {
  expect(rows(runOf(local), runOf(remote))).toEqual(expected);
});

test('ids are compared from the project root when the rootdirs differ', () => {
  const local = runOf({ 'api/a.py::t[x/y]': 'passed', 'api/b.py::t': 'passed' }, { rootdir: '.' });
  const remote = runOf({ 'a.py::t[x/y]': 'passed', 'b.py': 'error' }, { rootdir: 'api' });
  expect(rows(local, remote)).toEqual(['api/b.py passed error']);
});

test.for([
  ['/home/ann/shop/data/a.json', '/srv/my app/data/a.json', true],
  ['/home/ann/shop/data/a/x.json', '/srv/my app/data/b/x.json', false],
  ['/home/ann/shop/.venv/bin/python', '/data/envs/ci/bin/python3.12', true],
  ['/a/lib/python3.12/site-packages/x/y.py', '/usr/lib/python3/dist-packages/x/y.py', true],
  ['/tmp/tmpa1b2c3d4/out.txt', '/var/folders/zz/T/tmp_9x8y7z6/out.txt', true],
  ['/tmp/a-fast-/tmp/b', '/tmp/a-slow-/tmp/b', false],
  ['/api/v1/users', '/api/v2/users', false],
  ['https://a.example/home/x/y', 'https://a.example/home/z/y', false],
  ['<Cart object at 0x7f3a2c1d0e50>', '<Cart object at 0x104f2c1d0>', true],
  ['140234567890112', '139876543210048', true],
  ['0xff0000', '0x00ff00', false],
  ['2030-03-01', '2030-03-02', true],
  ['2030-03-01', '2030-04-01', false],
  ['2030-03-01 23:59:58.120', '2030-03-02 08:59:59.981', true],
  ['1898500000.25', '1898500007.5', true],
  ['1000000000', '2000000000', false],
  ['1', '2', false],
] as const)('[%s] and [%s] are one test: %s', ([one, other, paired]) => {
  const local = runOf({ [`a.py::t[${one}]`]: 'passed' }, { root: '/home/ann/shop' });
  const remote = runOf({ [`a.py::t[${other}]`]: 'passed' }, { root: '/srv/my app' });
  expect(rows(local, remote)).toHaveLength(paired ? 0 : 2);
});

test('cases with volatile ids pair by their place, in whatever order they ran', () => {
  const local = runOf({ 'a.py::t[at 0x1]': 'passed', 'a.py::t[at 0x2]': 'failed' });
  const remote = runOf({ 'a.py::t[at 0x8]': 'passed', 'a.py::t[at 0x9]': 'failed' });
  remote.tests = new Map([...remote.tests].reverse());
  expect(joinOutcomes(local, remote)).toMatchObject({ diverging: [], failing: [{ remoteId: 'a.py::t[at 0x9]' }] });
});

test('a test that varies under --repeat diverges, though its worst outcomes agree', () => {
  const local = runOf({ 'a.py::t': 'passed' });
  addRepeat(local, runOf({ 'a.py::t': 'failed' }), 1);
  expect(joinOutcomes(local, runOf({ 'a.py::t': 'failed' })).diverging).toMatchObject([
    { local: 'passed', remote: 'failed', flaky: ['local'], localRepeats: { passed: 1, failed: 1 } },
  ]);
});

const ids = fc.constantFrom('a.py::t', 'a.py::u[1]', 'a.py::u[2]', 'b.py::t', 'b.py::u[/api/x/y]', 'b.py::u[/api/z/y]');
const runs = fc.dictionary(ids, fc.constantFrom(...OUTCOMES.filter((outcome) => outcome !== 'not-run')));

test('exactly the tests with different outcomes diverge, whichever side is local', () => {
  const property = fc.property(runs, runs, (one, other) => {
    const differing = Object.keys({ ...one, ...other }).filter(
      (id) => (one[id] ?? 'absent') !== (other[id] ?? 'absent'),
    );
    for (const joined of [joinOutcomes(runOf(one), runOf(other)), joinOutcomes(runOf(other), runOf(one))]) {
      expect(joined.diverging.map(({ id }) => id).sort()).toEqual(differing.sort());
    }
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test('a path in the project pairs under any two roots', () => {
  const name = fc.stringMatching(/^[a-z][a-z0-9 .+()_-]{0,8}[a-z]$/);
  const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => `/${names.join('/')}`);
  const property = fc.property(path, path, path, (one, other, inside) => {
    const at = (root: string) => runOf({ [`a.py::t[${root}${inside}]`]: 'passed' }, { root });
    expect(rows(at(one), at(other))).toEqual([]);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

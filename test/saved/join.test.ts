import { expect, test } from 'vitest';
import { joinSaved } from '../../src/saved/join.ts';
import { fromJunit } from '../../src/saved/junit.ts';

test('a dead xdist worker, which JUnit calls an error, does not diverge from a crash', () => {
  const xml = `<testsuite><testcase classname="test_a" name="test_b"><error message="failed on setup with &quot;worker 'gw0' crashed&quot;"/></testcase></testsuite>`;
  const joined = joinSaved(
    { named: [{ id: 'test_a.py::test_b', outcome: 'crashed', ordinal: 0, seconds: 0 }] },
    fromJunit(xml, 'a.xml', (text) => text),
  );
  expect([joined?.diverging.length, joined?.failing.length]).toEqual([0, 1]);
});

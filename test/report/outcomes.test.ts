import { expect, test } from 'vitest';
import { IS_THERE, THERE } from '../suites/suite.ts';
import { Scene } from '../support/scene.ts';

test('changes come first, one failure of many tests is shown once, and unlike failures are both shown', async () => {
  const scene = new Scene({
    'conftest.py': 'import os\nos.environ["APP_MODE"] = "test"\n',
    'test_x.py': `
import pytest
THERE = ${IS_THERE}

@pytest.fixture
def database(tmp_path):
    if THERE: raise ConnectionError(f"no socket in {tmp_path}/db for {object()}")

@pytest.mark.parametrize("n", range(30))
def test_query(database, n): pass

def test_label(): assert ("b,a" if THERE else "a,b") == "a,b"
def test_unlike(): raise KeyError("k") if THERE else ValueError("v")
def test_alike(): raise KeyError("k")
`,
  });
  scene.configure({ hosts: { second: THERE } });
  const { code, out } = await scene.twinrun(['--freeze'], { env: { COLUMNS: '300' } });
  expect(code).toBe(3);
  expect(out).toMatch(/^Receipts.*env:APP_MODE was set by a conftest or plugin.*^Outcomes/ms);
  const section = out
    .slice(out.indexOf('Outcomes'), out.indexOf('next: twinrun why'))
    .replace(/no socket in .*?>/s, '…');
  expect(section.trimEnd()).toMatchInlineSnapshot(`
    "Outcomes       31 of 33 tests differ
                                local      second
      test_x.py::test_query[0]  passed     error
      test_x.py::test_query[1]  passed     error
      test_x.py::test_query[2]  passed     error
      and 27 more like these
        ConnectionError: … (test_x.py:7)
      test_x.py::test_label     passed     failed
        AssertionError: assert 'b,a' == 'a,b' (test_x.py:12)
        - a,b
        + b,a
      2 more fail on every side (--verbose shows all)"
  `);
  const { out: all } = await scene.twinrun(['show', '--verbose'], { env: { COLUMNS: '300' } });
  expect(all.slice(all.indexOf('  2 more fail'), all.indexOf('next: twinrun why')).replace(/ {2,}/g, '  ')).toBe(`\
  2 more fail on every side:
  local  second
  test_x.py::test_unlike  failed  failed
  the failures are not the same
  local: ValueError: v (test_x.py:13)
  second: KeyError: 'k' (test_x.py:13)
  test_x.py::test_alike  failed  failed
  KeyError: 'k' (test_x.py:14)
  `);
});

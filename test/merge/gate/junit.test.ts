import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { junitNames, OUTCOMES, type TestResult } from '../../../src/outcomes/index.ts';
import { junitXml } from '../../../src/report/index.ts';
import { PYTHON } from '../../support/scene.ts';

const READ = `import json, sys, xml.etree.ElementTree as tree
print(json.dumps([[c.get("name"), *(x.tag for x in c)] for c in tree.parse(sys.stdin.buffer).iter("testcase")]))`;

async function casesOf(tests: TestResult[]): Promise<string[][]> {
  const input = junitXml([{ name: '"<a>', tests, properties: { '&': '\0' } }]);
  return JSON.parse((await execa(PYTHON, ['-c', READ], { input })).stdout);
}

test('a strict parser reads it, whatever ids and messages hold', async () => {
  const unit = fc.oneof(
    fc.constantFrom(']]>', '"', '&', '\r', '\n', '\0', '\x1b', '\ud800', '\uffff', '🧪'),
    fc.string(),
  );
  const texts = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 300 });
  const tests = texts.map((text): TestResult => {
    const failure = { type: text, message: text, text, place: null };
    return { id: `a.py::t[${text}]`, outcome: 'failed', ordinal: 0, seconds: 0, failure };
  });
  const written = (text: string) =>
    text
      .replaceAll('\0', '#x00')
      .replaceAll('\x1b', '#x1B')
      .replaceAll('\ud800', '#xD800')
      .replaceAll('\uffff', '#xFFFF');
  expect(await casesOf(tests)).toEqual(texts.map((text) => [`t[${written(text)}]`, 'failure']));
});

test('only a test that passed reads as one', async () => {
  const cases = await casesOf(OUTCOMES.map((outcome) => ({ id: `a.py::${outcome}`, outcome, ordinal: 0, seconds: 0 })));
  expect(cases.filter((each) => each.length === 1).flat()).toEqual(['passed', 'xpassed']);
});

test("names are spelled as pytest's own report spells them", () => {
  expect(junitNames('tests/test_a.py::TestB::test_c[x::y/z.py]')).toEqual({
    classname: 'tests.test_a.TestB',
    name: 'test_c[x::y/z.py]',
  });
  expect(junitNames('tests/test_a.py')).toEqual({ classname: '', name: 'tests.test_a' });
});

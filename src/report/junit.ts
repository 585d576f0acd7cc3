import { junitNames, type Outcome, type TestResult } from '../outcomes/index.ts';

export interface JunitSuite {
  name: string;
  tests: TestResult[];
  properties?: Record<string, string>;
}

type Tag = 'failure' | 'error' | 'skipped';

/** A test that never ran or never ended is an error, so that no reader takes the file for a pass. */
const TAGS: Partial<Record<Outcome, Tag>> = {
  failed: 'failure',
  error: 'error',
  crashed: 'error',
  timeout: 'error',
  'not-run': 'error',
  skipped: 'skipped',
  xfailed: 'skipped',
};

const NOT_XML = /[^\t\n\r -~\u00a0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** JUnit XML in pytest's spelling. Without `times`, the same tests give the same bytes. */
export function junitXml(suites: JunitSuite[], { times = true, title = '' } = {}): string {
  const isListed = ({ outcome }: TestResult) => outcome !== 'deselected' && outcome !== 'absent';
  const run = suites.map((suite) => ({ ...suite, tests: suite.tests.filter(isListed) }));
  const everyTest = run.flatMap(({ tests }) => tests);
  // Jenkins's schema, which pytest follows too, has `skipped` for a suite and not for the root.
  const { skipped: _, ...all } = totals(everyTest, times);
  return [
    '<?xml version="1.0" encoding="utf-8"?>',
    `<testsuites${attributes({ ...(title && { name: title }), ...all })}>`,
    ...run.flatMap(({ name, tests, properties = {} }) => [
      `  <testsuite${attributes({ name, ...totals(tests, times) })}>`,
      ...propertyLines(properties),
      ...tests.map((test) => `    ${testCase(test, times)}`),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}

function totals(tests: TestResult[], times: boolean) {
  const count = (tag: Tag) => tests.filter(({ outcome }) => TAGS[outcome] === tag).length;
  return {
    errors: count('error'),
    failures: count('failure'),
    skipped: count('skipped'),
    tests: tests.length,
    ...(times && { time: tests.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3) }),
  };
}

function propertyLines(properties: Record<string, string>): string[] {
  const lines = Object.entries(properties).map(([name, value]) => `      <property${attributes({ name, value })} />`);
  return lines.length > 0 ? ['    <properties>', ...lines, '    </properties>'] : [];
}

function testCase({ id, outcome, seconds, failure }: TestResult, times: boolean): string {
  const start = `<testcase${attributes({ ...junitNames(id), ...(times && { time: seconds.toFixed(3) }) })}`;
  const tag = TAGS[outcome];
  if (!tag) return `${start} />`;
  const type = tag === 'skipped' ? `pytest.${outcome === 'xfailed' ? 'xfail' : 'skip'}` : failure?.type || outcome;
  const text = tag === 'skipped' ? '' : escapeText(failure?.text ?? '');
  return `${start}><${tag}${attributes({ type, message: failure?.message || outcome })}>${text}</${tag}></testcase>`;
}

/** A parser turns a raw newline or tab in an attribute into a space. */
function attributes(values: Record<string, string | number>): string {
  const quoted = (value: string) => escapeText(value).replace(/[\t\n]/g, (char) => `&#${char.charCodeAt(0)};`);
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${quoted(String(value))}"`)
    .join('');
}

/** What XML cannot hold in any form is written out as pytest does, such as `#x1B`. */
function escapeText(text: string): string {
  return text
    .replace(NOT_XML, (char) => `#x${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)
    .replace(/[&<>"\r]/g, (char) => ENTITIES[char] ?? '&#13;');
}

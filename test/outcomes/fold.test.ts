import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isFailure, type Outcome, OutcomeFold, type TestEvent } from '../../src/outcomes/index.ts';
import { Secrets } from '../../src/text/secrets.ts';

/** One test's events from a script such as `list start call:failed finish`. */
function eventsOf(script: string, id = 't.py::a', session = 's'): TestEvent[] {
  return script.split(' ').map((step): TestEvent => {
    if (step === 'list' || step === 'drop')
      return { kind: 'items', session, selected: step === 'list', tests: [[id, 0]] };
    if (step === 'start') return { kind: 'start', session, id, worker: '' };
    if (step === 'finish') return { kind: 'finish', session, id };
    const [when = '', outcome = '', xfail] = step.split(':');
    return { kind: 'report', session, id, when, outcome, seconds: 0, xfail: !!xfail };
  });
}

function fold(events: TestEvent[], secrets: string[] = []) {
  const folding = new OutcomeFold(new Secrets(secrets));
  for (const event of events) folding.add(event);
  return folding.result('crashed', true);
}

const SCRIPTS: [string, Outcome][] = [
  ['list start call:passed finish', 'passed'],
  ['list start setup:failed finish', 'error'],
  ['list start call:passed teardown:failed finish', 'error'],
  ['list start call:failed teardown:failed finish', 'failed'],
  ['list start setup:skipped teardown:failed finish', 'error'],
  ['list start call:failed call:passed finish', 'failed'],
  ['list start setup:skipped finish', 'skipped'],
  ['list start call:skipped:xfail finish', 'xfailed'],
  ['list start call:passed:xfail finish', 'xpassed'],
  ['list start call:rerun finish start call:passed finish', 'passed'],
  ['list start call:rerun finish start call:failed finish', 'failed'],
  ['list start call:retried call:passed finish', 'passed'],
  ['list start call:failed call:rerun finish start call:passed finish', 'passed'],
  ['list start call:failed call:rerun finish start call:failed call:passed finish', 'failed'],
  ['list start call:failed teardown:rerun finish start call:passed finish', 'failed'],
  ['list start call:failed call:rerun finish', 'not-run'],
  ['list start call:rerun finish', 'not-run'],
  ['list start call:passed teardown:rerun finish', 'not-run'],
  ['list start ???:failed', 'crashed'],
  ['list start ???:rerun start call:passed finish', 'passed'],
  ['list start call:passed', 'crashed'],
  ['list start call:unheard-of finish', 'failed'],
  ['list start finish', 'not-run'],
  ['list', 'not-run'],
  ['drop', 'deselected'],
  ['start call:passed finish list', 'passed'],
  ['list start call:passed finish list', 'not-run'],
  ['list start call:passed finish drop', 'passed'],
  ['list start call:failed finish list start call:passed finish', 'failed'],
];

test.for(SCRIPTS)('%s is %s', ([script, outcome]) => {
  expect(fold(eventsOf(script)).tests.get('t.py::a')?.outcome).toBe(outcome);
});

test('a collection that was cut short does not count as collected', () => {
  expect(fold([{ kind: 'cut', session: 's' }]).collected).toBe(false);
});

test('tests whose ids are masked alike stay apart', () => {
  const events = [
    ...eventsOf('list start call:failed finish', 't.py::a[secret1]'),
    ...eventsOf('list start call:passed finish', 't.py::a[secret2]'),
  ];
  const { tests } = fold(events, ['secret0', 'secret1', 'secret2']);
  expect([...tests.values()].map(({ id, outcome }) => [id, outcome])).toEqual([
    ['t.py::a[***]', 'failed'],
    ['t.py::a[***]#1', 'passed'],
  ]);
});

test('a masked id is the same whichever other cases run, and in any order', () => {
  const idsOf = (...cases: number[]) => {
    const tests = cases.map((ordinal): [string, number] => [`t.py::a[secret${ordinal}]`, ordinal]);
    return fold([{ kind: 'items', session: 's', selected: true, tests }], ['secret0', 'secret1', 'secret2']).sequence;
  };
  expect([idsOf(0, 1).toReversed(), idsOf(1, 0)]).toEqual(Array(2).fill(['t.py::a[***]#1', 't.py::a[***]']));
  expect(idsOf(1)).toEqual(['t.py::a[***]#1']);
});

test('what a test printed loses the secrets that it assigns, whether it passes or fails', () => {
  const output = '+ API_TOKEN=k9walrus\n+ login k9walrus\n';
  const failure = { type: 'AssertionError', message: 'assert 0', output };
  const events = [
    ...eventsOf('list start call:passed finish', 't.py::a').map((event) => ({ ...event, output })),
    ...eventsOf('list start call:failed finish', 't.py::b').map((event) => ({ ...event, failure })),
  ];

  const { tests } = fold(events);

  const printed = [tests.get('t.py::a')?.output, tests.get('t.py::b')?.failure?.output];
  expect(printed).toEqual(Array(2).fill('+ API_TOKEN=***\n+ login ***\n'));
});

const SEEDED = { seed: 4, numRuns: 300 };

test("workers' events may interleave in any way", () => {
  const scripts = fc.array(fc.constantFrom(...SCRIPTS), { minLength: 1, maxLength: 6 });
  const property = fc.property(scripts, fc.infiniteStream(fc.nat()), (chosen, picks) => {
    let queues = chosen.map(([script], index) => eventsOf(script, `t.py::t${index}`));
    const events: TestEvent[] = [];
    for (; queues.length > 0; queues = queues.filter((queue) => queue.length > 0)) {
      events.push(...(queues[picks.next().value % queues.length]?.splice(0, 1) ?? []));
    }
    const { tests } = fold(events);
    expect(chosen.map((_, index) => tests.get(`t.py::t${index}`)?.outcome)).toEqual(
      chosen.map(([, outcome]) => outcome),
    );
  });
  fc.assert(property, SEEDED);
});

test('no other session can hide a failure', () => {
  const sessions = fc.array(fc.constantFrom(...SCRIPTS), { minLength: 1, maxLength: 5 });
  const property = fc.property(sessions, (chosen) => {
    const { tests } = fold(chosen.flatMap(([script], index) => eventsOf(script, 't.py::a', `s${index}`)));
    expect(isFailure(tests.get('t.py::a')?.outcome ?? 'absent')).toBe(chosen.some(([, outcome]) => isFailure(outcome)));
  });
  fc.assert(property, SEEDED);
});

import type { Reaction } from '../../src/merge/breaks/breaker.ts';
import { BreakResults } from '../../src/merge/breaks/functions.ts';
import type { Break } from '../../src/merge/patch/edits.ts';
import type { Change, Inventory, Test } from '../../src/merge/survey/inventory.ts';
import type { Survey } from '../../src/merge/survey/survey.ts';
import type { Trace } from '../../src/merge/survey/traces.ts';

export type TestParts = Partial<Omit<Test, 'trace'>> & { trace?: Partial<Trace>; reading?: Partial<Trace['reading']> };

/** Unless `parts` say otherwise, a new test that passes, calls production code and has a real check. */
export function aTest(name: string, { trace, reading, ...parts }: TestParts = {}): Test {
  const read = {
    own: ['real'],
    checked: true,
    inert: false,
    readsSource: false,
    mocked: [],
    unseen: false,
    ...reading,
  };
  const seen = { kind: 'function', names: [], production: 1, called: [], lines: [], read: [], outside: [], ...trace };
  const result = { id: `t.py::${name}`, file: 't.py', ordinal: 0, outcome: 'passed', seconds: 0, newness: 'new' };
  return { ...result, trace: { ...seen, reading: read }, ...parts } as Test;
}

export function aBreak(kind: Break['kind'], label: string = kind): Break {
  return { kind, label, first: 1, last: 1, lines: [label] };
}

export function aChange(callers: Test[], parts: Partial<Change> = {}): Change {
  const unit = { kind: 'function', name: 'fee', file: 'shop.py', lines: ['whole'], first: 1, last: 1 } as const;
  const breaks = [aBreak('trivial', 'return None')];
  return {
    ...unit,
    lines: ['whole'],
    breaks,
    onlyRefuses: false,
    statements: [],
    callers: new Set(callers),
    ran: true,
    ...parts,
  };
}

export function aSurvey(tests: Test[], changes: Change[], parts: object = {}): Survey {
  const inventory: Inventory = { tests, changes, unreadable: [], unproved: [], hasProduction: true };
  const run = { tests: new Map(tests.map((test) => [test.id, test])), rootdir: '.', seconds: 0 };
  const patch = { edits: [], touched: [], text: () => '' };
  return {
    inventory,
    run,
    patch,
    halves: { settings: [] },
    traces: { sessions: [] },
    unsteady: new Set(),
    runner: {},
    side: {},
    ...parts,
  } as unknown as Survey;
}

/** The results where each test reacts as `react` says, and each run that it took, as `label: tests`. */
export async function breakAll({ inventory, unsteady }: Survey, react: (test: Test, broken: Break) => Reaction) {
  const [results, runs] = [new BreakResults(inventory, unsteady), [] as string[]];
  await results.tryAll({
    async try(_, broken, tests) {
      runs.push(`${broken.label}: ${tests.map(({ id }) => id.replace('t.py::', '')).join(' ')}`);
      return new Map(tests.map((test) => [test, react(test, broken)]));
    },
  });
  return { results, runs };
}

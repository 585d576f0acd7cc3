import type { ProvedChange, ProvedTest } from '../../result/index.ts';
import { plural } from '../../text/words.ts';
import type { BreakResults } from './break-results.ts';
import { type Change, type Inventory, isInert, isOpaque, isVacuous, readsSource, type Test } from './inventory.ts';
import type { Reaction } from './reactions.ts';

const OUT_OF_TIME = 'the budget ran out first';

const DOUBTS: Partial<Record<Reaction, string>> = {
  unusable: 'could not be imported or run with the broken code',
  hung: 'hung or crashed pytest with the broken code',
  behind: 'never ran with the broken code, as an earlier test hung',
  dependent: 'failed without the break too, when rerun',
  tripped: 'has no check that can fail, and only fell over a trivial value',
};

export function rateTest(test: Test, inventory: Inventory, results: BreakResults): ProvedTest {
  const [verdict, reason] = verdictOn(test, inventory, results);
  const reading = test.trace?.reading;
  const flags: ProvedTest['flags'] = [];
  if (reading?.own.includes('constant')) flags.push('constant-assert');
  if (reading?.own.includes('swallowed')) flags.push('swallowed-assert');
  if (reading && !reading.checked && reading.own.length === 0) flags.push('no-check');
  const changed = inventory.changes.filter(({ callers }) => callers.has(test)).length;
  if (verdict !== 'bites' && inventory.changes.some((change) => readsSource(test, change))) flags.push('reads-source');
  if (verdict !== 'bites' && mocksItself(test, inventory)) flags.push('mocks-itself');
  return {
    id: test.id,
    verdict,
    reason,
    flags,
    onBase: test.onBase,
    calls: { production: test.trace?.production ?? 0, changed },
  };
}

export function rateChange(change: Change, inventory: Inventory, results: BreakResults): ProvedChange {
  const noticedBy = results.noticers(change).map(({ id }) => id);
  const breaks = change.breaks.flatMap((broken) => {
    const reactions = [...results.to(broken)];
    const caught = reactions.filter(([test, reaction]) => reaction === 'caught' && !results.flaky.has(test)).length;
    return reactions.length > 0 ? { label: broken.label, tests: reactions.length, caught } : [];
  });
  const [status, reason] =
    noticedBy.length > 0
      ? (['noticed', `by ${plural(noticedBy.length, 'test')}`] as const)
      : whyUnnoticed(change, inventory, results);
  return { file: change.file, function: change.name, line: change.first, noticedBy, status, reason, breaks };
}

/** It puts a mock in the place of a changed function, and calls that. */
function mocksItself(test: Test, { changes }: Inventory): boolean {
  const isMocked = ({ name }: Change) => test.trace?.reading?.mocked.includes(name.split('.').at(-1) ?? '');
  return changes.some(isMocked) && !changes.some(({ callers }) => callers.has(test));
}

/** Every way to be unsure comes before the accusation that it would weaken. */
function verdictOn(
  test: Test,
  { changes, hasProduction }: Inventory,
  results: BreakResults,
): [ProvedTest['verdict'], string] {
  const { trace, outcome } = test;
  for (const change of changes) {
    const broken = results.caught(change, test);
    if (broken) return ['bites', `fails when ${change.name} is broken (${broken.label})`];
  }
  if (outcome === 'skipped') return ['unknown', 'was skipped'];
  if (outcome === 'xfailed') return ['unknown', 'is expected to fail'];
  if (results.flaky.has(test)) return ['unknown', 'both passed and failed on the same code'];
  if (isInert(test)) return ['theater', 'cannot fail: it calls nothing and checks no result'];
  const exposed = changes.filter((change) => results.couldNotice(change, test));
  if (exposed.some((change) => !results.triedByNew.has(change))) return ['unknown', OUT_OF_TIME];
  const doubt = exposed.map((change) => results.doubt(change, test)).find(Boolean);
  if (doubt) return ['unknown', DOUBTS[doubt] ?? doubt];
  if (!trace || trace.outside.includes('untraced')) return ['unknown', 'its calls could not be traced'];
  if (isOpaque(test)) {
    const what = trace.outside.includes('process') ? 'starts a subprocess' : 'talks to a server';
    return ['unknown', `${what}, where calls cannot be seen, and noticed no break`];
  }
  if (trace.production === 0 && changes.some((change) => readsSource(test, change)))
    return ['theater', 'only reads the source'];
  if (isVacuous(test)) return ['theater', 'cannot fail: its only checks are always true, or are caught and dropped'];
  if (trace.production > 0) {
    const called = changes.find(({ callers }) => callers.has(test));
    if (!called) return ['reaches', 'calls production code, but no function that changed'];
    return ['reaches', `still passes when ${called.name} is broken`];
  }
  if (trace.outside.includes('file')) return ['unknown', "reads the project's files, and calls no production code"];
  if (trace.reading?.unseen !== false)
    return ['unknown', 'may use production code without a call, and noticed no break'];
  if (!hasProduction) return ['unknown', 'the project holds no Python code but its tests'];
  return ['theater', 'never calls production code'];
}

function whyUnnoticed(change: Change, { tests }: Inventory, results: BreakResults): [ProvedChange['status'], string] {
  const able = tests.filter((test) => results.couldNotice(change, test));
  const unsteady = [...results.flaky].find((test) => change.callers.has(test) || isOpaque(test));
  if (unsteady) return ['unknown', `${unsteady.id} both passed and failed on the same code`];
  if (able.length > 0 && !results.triedByAll.has(change)) return ['unknown', OUT_OF_TIME];
  for (const test of able) {
    const doubt = results.doubt(change, test);
    if (doubt && doubt !== 'tripped') return ['unknown', `${test.id} ${DOUBTS[doubt] ?? doubt}`];
  }
  if (!change.ran)
    return ['unnoticed', able.length > 0 ? 'no test was seen to call it, or fails without it' : 'no test calls it'];
  const tried = change.breaks.filter((broken) => results.to(broken).size > 0).map(({ label }) => label);
  return ['unnoticed', tried.length > 0 ? `no check fails with: ${tried.join(', ')}` : 'no passing test checks it'];
}

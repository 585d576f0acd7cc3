import type { Doubt, Fault, TestGrounds } from '../../report/index.ts';
import type { ProvedTest } from '../../result/index.ts';
import type { BreakResults } from '../breaks/functions.ts';
import {
  type Change,
  type Inventory,
  isForced,
  isInert,
  isOpaque,
  isVacuous,
  readsSource,
  type Test,
} from '../survey/inventory.ts';

export type TestJudgement = TestGrounds & Pick<ProvedTest, 'flags'>;

export interface Standard {
  /** The test had every chance to fail, on the base and with each break. */
  isFullyTried: boolean;
  /** Whoever edits a test answers for it if it does not run production code, even if it never did. */
  blamesEdits: boolean;
}

/** The one verdict on a new or changed test. */
export function judgeTest(
  test: Test,
  inventory: Inventory,
  results: BreakResults,
  { isFullyTried, blamesEdits }: Standard,
): TestJudgement {
  const shown = shownByBreaks(test, inventory, results);
  const flags = flagsOf(test, inventory.changes, shown.verdict === 'bites');
  if (blamesEdits && test.newness === 'body' && test.outcome === 'passed') {
    if (flags.includes('reads-source')) return { verdict: 'theater', fault: 'reads-source', flags };
    if (shown.verdict === 'theater' && shown.fault === 'no-call') return { ...shown, flags };
  }
  // The faults of a test that an edit has taken nothing from are older than the patch.
  const isPatchsWork = test.newness === 'new' || test.newness === 'weaker';
  if (!isPatchsWork || test.outcome !== 'passed') {
    const doubt = isPatchsWork ? 'xfailed' : 'older-fault';
    return shown.verdict === 'theater' ? { verdict: 'unknown', doubt, flags } : { ...shown, flags };
  }
  const faults: (Fault | undefined | false)[] = [
    isForced(test) && 'forced',
    (['swallowed-assert', 'mocks-itself', 'reads-source'] as const).find((flag) => flags.includes(flag)),
    shown.verdict === 'theater' && shown.fault,
    flags.includes('no-check') &&
      isFullyTried &&
      shown.verdict !== 'bites' &&
      !countsOnErrors(test, inventory) &&
      'no-check',
  ];
  const fault = faults.find(Boolean);
  return fault ? { verdict: 'theater', fault, flags } : { ...shown, flags };
}

/** Every way to be unsure comes before the accusation that it would weaken. */
function shownByBreaks(test: Test, { changes, hasProduction }: Inventory, results: BreakResults): TestGrounds {
  const unknown = (doubt: Doubt): TestGrounds => ({ verdict: 'unknown', doubt });
  const theater = (fault: Fault): TestGrounds => ({ verdict: 'theater', fault });
  const { trace, outcome } = test;
  for (const change of changes) {
    const broken = results.caught(change, test);
    if (broken) return { verdict: 'bites', change: change.name, label: broken.label };
  }
  if (outcome === 'skipped' || outcome === 'xfailed') return unknown(outcome);
  if (results.flaky.has(test)) return unknown('flaky');
  if (isInert(test)) return theater('inert');
  const exposed = changes.filter((change) => results.couldNotice(change, test));
  if (exposed.some((change) => !results.triedByNew.has(change))) return unknown('out-of-time');
  const doubt = exposed.map((change) => results.doubt(change, test)).find(Boolean);
  if (doubt) return unknown(doubt);
  if (!trace) return unknown('untraced');
  const outside = (['untraced', 'process', 'socket'] as const).find((kind) => trace.outside.includes(kind));
  if (outside) return unknown(outside);
  if (trace.production === 0 && changes.some((change) => readsSource(test, change))) return theater('reads-source');
  if (isVacuous(test)) return theater('vacuous');
  if (trace.production > 0)
    return { verdict: 'reaches', change: changes.find(({ callers }) => callers.has(test))?.name };
  if (trace.outside.includes('file')) return unknown('file');
  if (trace.reading?.unseen !== false) return unknown('unseen');
  return hasProduction ? theater('no-call') : unknown('no-production');
}

function flagsOf(test: Test, changes: Change[], bites: boolean): ProvedTest['flags'] {
  const reading = test.trace?.reading;
  const isMocked = ({ name }: Change) => reading?.mocked.includes(name.split('.').at(-1) ?? '');
  const flags: ProvedTest['flags'] = [];
  if (reading?.own.includes('constant')) flags.push('constant-assert');
  if (reading?.own.includes('swallowed')) flags.push('swallowed-assert');
  if (reading && !reading.checked && reading.own.length === 0) flags.push('no-check');
  if (!bites && changes.some((change) => readsSource(test, change))) flags.push('reads-source');
  if (!bites && changes.some(isMocked) && !changes.some(({ callers }) => callers.has(test))) flags.push('mocks-itself');
  return flags;
}

/** A test for "this no longer raises" or "this input is valid" needs no check. */
function countsOnErrors(test: Test, { changes }: Inventory): boolean {
  const callsValidator = changes.some(({ onlyRefuses, callers }) => onlyRefuses && callers.has(test));
  return test.onBase === 'fails' || callsValidator || isOpaque(test);
}

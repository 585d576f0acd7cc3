import { oneLine } from '../text/printable.ts';
import { listed } from '../text/words.ts';
import type { TestResult } from './outcome.ts';

const LONGEST_REASON = 160;

/** What to tell someone whose tests were all skipped. */
export function skipHint(tests: TestResult[]): string {
  const reasons = tests
    .flatMap(({ outcome, failure }) => (outcome === 'skipped' && failure?.message.replace(/^Skipped:? ?/, '')) || [])
    .map((reason) => `"${oneLine(reason).slice(0, LONGEST_REASON)}"`);
  const given = reasons.length > 0 ? `pytest says ${listed([...new Set(reasons)], 2)}. ` : '';
  return `${given}A skip is no pass: remove it, or give the test what it needs.`;
}

import { expect, test } from 'vitest';
import { type FindingFacts, wordFinding } from '../../src/report/facts.ts';

const FINDING: FindingFacts = {
  ...{ test: 't.py::test_a', host: 'box', side: 'box', kind: 'confirmed', causes: ['env:MODE'], outcome: 'failed' },
  ...{ polluters: [], ruledOut: [], reproduce: null, runs: 20 },
  detail: [{ kind: 'values', field: 'env:MODE', passing: 'never-fails', failing: 'hunter2' }],
};

test.each([
  ['error', 'fails'],
  ['timeout', 'hangs'],
  ['crashed', 'crashes'],
  ['skipped', 'is skipped'],
] as const)('the verb for %s is "%s", and a value that reads like a verb is left alone', (outcome, verb) => {
  expect(wordFinding({ ...FINDING, outcome }, String).detail).toBe(
    `passes with MODE never-fails, ${verb} with MODE hunter2`,
  );
});

test('every sentence of a finding is masked', () => {
  const moves = [{ field: 'env:MODE', label: 'MODE=hunter2', conditions: {}, took: () => true }];
  const finding: FindingFacts = {
    ...FINDING,
    alternatives: [{ causes: [], detail: FINDING.detail }],
    tried: { moves },
    notRebuilt: [{ kind: 'gap-arguments', args: ['--key=hunter2'] }],
    step: { kind: 'give-variables', names: ['hunter2'] },
  };

  const json = JSON.stringify(wordFinding(finding, (text) => text.replaceAll('hunter2', '***')));

  expect([json.includes('hunter2'), json.match(/\*{3}/g)?.length]).toEqual([false, 5]);
});

import type { Lab, Setup, Trial } from '../experiment/index.ts';
import type { BriefFailure, Outcome, TestResult } from '../outcomes/index.ts';

const CONFIRMATIONS = 5;

/** `bad`: the outcome to explain, with the same failure. `good`: the outcome that it is set against. */
export type Sighting = 'bad' | 'good' | 'other';

/** One test under investigation, and the two results whose difference is to be explained. */
export interface Subject {
  lab: Lab;
  test: TestResult;
  bad: { outcome: Outcome; failure?: BriefFailure };
  good: Outcome;
}

export function isLeftOut(outcome: Outcome): boolean {
  return outcome === 'absent' || outcome === 'deselected';
}

export async function observe(subject: Subject, setup: Setup, sample = 0): Promise<Sighting> {
  return sightingIn(subject, await subject.lab.trial(setup, sample));
}

/** A failure is the same if its exception and its line in the project are: messages hold paths and set orders. */
export function sightingIn({ test, bad, good }: Subject, trial: Trial): Sighting {
  const { outcome, failure } = trial.results.get(test.id) as TestResult;
  const sameFailure =
    !bad.failure || !failure || (failure.type === bad.failure.type && failure.place === bad.failure.place);
  if (outcome === bad.outcome && sameFailure) return 'bad';
  // Where the question is whether a test is selected, how it then fares is beside the point.
  const selected = isLeftOut(bad.outcome) && !isLeftOut(good) && !isLeftOut(outcome) && outcome !== 'not-run';
  return outcome === good || selected ? 'good' : 'other';
}

export function hasSameMessage({ test, bad }: Subject, trial: Trial): boolean {
  const plain = (message = '') => message.replace(/\/[^\s'"]+|0x[0-9a-f]+/gi, '');
  return plain(trial.results.get(test.id)?.failure?.message) === plain(bad.failure?.message);
}

/** Both setups five times in turn, none of which the search has seen. A fair coin gets through once in 1,024. */
export async function confirm(subject: Subject, failing: Setup, passing: Setup): Promise<boolean> {
  for (let sample = 1; sample <= CONFIRMATIONS; sample += 1) {
    for (const [setup, expected] of [
      [failing, 'bad'],
      [passing, 'good'],
    ] as const) {
      const label = `confirming ${sample} of ${CONFIRMATIONS}, ${setup.label}`;
      if ((await observe(subject, { ...setup, label }, sample)) !== expected) return false;
    }
  }
  return true;
}

/** The test's outcomes in fresh runs of one setup. */
export async function sample({ lab, test }: Pick<Subject, 'lab' | 'test'>, setup: Setup): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (let number = 1; number <= CONFIRMATIONS; number += 1) {
    const trial = await lab.trial(
      { ...setup, label: `counting ${number} of ${CONFIRMATIONS}, ${setup.label}` },
      number,
    );
    outcomes.push((trial.results.get(test.id) as TestResult).outcome);
  }
  return outcomes;
}

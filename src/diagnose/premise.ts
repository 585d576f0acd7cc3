import type { Selection, Setup, Trial } from '../experiment/index.ts';
import { type Conditions, combine, type Receipt, seedMove } from '../receipt/index.ts';
import type { Context } from './contexts.ts';
import type { Recipe } from './reproduce.ts';
import { observe, type Sighting, type Subject, sightingIn } from './subject.ts';

/**
 * How many seeds are tried for each outcome. A test on the order of a set fails with most seeds, and with four
 * elements passes with one in 24: 120 tries miss that once in 165 times. Runs of a whole suite are too dear for as many.
 */
export const SEEDS_TRIED = { bad: 24, good: 120, suite: 6 };

/** One of the two sides, in the part that it plays for a test. */
export interface Party {
  side: Setup['side'];
  where: 'local' | 'remote';
  /** From the first run. */
  receipt: Receipt;
}

/** A party under the conditions that every experiment on it starts from. */
export interface Footing extends Party {
  base: Conditions;
  trial: Trial;
}

export interface Premise {
  context: Context;
  failing: Footing;
  passing: Footing;
}

/** Reruns both sides until the divergence shows again. A random hash seed is pinned, so that reruns can agree. */
export async function establish(
  subject: Subject,
  failing: Party,
  passing: Party,
  contexts: Context[],
): Promise<Premise | undefined> {
  const attempt = async (context: Context, badSeed: number, goodSeed: number) => {
    const bad = await footing(subject, failing, context, badSeed);
    if (sightingIn(subject, bad.trial) !== 'bad') return undefined;
    const good = await footing(subject, passing, context, goodSeed);
    return sightingIn(subject, good.trial) === 'good' ? { context, failing: bad, passing: good } : undefined;
  };
  const seed = firstSeed(failing, passing);
  for (const context of contexts) {
    const premise = await attempt(context, seed, seed);
    if (premise) return premise;
  }
  if (!isRandom(failing.receipt) && !isRandom(passing.receipt)) return undefined;
  for (const context of contexts.slice(0, 2)) {
    const seedFor = (party: Party, wanted: 'bad' | 'good') => {
      const seeds = SEEDS_TRIED[context.suite ? 'suite' : wanted];
      return seedThatGives(subject, wanted, seeds, (each) => unchanged(party, context, each), party.receipt);
    };
    const badSeed = await seedFor(failing, 'bad');
    const goodSeed = badSeed && (await seedFor(passing, 'good'));
    const premise = badSeed && goodSeed && (await attempt(context, badSeed, goodSeed));
    if (premise) return premise;
  }
  return undefined;
}

export function unchanged(party: Party, context: Context, seed: number): Setup {
  const select: Selection | undefined = context[party.where];
  const pin = isRandom(party.receipt) ? seedMove(seed) : undefined;
  const label = `unchanged${pin ? `, ${pin.label}` : ''}${context.suite ? ', with the tests before' : ''}`;
  return { side: party.side, conditions: combine(select ? { select } : {}, pin?.conditions ?? {}), label };
}

/** Not the other side's own, so that a difference in the seed stays one. */
export function firstSeed(...parties: Party[]): number {
  return parties.some(({ receipt }) => receipt.hashseed?.effective === 1) ? 2 : 1;
}

export function isRandom(receipt: Receipt): boolean {
  return receipt.hashseed?.effective === null;
}

/** On a side whose seed is fixed there is nothing to try, and any number stands for its own. */
export async function seedThatGives(
  subject: Subject,
  wanted: Sighting,
  seeds: number,
  setupFor: (seed: number) => Setup,
  receipt: Receipt,
): Promise<number | undefined> {
  for (let seed = 1; seed <= (isRandom(receipt) ? seeds : 1); seed += 1) {
    if ((await observe(subject, recording(setupFor(seed)))) === wanted) return seed;
  }
  return undefined;
}

/** One seed on both sides, and still the two outcomes. */
export function sharedSeed({ failing, passing }: Premise): string[] {
  const [seed, other] = [failing, passing].map(({ base }) => base.env?.PYTHONHASHSEED);
  return seed && seed === other ? ['hashseed'] : [];
}

/** The failing side as it is. */
export function recipeOf({ context, failing }: Premise): Recipe {
  return {
    side: failing.side,
    base: failing.base,
    select: context[failing.where],
    suite: context.suite,
    ordered: false,
  };
}

async function footing(subject: Subject, party: Party, context: Context, seed: number): Promise<Footing> {
  const setup = unchanged(party, context, seed);
  const trial = await subject.lab.trial(recording(setup));
  return { ...party, receipt: trial.receipt ?? party.receipt, base: setup.conditions, trial };
}

const RECORD = { mode: 'record' } as const;

/** The directory orders that the tests see are noted on the way, to be replayed on the other side. */
function recording(setup: Setup): Setup {
  return { ...setup, conditions: { ...setup.conditions, listing: RECORD } };
}

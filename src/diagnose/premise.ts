import type { Selection, Setup, Trial } from '../experiment/index.ts';
import { type Conditions, combine, type Receipt, seedMove } from '../receipt/index.ts';
import type { Context } from './contexts.ts';
import { observe, type Sighting, type Subject, sightingIn } from './subject.ts';

/** A set of two has two orders and one of four has 24, so this finds all but the rarest. */
export const SEEDS_TRIED = 24;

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
    const seeds = context.suite ? SEEDS_TRIED / 4 : SEEDS_TRIED;
    const badSeed = await seedThatGives(
      subject,
      'bad',
      seeds,
      (each) => unchanged(failing, context, each),
      failing.receipt,
    );
    const goodSeed =
      badSeed &&
      (await seedThatGives(subject, 'good', seeds, (each) => unchanged(passing, context, each), passing.receipt));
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

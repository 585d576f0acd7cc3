import { type Experiment, inCopy, type Needs, opened, type Trial } from '../../experiment/index.ts';
import type { Swaps } from '../../packages/index.ts';
import { type Conditions, combine, type Receipt, seedMove } from '../../receipt/index.ts';
import type { Side } from '../../side/index.ts';
import { isRandom, observe, type Recipe, SEEDS_TRIED, seedThatGives, type Target } from '../search/index.ts';
import { needsFor } from './opening.ts';
import type { Selections } from './selections.ts';

/** One of the two sides that were compared. */
export interface ComparedSide {
  side: Experiment['side'] & Partial<Pick<Side, 'onThisMachine' | 'python' | 'root' | 'mirror'>>;
  where: 'local' | 'remote';
  /** From the first run. */
  receipt: Receipt;
  /** How to give it the other side's packages and interpreter. */
  swaps?: Swaps;
  /** What the sandbox leaves open for the test in question. */
  needs?: Needs;
}

/** One diverging test, and all that is known of it before any experiment. */
export interface Question {
  target: Target;
  failing: ComparedSide;
  passing: ComparedSide;
  /** Where to look for it, cheapest first. */
  selections: Selections[];
}

/** A side under the conditions that every experiment on it starts from, which were seen to give its outcome. */
export interface Baseline extends ComparedSide {
  base: Conditions;
  trial: Trial;
}

export interface Baselines {
  selection: Selections;
  failing: Baseline;
  passing: Baseline;
}

/** The directory orders that the tests see are noted on the way, to be replayed on the other side. So is what they touch. */
const RECORDING = { listing: { mode: 'record' } } as const;

/** Finds what the sandbox must leave open on each side. Where that is nothing, the baselines need these runs anyway. */
export async function withNeeds(question: Question, lastResort = false): Promise<Question> {
  const { target, selections } = question;
  const admitted = async (own: ComparedSide, wanted: 'good' | 'bad') => {
    if (own.needs?.open.length) return own;
    const controls = [false, true].flatMap((inPlace) =>
      selections.map((selection) => recording(unchanged(own, selection, firstSeed(question), inPlace))),
    );
    return { ...own, needs: await needsFor(target, controls, wanted, lastResort) };
  };
  const failing = await admitted(question.failing, 'bad');
  return { ...question, failing, passing: await admitted(question.passing, 'good') };
}

/**
 * Reruns both sides until the divergence shows again, under one hash seed. A copy is only evidence if it behaves like
 * the original, so a side whose copy does not is run in place.
 */
export async function showAgain(question: Question): Promise<Baselines | undefined> {
  const seed = firstSeed(question);
  for (const mayRunInPlace of [false, true]) {
    for (const selection of question.selections) {
      const baselines = await tryBaselines(question, selection, [seed, seed], mayRunInPlace);
      if (baselines) return baselines;
    }
  }
  return undefined;
}

/** Where a seed is random, looks for one that fails and one that passes. */
export async function showWithSeeds(question: Question): Promise<Baselines | undefined> {
  const { target, failing, passing } = question;
  if (!isRandom(failing.receipt) && !isRandom(passing.receipt)) return undefined;
  for (const selection of question.selections.slice(0, 2)) {
    const seedFor = async (own: ComparedSide, wanted: 'bad' | 'good') => {
      const first = await observe(target, recording(unchanged(own, selection, firstSeed(question))));
      const experimentFor = (seed: number) => recording(unchanged(own, selection, seed, !first.receipt));
      return seedThatGives(target, wanted, SEEDS_TRIED[selection.suite ? 'suite' : wanted], experimentFor, own.receipt);
    };
    const bad = await seedFor(failing, 'bad');
    const good = bad && (await seedFor(passing, 'good'));
    const baselines = bad && good && (await tryBaselines(question, selection, [bad, good], true));
    if (baselines) return baselines;
  }
  return undefined;
}

export function unchanged(
  own: ComparedSide,
  selection: Selections,
  seed: number | undefined,
  inPlace = false,
): Experiment {
  const select = selection[own.where];
  const pin = seed && isRandom(own.receipt) ? seedMove(seed) : undefined;
  const label = ['unchanged', pin?.label, selection.suite && 'with the tests before', inPlace && 'in place'];
  const conditions = combine(
    inPlace ? {} : inCopy(own.side),
    select ? { select } : {},
    pin?.conditions ?? {},
    opened(own.needs?.open),
  );
  return { side: own.side, conditions, label: label.filter(Boolean).join(', '), step: 'rerunning both sides' };
}

/** Not the other side's own, so that a difference in the seed stays one. */
function firstSeed({ failing, passing }: Question): number {
  return [failing, passing].some(({ receipt }) => receipt.hashseed?.effective === 1) ? 2 : 1;
}

/** One seed on both sides, and still the two outcomes. */
export function sharedSeed({ failing, passing }: Baselines): string[] {
  const [seed, other] = [failing, passing].map(({ base }) => base.env?.PYTHONHASHSEED);
  return seed && seed === other ? ['hashseed'] : [];
}

/** twinrun removes nothing from a checkout, so what tests create there can decide a later run in place. */
export function startsClean({ failing, passing }: Baselines): boolean {
  return [failing, passing].every(({ base, side }) => base.copy || side.created.size === 0);
}

/** The failing side as it is. */
export function recipeOf({ selection, failing }: Baselines): Recipe {
  const { side, base, where } = failing;
  return { side, base, select: selection[where], suite: selection.suite, ordered: false };
}

async function tryBaselines(
  { target, ...sides }: Question,
  selection: Selections,
  [badSeed, goodSeed]: [number, number],
  mayRunInPlace: boolean,
): Promise<Baselines | undefined> {
  const baselineOf = async (own: ComparedSide, seed: number, wanted: string): Promise<Baseline | undefined> => {
    for (const inPlace of mayRunInPlace ? [false, true] : [false]) {
      const experiment = unchanged(own, selection, seed, inPlace);
      const trial = await observe(target, recording(experiment));
      // Moves lead from one real side to the other, so a copy's own path stays out of the receipt.
      const { hashseed, order } = trial.receipt ?? own.receipt;
      const receipt = { ...own.receipt, hashseed, order };
      if (trial.reading === wanted) return { ...own, receipt, base: experiment.conditions, trial };
    }
    return undefined;
  };
  const failing = await baselineOf(sides.failing, badSeed, 'bad');
  const passing = failing && (await baselineOf(sides.passing, goodSeed, 'good'));
  return passing && { selection, failing, passing };
}

export function recording(experiment: Experiment): Experiment {
  return { ...experiment, conditions: { ...experiment.conditions, ...RECORDING }, probe: { trace: 'touches' } };
}

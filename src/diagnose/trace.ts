import type { Lab, Selection, Setup } from '../experiment/index.ts';
import { brief, isFailure, type Outcome, type TestResult } from '../outcomes/index.ts';
import { type Conditions, combine, type Move, type Receipt, seedMove } from '../receipt/index.ts';
import { causeFields, describeCause, fieldsOf, orderFacts } from './describe.ts';
import type { Answered } from './findings.ts';
import { orderMove } from './polluters.ts';
import { isRandom, SEEDS_TRIED, seedThatGives } from './premise.ts';
import { gotWorse, type Round } from './rounds.ts';
import { type Arena, type Cause, isSeen, search, setupOf } from './search.ts';
import { confirm, type Sighting, type Subject, sample } from './subject.ts';

const FIRST_SEEDS = 12;

/** Where to look for a run that the test passes, cheapest first. The last is for one that passed by a rare seed. */
const STARTS = [
  { alone: true, seeds: FIRST_SEEDS },
  { alone: false, seeds: 3 },
  { alone: true, seeds: SEEDS_TRIED.good },
];

/** A shaken side, once the varied runs are done. */
export interface Shaken {
  lab: Lab;
  side: Setup['side'];
  isLocal: boolean;
  receipt: Receipt;
  /** What the unvaried run ran; undefined leaves it to the user's command. */
  suite: Selection | undefined;
  /** The same, as one sequence. */
  sequence: Selection;
  /** The tests that changed in any round. */
  changed: Selection;
  rounds: Round[];
}

/** `located`: it changes in a copy of the project, whatever is varied there. */
export type Traced = Answered[] | 'flaky' | 'located';

/** Every cause of one test's changes. The first contradiction makes it flaky, so chance gets one try. */
export async function trace(shaken: Shaken, test: TestResult): Promise<Traced> {
  if (isFailure(test.outcome)) return traceFailing(shaken, test);
  const answers: Answered[] = [];
  const known = new Set<string>();
  for (const round of shaken.rounds) {
    const now = round.changed.get(test.id);
    if (!now || !gotWorse(test, now)) continue;
    const subject = subjectOf(shaken, test, now, test.outcome);
    // A round may hold several causes, each enough by itself.
    for (let more = true; more; ) {
      const moves = round.moves.filter(({ field }) => !known.has(field));
      const accountedFor = moves.length < round.moves.length;
      const cause = await findCause(shaken, subject, moves, round.inCopy, accountedFor);
      if (typeof cause === 'string') return cause;
      if (cause && !(await confirm(subject, cause.failing, cause.passing))) return 'flaky';
      if (!cause && !accountedFor) return 'flaky';
      for (const field of fieldsOf(cause?.moves ?? [])) known.add(field);
      if (cause) answers.push(answerOf(shaken, subject, cause));
      more = !!cause && !cause.ruledOut;
    }
  }
  // One harmless value of a field does not clear it, where another is a cause.
  for (const { explanation } of answers)
    explanation.ruledOut = explanation.ruledOut?.filter((field) => !known.has(field));
  return answers;
}

/** A test that failed unvaried and passed later is no finding, unless a random seed is all that it failed by. */
async function traceFailing(shaken: Shaken, test: TestResult): Promise<Traced> {
  if (!shaken.rounds.some(({ changed }) => changed.get(test.id)?.outcome === 'passed')) return [];
  const subject = subjectOf(shaken, test, test, 'passed');
  const good = await luckySeed(shaken, subject);
  const bad = good && (await seedFor(shaken, subject, 'bad', shaken.changed, SEEDS_TRIED.bad));
  if (good && bad && good !== bad) {
    const { cause } = await search(subject, {
      ...pinned(shaken, { select: shaken.changed }, good),
      moves: [seedMove(bad)],
      mends: false,
    });
    const holds = cause && (await confirm(subject, cause.failing, cause.passing));
    return holds ? [answerOf(shaken, subject, cause)] : 'flaky';
  }
  // Passing by itself may only mean that an earlier test breaks it.
  const select = good ? shaken.suite : shaken.changed;
  const outcomes = await sample(subject, setupOf({ side: shaken.side, base: select ? { select } : {} }, []));
  return outcomes.every((outcome) => outcome === test.outcome) ? [] : 'flaky';
}

/** A seed with which the test passes by itself. A set of four passes with few, so those of its passing rounds go first. */
async function luckySeed(shaken: Shaken, subject: Subject): Promise<number | undefined> {
  const passed = shaken.rounds.filter(({ changed }) => changed.get(subject.test.id)?.outcome === 'passed');
  const seeds = passed.flatMap(({ moves }) => moves.flatMap(({ conditions }) => conditions.env?.PYTHONHASHSEED ?? []));
  for (const seed of seeds.map(Number)) {
    if (await isSeen(subject, pinned(shaken, { select: shaken.changed }, seed), 'good')) return seed;
  }
  return seedFor(shaken, subject, 'good', shaken.changed, FIRST_SEEDS);
}

/** Among the changed tests alone first, then in the whole suite. */
async function findCause(
  shaken: Shaken,
  subject: Subject,
  moves: Move[],
  inCopy: boolean,
  aloneIsEnough: boolean,
): Promise<Cause | 'located' | undefined> {
  let located = false;
  let passes = false;
  for (const { alone, seeds } of STARTS) {
    if (passes && alone) break;
    const select = alone ? shaken.changed : shaken.suite;
    const seed = await seedFor(shaken, subject, 'good', select, seeds);
    if (!seed) continue;
    passes = true;
    const inPlace = pinned(shaken, select ? { select } : {}, seed);
    const copy = { ...inPlace, base: { ...inPlace.base, copy: {} } };
    const copyIsFair = inCopy && (await isSeen(subject, copy, 'good'));
    located ||= inCopy && !copyIsFair;
    const usable = moves
      .filter(({ conditions }) => copyIsFair || !conditions.copy)
      .map((move) => (alone ? amongChanged(move, shaken) : move));
    const failing = usable.find(({ field }) => field === 'order')?.conditions.select;
    const orders = failing && { failing, passing: alone ? shaken.changed : shaken.sequence, victims: shaken.changed };
    const { cause } = await search(subject, { ...(copyIsFair ? copy : inPlace), moves: usable, mends: false, orders });
    if (cause) return cause;
    if (aloneIsEnough) return undefined;
  }
  return located ? 'located' : undefined;
}

function subjectOf({ lab }: Shaken, test: TestResult, { outcome, failure }: TestResult, good: Outcome): Subject {
  return { lab, test, bad: { outcome, failure: failure && brief(failure) }, good };
}

function seedFor(
  shaken: Shaken,
  subject: Subject,
  wanted: Sighting,
  select: Selection | undefined,
  seeds: number,
): Promise<number | undefined> {
  const setupFor = (seed: number) => setupOf(pinned(shaken, select ? { select } : {}, seed), []);
  return seedThatGives(subject, wanted, seeds, setupFor, shaken.receipt);
}

function pinned({ side, receipt }: Shaken, base: Conditions, seed: number): Pick<Arena, 'side' | 'base'> {
  return { side, base: isRandom(receipt) ? combine(base, seedMove(seed).conditions) : base };
}

const narrowedOrders = new WeakMap<Move, Move>();

/** An order, kept to the tests that changed. */
function amongChanged(move: Move, { changed }: Shaken): Move {
  const { select } = move.conditions;
  if (!select || narrowedOrders.has(move)) return narrowedOrders.get(move) ?? move;
  const ids = new Set(changed.tests.map(([id]) => id));
  const narrowed = orderMove(move.label, { tests: select.tests.filter(([id]) => ids.has(id)), ordered: true });
  narrowedOrders.set(move, narrowed);
  return narrowed;
}

function answerOf({ side, isLocal, changed }: Shaken, subject: Subject, cause: Cause): Answered {
  const causes = causeFields(cause);
  const { copy: _copy, ...base } = cause.arena.base;
  const { select } = cause.failing.conditions;
  const passingSeed = causes.includes('hashseed') ? base.env?.PYTHONHASHSEED : undefined;
  return {
    subject,
    side: side.name,
    explanation: {
      kind: 'confirmed',
      causes,
      detail: describeCause(cause) + (passingSeed ? `, passes with ${passingSeed}` : ''),
      ...orderFacts(cause),
      ruledOut: fieldsOf(cause.ruledOut ?? []).filter((field) => !causes.includes(field)),
      recipe: {
        side,
        base: combine(base, ...cause.moves.map(({ conditions }) => conditions)),
        select,
        suite: base.select !== changed,
        ordered: causes.includes('order'),
        local: isLocal ? { base, moves: cause.moves } : undefined,
      },
    },
  };
}

import { type Experiment, inCopy, opened, type Runner, type Selection } from '../../experiment/index.ts';
import { brief, isFailure, type Outcome, type TestResult } from '../../outcomes/index.ts';
import { type Conditions, combine, type Move, type Opening, type Receipt, seedMove } from '../../receipt/index.ts';
import {
  type Answered,
  type Cause,
  causeFields,
  confirmCause,
  countOutcomesOf,
  describeCause,
  experimentOf,
  fieldsOf,
  isOnlyPartlyMoved,
  isRandom,
  namesOf,
  observe,
  orderFacts,
  orderMove,
  type Reading,
  SEEDS_TRIED,
  type SearchSpace,
  search,
  seedThatGives,
  type Target,
  without,
} from '../search/index.ts';
import { gotWorse, type Round } from './rounds.ts';

const FIRST_SEEDS = 12;

/** Where to look for a run that the test passes, cheapest first. The last is for one that passed by a rare seed. */
const STARTS = [
  { alone: true, seeds: FIRST_SEEDS },
  { alone: false, seeds: 3 },
  { alone: true, seeds: SEEDS_TRIED.good },
];

/** A shaken side, once the varied runs are done. */
export interface Shaken {
  runner: Runner;
  side: Experiment['side'];
  isLocal: boolean;
  receipt: Receipt;
  /** What the unvaried run ran; undefined leaves it to the user's command. */
  suite: Selection | undefined;
  /** The same, as one sequence. */
  sequence: Selection;
  /** The tests that changed in any round. */
  changed: Selection;
  rounds: Round[];
  /** What the sandbox leaves open for these tests. */
  open: Opening[];
}

/** `located`: it changes in a copy of the project, whatever is varied there. `twoClocks`: it does under any shift of the clock. */
export type Untraceable = 'located' | 'twoClocks';
export type Traced = Answered[] | 'flaky' | Untraceable;

/** Every cause of one test's changes. The first contradiction makes it flaky, so chance gets one try. */
export async function trace(shaken: Shaken, test: TestResult): Promise<Traced> {
  if (isFailure(test.outcome)) return traceFailing(shaken, test);
  const answers: Answered[] = [];
  const known = new Set<string>();
  let obstacle: Untraceable | undefined;
  for (const round of shaken.rounds) {
    const now = round.changed.get(test.id);
    if (!now || !gotWorse(test, now)) continue;
    const target = targetOf(shaken, test, now, test.outcome);
    // A round may hold several causes, each enough by itself.
    for (let more = true; more; ) {
      const moves = round.moves.filter(({ field }) => !known.has(field));
      const accountedFor = moves.length < round.moves.length;
      const cause = await findCause(shaken, target, moves, accountedFor);
      if (cause === 'flaky') return cause;
      // It changed in every round, so only a search in place can tell what each one does to it.
      if (typeof cause === 'string') {
        obstacle = cause;
        break;
      }
      if (cause && !(await confirmCause(target, cause))) return 'flaky';
      if (!cause && !accountedFor) return 'flaky';
      for (const field of fieldsOf(cause?.moves ?? [])) known.add(field);
      const rest = cause && (await search(target, without(cause.space, cause.moves)));
      if (cause) answers.push(answerOf(shaken, target, cause, rest?.cause ? [] : rest?.made));
      more = !!rest?.cause;
    }
  }
  // One harmless value of a field does not clear it, where another is a cause.
  for (const { explanation } of answers)
    explanation.ruledOut = explanation.ruledOut?.filter((field) => !known.has(field));
  return obstacle && answers.length === 0 ? obstacle : answers;
}

/** A test that failed unvaried and passed later is no finding, unless a random seed is all that it failed by. */
async function traceFailing(shaken: Shaken, test: TestResult): Promise<Traced> {
  if (!shaken.rounds.some(({ changed }) => changed.get(test.id)?.outcome === 'passed')) return [];
  const target = targetOf(shaken, test, test, 'passed');
  const alone = { ...inCopy(shaken.side), select: shaken.changed };
  const good = await luckySeed(shaken, target, alone);
  const bad = good && (await seedFor(shaken, target, 'bad', alone, SEEDS_TRIED.bad));
  if (good && bad && good !== bad) {
    const { cause } = await search(target, { ...pinned(shaken, alone, good), moves: [seedMove(bad)], mends: false });
    const holds = cause && (await confirmCause(target, cause));
    return holds ? [answerOf(shaken, target, cause)] : 'flaky';
  }
  // Passing by itself may only mean that an earlier test breaks it, and passing in a copy that the checkout does.
  const base = { select: good ? shaken.suite : shaken.changed, ...opened(shaken.open) };
  const outcomes = await countOutcomesOf(target, experimentOf({ side: shaken.side, base }, []));
  return outcomes.every((outcome) => outcome === test.outcome) ? [] : 'flaky';
}

/** A seed with which the test passes by itself. A set of four passes with few, so those of its passing rounds go first. */
async function luckySeed(shaken: Shaken, target: Target, base: Conditions): Promise<number | undefined> {
  const passed = shaken.rounds.filter(({ changed }) => changed.get(target.test.id)?.outcome === 'passed');
  const seeds = passed.flatMap(({ moves }) => moves.flatMap(({ conditions }) => conditions.env?.PYTHONHASHSEED ?? []));
  for (const seed of seeds.map(Number)) {
    if ((await observe(target, experimentOf(pinned(shaken, base, seed), []))).reading === 'good') return seed;
  }
  return seedFor(shaken, target, 'good', base, FIRST_SEEDS);
}

/** Among the changed tests alone first, then in the whole suite. */
async function findCause(
  shaken: Shaken,
  target: Target,
  moves: Move[],
  aloneIsEnough: boolean,
): Promise<Cause | Untraceable | 'flaky' | undefined> {
  let located = false;
  let passes = false;
  for (const { alone, seeds } of STARTS) {
    if (passes && alone) break;
    const select = alone ? shaken.changed : shaken.suite;
    // A copy is only evidence if it behaves like the original.
    const copy = { ...inCopy(shaken.side), select };
    const seedInCopy = await seedFor(shaken, target, 'good', copy, seeds);
    const seed = seedInCopy ?? (await seedFor(shaken, target, 'good', { select }, 1));
    if (!seed) continue;
    passes = true;
    // One failure in a copy and one pass in place is also what a test does that fails by chance.
    if (!seedInCopy && !located && !(await isLocated(shaken, target, copy, seed))) return 'flaky';
    located ||= !seedInCopy;
    const usable = moves
      .filter(({ conditions }) => seedInCopy || !conditions.copy)
      .map((move) => (alone ? amongChanged(move, shaken) : move));
    const failing = usable.find(({ field }) => field === 'order')?.conditions.select;
    const orders = failing && { failing, passing: alone ? shaken.changed : shaken.sequence, victims: shaken.changed };
    const start = pinned(shaken, seedInCopy ? copy : { select }, seed);
    const { cause, setAside } = await search(target, {
      ...start,
      moves: usable,
      mends: false,
      orders,
    });
    if (cause) return cause;
    if (setAside.some(({ field }) => field === 'clock')) {
      const outcomes = await countOutcomesOf(target, experimentOf(start, []));
      return outcomes.every((outcome) => outcome === target.good) ? 'twoClocks' : 'flaky';
    }
    if (aloneIsEnough || located) break;
  }
  return located ? 'located' : undefined;
}

async function isLocated(shaken: Shaken, target: Target, copy: Conditions, seed: number): Promise<boolean> {
  const outcomesUnder = (base: Conditions) => countOutcomesOf(target, experimentOf(pinned(shaken, base, seed), []));
  if ((await outcomesUnder(copy)).includes(target.good)) return false;
  return (await outcomesUnder({ select: copy.select })).every((outcome) => outcome === target.good);
}

function targetOf({ runner }: Shaken, test: TestResult, { outcome, failure }: TestResult, good: Outcome): Target {
  return { runner, test, bad: { outcome, failure: failure && brief(failure) }, good };
}

function seedFor(
  shaken: Shaken,
  target: Target,
  wanted: Reading,
  base: Conditions,
  seeds: number,
): Promise<number | undefined> {
  const experimentFor = (seed: number) => experimentOf(pinned(shaken, base, seed), []);
  return seedThatGives(target, wanted, seeds, experimentFor, shaken.receipt);
}

function pinned({ side, receipt, open }: Shaken, base: Conditions, seed: number): Pick<SearchSpace, 'side' | 'base'> {
  return { side, base: combine(base, isRandom(receipt) ? seedMove(seed).conditions : {}, opened(open)) };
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

function answerOf({ side, isLocal, changed }: Shaken, target: Target, cause: Cause, harmless: Move[] = []): Answered {
  const causes = causeFields(cause);
  const { base } = cause.space;
  const { select } = cause.failing.conditions;
  const passingSeed = causes.includes('hashseed') ? base.env?.PYTHONHASHSEED : undefined;
  return {
    target,
    side: side.name,
    explanation: {
      kind: 'confirmed',
      causes,
      detail: describeCause(cause) + (passingSeed ? `, passes with ${passingSeed}` : ''),
      ...orderFacts(cause),
      ...namesOf(cause),
      ruledOut: fieldsOf(harmless).filter((field) => !causes.includes(field) && !isOnlyPartlyMoved(field)),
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

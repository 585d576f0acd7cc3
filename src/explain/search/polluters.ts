import type { Experiment, Runner, Selection } from '../../experiment/index.ts';
import { caseKey } from '../../outcomes/index.ts';
import type { Move } from '../../receipt/index.ts';
import { plural } from '../../text/words.ts';
import { minimise } from './minimise.ts';
import { observe, type Reading, type Target } from './target.ts';

/** Beyond this many, trying each costs more than a search. */
const MAX_KNOWN = 6;

type Entry = Selection['tests'][number];

interface Orders {
  failing: Selection;
  passing: Selection;
  /** The tests under investigation in these sequences, which are searched for together. */
  victims: Selection;
}

export interface Polluters {
  /** The tests that break it by running first. */
  polluters: string[];
  /** The tests without which it fails. */
  needs: string[];
}

type Found = Polluters & { failingOrder: Selection; passingOrder: Selection };

/** The user may have `deselected` a test because it does harm, so an order that has one is a risky move. */
export function orderMove(label: string, order: Selection, deselected?: Set<string>): Move {
  const select = order.tests.some(([id]) => deselected?.has(id)) ? { ...order, hasDeselected: true } : order;
  // The probe selects last, so no plugin can undo this; a run that collected has made the move.
  return { field: 'order', label, conditions: { select }, took: (receipt) => !!receipt.order };
}

/** The sets of tests that have turned another test's outcome. */
const known = new WeakMap<Runner, Entry[][]>();

/**
 * Bisects to the tests that make the order matter, among known polluters first. All victims run after the candidates,
 * so that those with one polluter share the experiments. Where that company misleads, the test is searched for alone.
 */
export async function findPolluters(
  target: Target,
  experiment: Experiment,
  orders: Orders,
): Promise<Found | undefined> {
  // In another order than the one that broke them, one victim may clean up for the next.
  const places = new Map(orders.failing.tests.map((entry, index) => [placeOf(entry), index]));
  const victims = orders.victims.tests.toSorted(
    (a, b) => (places.get(placeOf(a)) ?? 0) - (places.get(placeOf(b)) ?? 0),
  );
  const alone = [entryOf(target)];
  const among = (company: Entry[], suspects?: Entry[]) => searchWith({ target, experiment, orders }, company, suspects);
  const together = (suspects: Entry[]) => among(apartFrom(victims, suspects), suspects);
  const sets = known.get(target.runner) ?? [];
  const suspected = sets.filter((set) => apartFrom(alone, set).length > 0).slice(-MAX_KNOWN);

  for (const set of suspected) {
    const found = (await together(set)).found ?? (await among(alone, set)).found;
    if (found) return found;
  }
  const shared = await among(victims);
  let { found, first } = shared;
  // What sufficed in company, with the victims that may have helped.
  const narrower = shared.first ? [[...shared.first, ...victims]] : [];
  for (const suspects of found || victims.length === 1 ? [] : [...narrower, undefined]) {
    ({ found, first } = await among(alone, suspects));
    if (found) break;
  }
  if (!found || !first || sets.some((set) => set.join() === first.join())) return found;
  known.set(target.runner, [...sets, first]);
  return shared.found ?? (await together(first)).found ?? found;
}

/** `first` are the fewest tests that turn its outcome when run before `victims`. Only `found` is known to be its own. */
async function searchWith(
  { target, experiment, orders }: { target: Target; experiment: Experiment; orders: Orders },
  victims: Entry[],
  suspects?: Entry[],
): Promise<{ first?: Entry[]; found?: Found }> {
  const after = (first: Entry[], last = victims): Selection => ({ tests: [...first, ...last], ordered: true });
  const see = async (select: Selection, label: string) =>
    (await observe(target, { ...experiment, conditions: { ...experiment.conditions, select }, label })).reading;
  /** Not by the doing of another victim: each of those comes after the test in one of the two orders. */
  const isOwn = async (first: Entry[], reading: Reading) =>
    victims.length === 1 ||
    (await see(after(first, victims.toReversed()), 'with the failing tests in reverse')) === reading ||
    (await see(after(first, [entryOf(target)]), 'without the other failing tests')) === reading;
  const byItself = await see(after([]), 'with no other test first');
  if (byItself === 'other' || (byItself === 'bad' && !(await isOwn([], 'bad')))) return {};

  const turned = byItself === 'good' ? 'bad' : 'good';
  const sequence = (byItself === 'good' ? orders.failing : orders.passing).tests;
  const places = new Set(victims.map(placeOf));
  const own = sequence.findIndex((entry) => placeOf(entry) === placeOf(entryOf(target)));
  const last = sequence.findLastIndex((entry) => places.has(placeOf(entry)));
  const earlier = apartFrom(sequence.slice(0, suspects ? own : last), victims);
  const candidates = suspects ? apartFrom(earlier, apartFrom(earlier, suspects)) : earlier;
  const turns = async (first: Entry[]) =>
    (await see(after(first), `after ${plural(first.length, 'other test')}`)) === turned;
  if (candidates.length === 0 || !(await turns(candidates))) return {};
  const first = await minimise(candidates, turns);

  if (first.some((entry) => sequence.indexOf(entry) > own) || !(await isOwn(first, turned))) return { first };
  const ids = first.map(([id]) => id);
  const found =
    byItself === 'good'
      ? { polluters: ids, needs: [], failingOrder: after(first), passingOrder: after([]) }
      : { polluters: [], needs: ids, failingOrder: after([]), passingOrder: after(first) };
  return { first, found };
}

function apartFrom(entries: Entry[], some: Entry[]): Entry[] {
  const places = new Set(some.map(placeOf));
  return entries.filter((entry) => !places.has(placeOf(entry)));
}

function entryOf({ test }: Target): Entry {
  return [test.id, test.ordinal];
}

function placeOf([id, ordinal]: Entry): string {
  return caseKey({ id, ordinal });
}

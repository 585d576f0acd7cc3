import { createHash } from 'node:crypto';
import { type Selection, selectionOf } from '../../experiment/index.ts';
import { groupBy } from '../../group-by.ts';
import { fileOfTest, type TestResult } from '../../outcomes/index.ts';
import { FIELDS, LOCALE_KINDS, type Move, type Receipt, slowMove, variableShakes } from '../../receipt/index.ts';
import type { Fact } from '../problem.ts';
import { orderMove } from '../search/index.ts';

const ROUNDS = 8;
const SHUFFLES = 4;
/** About what a shared runner is to a laptop. */
const SLOWING = 3;

/** What --only and --skip take, beside env:NAME. `env` is every variable. */
export const SHAKEN_FIELDS = [
  ...FIELDS.filter((field) => field.shakes).map(({ id }) => id as string),
  'order',
  'speed',
  'env',
];

export interface PlanOptions {
  seed: number;
  only: string[];
  skip: string[];
}

export interface Plan {
  /** The moves of each run of the suite. */
  rounds: Move[][];
  notCovered: Fact[];
}

/** Variations that exclude each other. Each is one or more moves. */
type Family = Move[][];

/** Packs every variation into a few runs: each run takes one from every family. The same seed gives the same plan. */
export function planShake(receipt: Receipt, tests: TestResult[], options: PlanOptions): Plan {
  const random = seededRandom(options.seed);
  const names = (list: string[], field: string) =>
    list.includes(field) || (field.startsWith('env:') && list.includes('env'));
  const wanted = (field: string) =>
    (options.only.length === 0 || names(options.only, field)) && !names(options.skip, field);
  const families = familiesOf(receipt, tests, options.seed, random)
    .map((family) =>
      family.map((moves) => moves.filter(({ field }) => wanted(field))).filter((moves) => moves.length > 0),
    )
    .filter((family) => family.length > 0);
  const count = families.length > 4 ? ROUNDS : Math.max(0, ...families.map((family) => family.length));
  const schedules = families.map((family) => {
    // A short family comes round twice, in other company; where it rests, it cannot mask another's effect.
    // A slowed run costs several, so it comes once.
    const turns = family.length * 2 <= count && !family[0]?.[0]?.conditions.slow ? [...family, ...family] : family;
    return shuffled(
      Array.from({ length: count }, (_, index) => turns[index] ?? []),
      random,
    );
  });
  for (const schedule of schedules) joinCompany(schedule, schedules);
  const rounds = Array.from({ length: count }, (_, index) =>
    withoutClashes(schedules.flatMap((schedule) => schedule[index] ?? [])),
  );
  return { rounds, notCovered: gapsOf(receipt, tests).filter(({ field }) => wanted(field)) };
}

function familiesOf(receipt: Receipt, tests: TestResult[], seed: number, random: () => number): Family[] {
  const each = (moves: Move[]): Family => moves.map((move) => [move]);
  const { values, clean } = variableShakes(receipt);
  const byField = FIELDS.map((field) => {
    const own = receipt[field.id];
    const moves = own === undefined ? [] : (field.shakes?.(own, seed) ?? []);
    return field.id === 'ignored_file' ? [moves] : each(moves);
  });
  const variables = [...new Set(values.map(({ field }) => field))].map((name) =>
    each(values.filter(({ field }) => field === name)),
  );
  return [each(orders(tests, random)), ...byField, ...variables, [clean], [[slowMove(SLOWING)]]];
}

/** Shuffles keep a file's tests together, so that its fixtures are not set up over and over. */
function orders(tests: TestResult[], random: () => number): Move[] {
  if (tests.length < 2) return [];
  const files = groupBy(tests, ({ id }) => fileOfTest(id));
  const shuffle = (): Selection =>
    selectionOf(
      shuffled(files, random).flatMap((file) => shuffled(file, random)),
      true,
    );
  const shuffles = Array.from({ length: tests.length > 2 ? SHUFFLES : 0 }, (_, index) =>
    orderMove(`shuffled test order ${index + 1}`, shuffle()),
  );
  return [orderMove('reversed test order', selectionOf(tests.toReversed(), true)), ...shuffles];
}

/** Takes each move to a run that has the variables it is best with, as a daylight-saving change needs such a zone. */
function joinCompany(schedule: Move[][], all: Move[][][]): void {
  for (const turn of [...schedule]) {
    const wanted = Object.entries(turn[0]?.bestWith ?? {});
    const sets = ({ conditions }: Move) => wanted.some(([name, value]) => conditions.env?.[name] === value);
    const to = all.map((other) => other.findIndex((moves) => moves.some(sets))).find((index) => index >= 0);
    if (to === undefined) continue;
    schedule[schedule.indexOf(turn)] = schedule[to] ?? [];
    schedule[to] = turn;
  }
}

/** A clean environment gives way where the same run sets that variable. */
function withoutClashes(moves: Move[]): Move[] {
  const seen = new Set<string>();
  return moves.filter(({ field }) => !field.startsWith('env:') || (!seen.has(field) && seen.add(field)));
}

/** The variations that this machine cannot make. */
function gapsOf({ locale, cpu_count: cpus, limits, platform }: Receipt, tests: TestResult[]) {
  const gaps: Extract<Fact, { kind: 'cannot-vary' | 'no-locale' }>[] = [];
  for (const [trait, names] of Object.entries(LOCALE_KINDS))
    if (!names.some((name) => locale?.installed?.includes(name)))
      gaps.push({ kind: 'no-locale', field: 'locale', trait, example: names[0] });
  if (cpus === 1 || platform?.system === 'Darwin')
    gaps.push({ kind: 'cannot-vary', field: 'cpu_count', reason: cpus === 1 ? 'one-cpu' : 'no-affinity' });
  if (!limits || (limits.openFiles >= 0 && limits.openFiles <= 256))
    gaps.push({ kind: 'cannot-vary', field: 'limits', reason: limits ? 'low-limit' : 'unknown-limit' });
  if (tests.length < 2) gaps.push({ kind: 'cannot-vary', field: 'order', reason: 'one-test' });
  return gaps;
}

function shuffled<Item>(items: Item[], random: () => number): Item[] {
  return items
    .map((item) => ({ item, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);
}

function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE();
}

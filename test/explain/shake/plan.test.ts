import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planShake } from '../../../src/explain/shake/plan.ts';
import type { TestResult } from '../../../src/outcomes/index.ts';
import type { Receipt } from '../../../src/receipt/index.ts';
import { factsText } from '../../../src/report/facts.ts';

const RECEIPT: Receipt = {
  hashseed: { declared: null, effective: null },
  timezone: { declared: 'UTC', tzname: ['UTC', 'UTC'], offsets: 'utc' },
  locale: { declared: {}, reported: '', installed: ['de_DE.UTF-8'] },
  cwd: { path: '/shop', root: '/shop' },
  umask: 0o022,
  cpu_count: 4,
  limits: { openFiles: 1024 },
  listing_order: { temp: 'abc' },
  ignored_file: ['data.csv'],
  env: { PATH: { value: '/bin' }, CI: { value: 'true' }, APP_MODE: {} },
};
const TESTS = ['a.py::one', 'a.py::two', 'b.py::one', 'b.py::two'].map(
  (id): TestResult => ({ id, ordinal: 0, outcome: 'passed', seconds: 0 }),
);

const plan = (seed: number, only: string[] = [], skip: string[] = []) =>
  planShake(RECEIPT, TESTS, { seed, only, skip });
const labels = ({ rounds }: ReturnType<typeof plan>) => rounds.map((moves) => moves.map(({ label }) => label));
const fields = ({ rounds }: ReturnType<typeof plan>) => [...new Set(rounds.flat().map(({ field }) => field))].sort();

test('any seed fits every variation into eight runs, with one value of a field in each', () => {
  const expected = [
    ...['UTC+14', 'UTC-12', 'UTC+05:30', 'UTC-07 with daylight saving', 'de_DE.UTF-8', 'C with UTF-8 mode off'],
    ...['a space in the path', 'non-ASCII in the path', 'a path of 200 characters', 'umask 077', 'umask 002'],
    ...['one CPU', '256 open files', 'sorted listings', 'reversed listings', 'reversed test order', 'no data.csv'],
    ...['shuffled test order 1', 'COLUMNS=40', 'CI unset', 'NO_COLOR=1', 'APP_MODE unset'],
  ];
  fc.assert(
    fc.property(fc.nat(100_000), (seed) => {
      const made = plan(seed);
      expect(made.rounds).toHaveLength(8);
      expect(labels(made).flat()).toEqual(expect.arrayContaining(expected));
      expect(labels(made).flat()).not.toContain('PATH unset');
      for (const moves of made.rounds) expect(new Set(moves.map(({ field }) => field)).size).toBe(moves.length);
    }),
    { seed: 3, numRuns: 50 },
  );
});

test('a seed replays its plan, and another gives another', () => {
  const conditions = (seed: number) => plan(seed).rounds.map((moves) => moves.map((move) => move.conditions));
  expect(conditions(7)).toEqual(conditions(7));
  expect(conditions(7)).not.toEqual(conditions(8));
});

test('only and skip choose fields, and a small plan takes fewer runs', () => {
  expect(labels(plan(1, ['umask'])).sort()).toEqual([['umask 002'], ['umask 077']]);
  expect(fields(plan(1, ['env'], ['env:COLUMNS']))).toEqual(['env:APP_MODE', 'env:CI', 'env:NO_COLOR']);
  expect(fields(plan(1, [], ['env', 'order', 'cwd', 'listing_order', 'ignored_file']))).toEqual([
    'cpu_count',
    'hashseed',
    'limits',
    'locale',
    'speed',
    'timezone',
    'umask',
  ]);
});

test('says which kinds of locale are not installed', () => {
  expect(plan(1, ['locale']).notCovered.map((fact) => factsText([fact]))).toEqual([
    'locale: no locale with other month names is installed (such as ja_JP.UTF-8)',
    'locale: no locale with another collation is installed (such as tr_TR.UTF-8)',
    'locale: no locale with an encoding other than UTF-8 is installed (such as ru_RU.KOI8-R)',
  ]);
});

import type { BriefFailure, TestRow } from '../../src/outcomes/index.ts';
import { compareReceipts, type Receipt } from '../../src/receipt/index.ts';
import { type Comparison, makeResult, type Result, type SideResult } from '../../src/result/index.ts';

export const PLAIN = { width: 80, color: false, verbose: false };

export function many<Item>(count: number, make: (at: number) => Item): Item[] {
  return Array.from({ length: count }, (_, at) => make(at));
}

export const LAPTOP: Receipt = {
  hashseed: { declared: '0', effective: 0 },
  timezone: { declared: 'UTC', tzname: ['UTC'], offset: 0, offsets: 'a' },
  locale: { declared: {}, reported: '', categories: { LC_CTYPE: 'C.UTF-8' }, utf8Mode: false },
  cwd: { path: '/shop', relative: '.' },
  lock: { hash: 'abc' },
  interpreter: { implementation: 'CPython', version: '3.12', executable: '/bin/python' },
  packages: { versions: { roundel: '1.0' } },
  env: {},
  umask: 0o22,
};

export const TOKYO: Receipt = {
  ...LAPTOP,
  timezone: { declared: 'JST-9', tzname: ['JST'], offset: 32_400, offsets: 'b' },
  packages: { versions: { roundel: '2.0' } },
  umask: 0o77,
};

export function sideOf(name: string, parts: Partial<SideResult> = {}): SideResult {
  const log = '.twinrun/runs/20310102T030405.678-12345/local.log';
  return { name, receipt: null, exitCode: 0, error: null, counts: { passed: 1200, skipped: 3 }, log, ...parts };
}

/** A host against the laptop. Rows that have one outcome on both sides fail there, and the others differ. */
export function hostOf(host: string, receipt: Receipt, rows: TestRow[] = [], parts: Partial<Comparison> = {}) {
  const diverging = rows.filter(({ local, remote }) => local !== remote);
  const outcomes = { total: 1203, diverging, failing: rows.filter((row) => !diverging.includes(row)), notRun: 0 };
  const verdict = diverging.length > 0 ? 'diverge' : rows.length > 0 ? 'fail' : 'pass';
  return { host, verdict, error: null, ...compareReceipts(LAPTOP, receipt), outcomes, ...parts } satisfies Comparison;
}

export function compared(comparisons: Comparison[], parts: Partial<Result> = {}): Result {
  const verdict = comparisons.find((each) => each.verdict !== 'pass')?.verdict ?? 'pass';
  const sides = ['local', ...comparisons.map(({ host }) => host)].map((name) => sideOf(name));
  return makeResult('compare', verdict, { sides, comparisons, ...parts });
}

export function unequal(left: string, right: string, message = 'wrong day'): BriefFailure {
  return { type: 'AssertionError', message, place: 'test_a.py:7', compared: [left, right] };
}

export function failsThere(id: string, remoteFailure?: BriefFailure): TestRow {
  return { id, local: 'passed', remote: 'failed', remoteFailure };
}

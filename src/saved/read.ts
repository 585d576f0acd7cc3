import { resolve } from 'node:path';
import { badInput, refused } from '../error.ts';
import { decodePieces } from '../text/decode.ts';
import { oneLine, printable } from '../text/printable.ts';
import { shellLine } from '../text/quote.ts';
import { ciLog } from './ci/log.ts';
import { type Part, readParts } from './file.ts';
import type { Format, Parser, SavedFile } from './format.ts';
import { jsonFile } from './json.ts';
import { junitFile } from './junit.ts';
import type { Saved } from './saved.ts';

/** All read the file side by side, and the first that finds something in it wins. */
const FORMATS: Format[] = [junitFile, ciLog, jsonFile];

/** One argument of `diff`, or one value of --from. Its content tells what it is, not its name. */
export function readSaved(
  word: string,
  { signal, ...how }: { signal: AbortSignal } & Omit<SavedFile, 'name' | 'path'>,
  cwd = '.',
) {
  const path = word === '-' || word === '' ? word : resolve(cwd, word);
  const source = path === '-' ? { name: 'stdin', ...how } : { name: oneLine(word), ...how, path };
  return parseSaved(readParts(path, source.name, signal), source);
}

export async function parseSaved(parts: AsyncIterable<Part> | Part[], source: SavedFile): Promise<Saved> {
  let parsers: Parser[] | undefined;
  for await (const { job, pieces } of parts) {
    for await (const piece of decodePieces(pieces)) {
      const text = printable(piece);
      // A file that is one of several in an archive is a job's log.
      if (!parsers && text.trim()) parsers = (job ? [ciLog] : FORMATS).flatMap((format) => format(source, text) ?? []);
      for (const parser of parsers ?? []) parser.add(text, job);
    }
    for (const parser of job ? (parsers ?? []) : []) parser.add('\n', job);
  }
  for (const parser of parsers ?? []) {
    const saved = await parser.end();
    if (saved) return saved;
  }
  throw nothingIn(source, !parsers);
}

/** The command that makes use of a log, with or without a block. */
function whyFrom({ name, path }: Pick<SavedFile, 'name' | 'path'>): string {
  return `twinrun why --from ${path ? shellLine([name]) : '-'}`;
}

function nothingIn(source: SavedFile, isEmpty: boolean) {
  const { name, asLead } = source;
  if (asLead && isEmpty) {
    const hint = 'Check the command that saved it. GitHub has a log once the run is over: gh run view RUN --log';
    return badInput('empty-log', `${name} is empty.`, hint);
  }
  if (asLead) {
    const hint =
      'Give the whole log of the job that ran the tests. If that job failed before pytest, fix that step first.';
    return badInput('no-pytest-run', `${name} holds no run of pytest.`, hint);
  }
  const print = 'that job print one before pytest: twinrun receipt, or the file that twinrun receipt --script makes.';
  return refused(
    'no-receipt',
    `${name} ${isEmpty ? 'is empty' : 'holds no runtime receipt'}, so nothing is known about that process.`,
    isEmpty ? `Have ${print}` : `To chase its failures without one: ${whyFrom(source)}. Or have ${print}`,
  );
}

/** A side's receipt with the tests of a JUnit file. */
export function withJunit(saved: Saved, junit: Saved | undefined): Saved {
  if (!junit) return saved;
  const hint = 'The order is: twinrun diff A B A.xml B.xml';
  if (!saved.receipt) throw badInput('bad-usage', `${saved.name} is a JUnit file, in the place of a receipt.`, hint);
  if (junit.receipt) throw badInput('bad-usage', `${junit.name} is not a JUnit file.`, hint);
  saved.hide?.(junit);
  return { ...saved, tests: junit.tests && { ...junit.tests, objection: saved.tests?.objection } };
}

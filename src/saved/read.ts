import { badInput, refused } from '../error.ts';
import { decodeText } from '../text/decode.ts';
import { oneLine, printable } from '../text/printable.ts';
import { readBytes } from './file.ts';
import { findJson, fromJson } from './json.ts';
import { fromLog } from './log.ts';
import type { Mask, Saved } from './saved.ts';

const JUNIT = /^\s*(?:<\?[^>]*>\s*|<![^>]*>\s*)*<testsuites?[\s/>]/;

/** One argument of `diff`. Its content tells what it is, not its name. */
export async function readSaved(path: string, { signal, mask }: { signal: AbortSignal; mask: Mask }): Promise<Saved> {
  const name = path === '-' ? 'stdin' : oneLine(path);
  return parseSaved(await readBytes(path, name, signal), name, mask, path === '-' ? undefined : path);
}

/** `path` lets a JSON file bring in the list of tests that was written beside it. */
export async function parseSaved(bytes: Buffer, name: string, mask: Mask, path?: string): Promise<Saved> {
  const text = printable(decodeText(bytes));
  if (JUNIT.test(text)) {
    const { fromJunit } = await import('./junit.ts');
    return { name, tests: fromJunit(text, name, mask), notes: [] };
  }
  const saved = fromLog(text, name) ?? fromJson(findJson(text, name), { name, mask, path });
  if (saved) return saved;
  throw refused(
    'no-receipt',
    `${name} ${text.trim() ? 'holds no runtime receipt' : 'is empty'}, so nothing is known about that process.`,
    'Have that job print one before pytest: twinrun receipt, or the file that twinrun receipt --script makes.',
  );
}

/** A side's receipt with the tests of a JUnit file. */
export function withJunit(saved: Saved, junit: Saved | undefined): Saved {
  if (!junit) return saved;
  const hint = 'The order is: twinrun diff A B A.xml B.xml';
  if (!saved.receipt) throw badInput('bad-usage', `${saved.name} is a JUnit file, in the place of a receipt.`, hint);
  if (junit.receipt) throw badInput('bad-usage', `${junit.name} is not a JUnit file.`, hint);
  return { ...saved, tests: junit.tests };
}

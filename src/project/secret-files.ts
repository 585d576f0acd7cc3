import { secretsIn } from '../text/secrets.ts';
import { readSmallFile } from './small-file.ts';

/** The header alone is not enough: code that handles keys mentions it too. A key in JSON has `\n` for line ends. */
const PRIVATE_KEY =
  /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,80}(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)|^PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{50}/;
/** Looking for these first spares nearly every file the regular expression. */
const KEY_WORDS = ['KEY', 'PuTTY'].map((word) => Buffer.from(word));
const SNIFFED_BYTES = 64 * 1024;

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|(.*))/gm;

/** `start` is the file's first chunk. */
export function holdsPrivateKey(start: Buffer): boolean {
  const head = start.subarray(0, SNIFFED_BYTES);
  return KEY_WORDS.some((word) => head.includes(word)) && PRIVATE_KEY.test(head.toString('latin1'));
}

/** Loaders disagree on comments, escapes and repeated names, so every reading of a value counts. */
export function secretsInDotenv(file: string): string[] {
  const text = readSmallFile(file, SNIFFED_BYTES) ?? '';
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, bare]) => {
    const unescaped = double?.replace(/\\(.)/g, (_, char) => (char === 'n' ? '\n' : char));
    const readings = [double, unescaped, single, bare?.trim(), bare?.split(/\s#/)[0]?.trim()];
    return readings.flatMap((value) => secretsIn({ [name]: value }));
  });
}

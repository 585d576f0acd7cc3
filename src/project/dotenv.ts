import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { orNothing } from '../error.ts';
import { realPath, statsOf } from '../files.ts';
import { decodeText } from '../text/decode.ts';
import { isDotenv } from '../text/secret-names.ts';
import { secretsIn } from '../text/secrets.ts';
import { chunksOf } from './content.ts';
import { isNeverSent, isToolState, marksEnvironment } from './names.ts';
import { upwardsFrom } from './root.ts';
import type { Listing } from './walk.ts';

/** Masking needs 2 kB of memory for each character that it knows. This is twice what Linux lets one variable hold. */
const MOST_SECRET_CHARS = 256 * 1024;
/** A lookahead, so that a quote which is misread cannot hide the lines after it. */
const ASSIGNMENT = /^(?=[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|(.*)))/gm;

/** Ignored folders can be huge and links can lead anywhere, so the search in them ends here. */
const SEARCHED = { folders: 500, names: 20_000 };
/** python-dotenv, Flask and direnv look for these in every folder up to the top. */
const FOUND_ABOVE = ['.env', '.flaskenv', '.envrc'];

export function dotenvSecrets(root: string, { dotenvs, unread }: Listing): string[] {
  const inRoot = (path: string) => join(root, path);
  const [, ...parents] = upwardsFrom(root);
  const above = parents.flatMap((folder) => FOUND_ABOVE.map((name) => join(folder, name)));
  const files = [...dotenvs.map(inRoot), ...dotenvsBelow(unread.map(inRoot)), ...above];
  return [...new Set(files.flatMap((file) => orNothing(() => secretsInFile(realPath(file))) ?? []))];
}

/** Level by level, so that one deep folder does not use up the search. */
function* dotenvsBelow(queue: string[]): Iterable<string> {
  let names = 0;
  for (const [index, folder] of queue.entries()) {
    if (index >= SEARCHED.folders || names >= SEARCHED.names) return;
    if (isNeverSent(basename(folder)) || isToolState(basename(folder))) continue;
    // It may be a link to a file, or a folder that the tests cannot read either.
    const children = orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    names += children.length;
    if (children.some(({ name }) => marksEnvironment(name))) continue;
    for (const child of children) {
      if (child.isDirectory()) queue.push(join(folder, child.name));
      else if (isDotenv(child.name)) yield join(folder, child.name);
    }
  }
}

function secretsInFile(file: string): string[] {
  const stats = statsOf(file);
  let found: string[] = [];
  let bytes = Buffer.alloc(0);
  for (const chunk of stats?.isFile() ? chunksOf(file, stats.size) : []) {
    // The first two bytes may name the encoding, and a value may lie across two chunks.
    bytes = Buffer.concat([bytes.subarray(0, 2), bytes.subarray(2).subarray(-2 * MOST_SECRET_CHARS), chunk]);
    found = [...new Set([...found, ...secretsAssigned(bytes)])].sort((a, b) => a.length - b.length);
    let chars = found.join('').length;
    while (chars > MOST_SECRET_CHARS) chars -= found.pop()?.length ?? 0;
  }
  return found;
}

/** Loaders disagree on encodings, comments, escapes and repeated names, so every reading of a value counts. */
function secretsAssigned(bytes: Buffer): string[] {
  const text = decodeText(bytes);
  const asLatin1 = text.includes('\ufffd') ? bytes.toString('latin1') : '';
  const assignments = [text, asLatin1].flatMap((each) => [...each.matchAll(ASSIGNMENT)]);
  return assignments.flatMap(([, name = '', double, single, bare]) => {
    const unescaped = double?.replace(/\\(.)/g, (_, char) => (char === 'n' ? '\n' : char));
    const readings = [double, unescaped, single, bare?.trim(), bare?.split(/\s#/)[0]?.trim()];
    return readings.flatMap((value) => secretsIn({ [name]: value }));
  });
}

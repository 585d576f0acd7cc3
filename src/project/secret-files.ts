import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../error.ts';
import { readJsonFile, statsOf } from '../files.ts';
import { isSecretByName } from '../text/secret-names.ts';
import { TOKEN } from '../text/secret-shapes.ts';
import { SECRET_NAME, Secrets, secretsIn } from '../text/secrets.ts';
import { sha256 } from '../text/sha256.ts';
import { Pace } from './pace.ts';
import { replaceFile, STATE_FOLDER, STATE_NAMES } from './state.ts';

/** The header alone is not enough: code that handles keys mentions it too. A key in JSON has `\n` for line ends. */
const PRIVATE_KEY =
  /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,80}(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)|^PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{50}/;
/** Looking for these first spares nearly every file the regular expression. */
const KEY_WORDS = ['KEY', 'PuTTY'].map((word) => Buffer.from(word));
const SNIFFED_BYTES = 64 * 1024;

/** So much of a chunk is read again with the next, for a secret that lies across the two. */
const OVERLAP = 8192;

/** Modules that people write by hand and keep out of git for what they hold. numpy's `__config__.py` is generated. */
const SETTINGS =
  /(?:(?:^|\/)(?:settings|config|secrets|credentials)\/|settings|secret|credential|(?<!__)config)[^/]*$/i;
/** Not the stubs of protobuf, which only declare passwords and credentials. */
const MAY_BE_WRITTEN = /(?<!_pb2|_pb2_grpc)\.py$/;

/** `start` is the file's first chunk. */
export function holdsPrivateKey(start: Buffer): boolean {
  const head = start.subarray(0, SNIFFED_BYTES);
  return KEY_WORDS.some((word) => head.includes(word)) && PRIVATE_KEY.test(head.toString('latin1'));
}

/** The paths of those files that hold a token or one of these values. Content that was searched before is not read. */
export async function filesWithSecrets<File extends { path: string; hash: string }>(
  root: string,
  files: File[],
  content: (file: File) => Iterable<Buffer>,
  values: string[],
): Promise<string[]> {
  if (files.length === 0) return [];
  const secrets = new Secrets(values);
  secrets.allow([root]);
  const state = join(root, STATE_FOLDER);
  // The salt is in no file, so a copy of the folder is of no use for guessing a password.
  const { ino, birthtimeMs } = statsOf(state) ?? {};
  const sought = sha256(JSON.stringify([ino, birthtimeMs, TOKEN.source, values.toSorted()])).slice(0, 8);
  const schema = z.object({ sought: z.literal(sought), clean: z.array(z.string()) });
  const before = new Set(readJsonFile(join(state, STATE_NAMES.searched), schema, 1 << 26)?.clean);
  const [clean, held, pace] = [new Set<string>(), [] as string[], new Pace()];
  for (const file of files) {
    // A file that has changed since it was hashed cannot be cleared.
    const holds = !before.has(file.hash) && (await holdsSecret(content(file), secrets, pace).catch(() => true));
    if (holds) held.push(file.path);
    else clean.add(file.hash);
  }
  if ([...clean].some((hash) => !before.has(hash)))
    orNothing(() => replaceFile(join(state, STATE_NAMES.searched), JSON.stringify({ sought, clean: [...clean] })));
  return held;
}

/** A stricter search, for ignored modules: settings are often kept out of git for the passwords in them. */
export async function secretFilesAmong(root: string, paths: string[], values: string[]): Promise<string[]> {
  const [secrets, pace, found] = [new Secrets(values), new Pace(), [] as string[]];
  secrets.allow([root]);
  for (const path of paths) {
    // Of a link only the name of its target is sent.
    if (statsOf(join(root, path))?.isSymbolicLink()) continue;
    const bytes = isSecretByName(path) ? undefined : orNothing(() => readFileSync(join(root, path)));
    if (
      !bytes ||
      holdsPrivateKey(bytes) ||
      (MAY_BE_WRITTEN.test(path) && speaksOfSecrets(path, bytes.toString())) ||
      (await holdsSecret([bytes], secrets, pace).catch(() => true))
    )
      found.push(path);
  }
  return found;
}

/** Python has endless ways to give a name a value, so the name alone counts. */
function speaksOfSecrets(path: string, code: string): boolean {
  const words = new Set(code.match(/\w{1,100}/g));
  const strings = code.match(/[^"'\n]{1,4096}/g) ?? [];
  return (
    SETTINGS.test(path) ||
    [...words].some((word) => word !== 'pass' && SECRET_NAME.test(word)) ||
    strings.some((value) => secretsIn({ value }).length > 0)
  );
}

async function holdsSecret(chunks: Iterable<Buffer>, secrets: Secrets, pace: Pace): Promise<boolean> {
  let bytes = Buffer.alloc(0);
  for (const chunk of chunks) {
    bytes = Buffer.concat([bytes.subarray(-OVERLAP), chunk]);
    // In UTF-16 and UTF-32, of either byte order, ASCII has zeros between its characters. Longer runs part two words.
    if (secrets.areIn(bytes.toString())) return true;
    if (bytes.includes(0) && secrets.areIn(bytes.toString('latin1').replace(/\0{1,3}(?!\0)/g, ''))) return true;
    if (pace.isDue) await pace.pause();
  }
  return false;
}

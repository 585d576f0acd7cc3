import { BEGUN_KEY, BEGUN_TOKEN, CUT_TOKEN, SHORTEST_SECRET, TOKEN } from './secret-shapes.ts';

/** How far before a secret the text can decide about it, as the start of a URL does about its password. */
export const LOOKBEHIND = 300;

/** pytest keeps this much of what two strings have in common where it skips the rest. */
const DIFF_CONTEXT = 9;
const DIFF_LINE = /\nE? *[-+] .*$/;
const LINE_START = /\n(?:E +|E? *[-+] [ (]*(?:b?["'])?)$/;
const TEST_NAME = /\.py::[\w:]*$/;
export const SECRET_SETTING = /(?:pass|pw|secret|token|key)\w*["']?(?:[=:]| =) ?b?["']?$/i;

/** Neither part may hold a slash, so no character is read on behalf of two URLs. */
const URL_USER_INFO = /(:\/\/[^\s:/"<>]{0,256}:)([^\s/"<>]{0,1024})/g;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
export const COLOURS = /\x1b\[[\d;]{0,40}m/g;
/** Where pprint goes on with a string in the next line, in a diff or not; or the start of that, at the end. */
const WRAPS = /["'](?:\n(?:E? *\? [ ^+-]*\n)?E?[ +-]*b?["']|(?:\n[E ?^+-]{0,200}){0,2}b?$)/g;

const LONGEST_TOKEN = 8000;
const HASH_BITS = 3 * SHORTEST_SECRET;

export type Span = [from: number, to: number];

export interface Scan {
  /** In no order; they may overlap. */
  spans: Span[];
  /** From here on, more text could still turn what is there into a secret. */
  undecidedFrom: number;
}

/** Finds, in one pass, each stretch that a text has in common with a secret, and keeps those that give it away. */
export class SecretScanner {
  readonly #secrets = new Set<string>();
  /** Where each run of SHORTEST_SECRET characters stands in the secrets. */
  readonly #places = new Map<string, [secret: string, offset: number][]>();
  /** The hashes of those runs, which spare nearly every position of a text the look-up. */
  readonly #hashes = new Uint8Array(1 << HASH_BITS);

  constructor(private readonly isPublic: (text: string) => boolean) {}

  add(secret: string): void {
    if (this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    for (let end = 1, hash = 0; end <= secret.length; end++) {
      hash = rolled(hash, secret.charCodeAt(end - 1));
      if (end < SHORTEST_SECRET) continue;
      const run = secret.slice(end - SHORTEST_SECRET, end);
      if (!this.#places.has(run)) this.#places.set(run, []);
      this.#places.get(run)?.push([secret, end - SHORTEST_SECRET]);
      this.#hashes[hash] = 1;
    }
  }

  /** The tokens, and the secrets that stand whole in a text and cannot be ordinary words, or that `counts` picks. */
  wholes(text: string, counts = (_secret: string, _before: string) => false): Span[] {
    const spans = spansOf(TOKEN, text);
    this.#eachRun(text, (from, secret, offset) => {
      if (offset > 0 || !text.startsWith(secret, from)) return;
      const isPicked = () => counts(secret, text.slice(Math.max(0, from - 120), from));
      if (isToken(secret) || (!this.isPublic(secret) && (looksRandom(secret) || isPicked())))
        spans.push([from, from + secret.length]);
    });
    return spans;
  }

  /** `isWhole` spares the search for a secret that has only begun. */
  scan(text: string, isWhole: boolean): Scan {
    return scanWithout(COLOURS, text, (plain) => {
      const scan = this.#scanPlain(plain, isWhole);
      if (plain.search(WRAPS) < 0) return scan;
      const joined = scanWithout(WRAPS, plain, (rest) => this.#scanPlain(rest, isWhole));
      leaveUndecided(scan, joined.undecidedFrom);
      return { ...scan, spans: scan.spans.concat(joined.spans) };
    });
  }

  #scanPlain(text: string, isWhole: boolean): Scan {
    const scan: Scan = { spans: spansOf(TOKEN, text), undecidedFrom: text.length };
    if (text.includes('...')) scan.spans = scan.spans.concat(spansOf(CUT_TOKEN, text));
    findUrlPasswords(text, scan);
    this.#eachRun(text, (from, secret, offset) => {
      const isNew = offset === 0 || text[from - 1] !== secret[offset - 1];
      if (isNew) this.#addPiece(text, from, secret, offset, scan);
    });
    if (isWhole) return scan;
    findBegunTokens(text, scan);
    for (let from = Math.max(0, text.length - SHORTEST_SECRET + 1); from < text.length; from++) {
      const rest = text.slice(from);
      // Progress is shown at once, unless a secret begins so.
      const isProgress = /^[.FEsxX\s]+$/.test(rest);
      if ([...this.#secrets].some((one) => (isProgress ? one.startsWith(rest) : one.includes(rest))))
        leaveUndecided(scan, from);
    }
    return scan;
  }

  /** Calls `found` wherever the text has SHORTEST_SECRET characters in common with a secret. */
  #eachRun(text: string, found: (from: number, secret: string, offset: number) => void): void {
    if (this.#secrets.size === 0) return;
    for (let end = 1, hash = 0; end <= text.length; end++) {
      hash = rolled(hash, text.charCodeAt(end - 1));
      if (!this.#hashes[hash] || end < SHORTEST_SECRET) continue;
      const from = end - SHORTEST_SECRET;
      for (const [secret, offset] of this.#places.get(text.slice(from, end)) ?? []) found(from, secret, offset);
    }
  }

  #addPiece(text: string, start: number, secret: string, offset: number, scan: Scan): void {
    let length = SHORTEST_SECRET;
    while (offset + length < secret.length && text[start + length] === secret[offset + length]) length++;
    const [isHead, isTail] = [offset === 0, offset + length === secret.length];
    let [from, to] = [start, start + length];
    // Dots in the secret itself may have matched those of an ellipsis.
    while (!isHead && from < to && text[from] === '.') from++;
    while (!isTail && from < to && text[to - 1] === '.') to--;
    const before = text.slice(Math.max(0, from - 120), from);
    const piece = text.slice(from, to);
    const after = text.slice(to, to + 4);
    if (!isTail && (start + length === text.length || /^["']?\.{0,2}$/.test(after))) leaveUndecided(scan, start);
    if (piece.length < SHORTEST_SECRET) return;

    // A piece that reads as words counts only where pytest has cut off the rest.
    const fillsContext = piece.length >= DIFF_CONTEXT;
    const opens = isHead || before.endsWith('...') || (fillsContext && LINE_START.test(before));
    const endsDiffLine = fillsContext && /^["']?\n/.test(after) && DIFF_LINE.test(before);
    const closes = isTail || /^["']?\.\.\./.test(after) || endsDiffLine;
    // A long digest has a few digits in common with a secret by chance.
    const isChance = /^[\da-f]{1,11}$/.test(piece) && (/^[\da-f]{2}/.test(after) || /[\da-f]{2}$/.test(before));
    if (!(looksRandom(piece) && !isChance) && !(opens && closes)) return;
    const isPublic = !(piece === secret && isToken(piece)) && (TEST_NAME.test(before) || this.isPublic(piece));
    if (!isPublic || SECRET_SETTING.test(before)) scan.spans.push([from, to]);
  }
}

/** A file may be named after such a value, which is then no less secret. */
function isToken(secret: string): boolean {
  return looksRandom(secret) && !secret.includes('/');
}

function spansOf(pattern: RegExp, text: string): Span[] {
  if (text.search(pattern) < 0) return [];
  return [...text.matchAll(pattern)].map(({ index, 0: found }) => [index, index + found.length]);
}

/** Each character is shifted out of the hash after SHORTEST_SECRET more. */
function rolled(hash: number, code: number): number {
  return ((hash << 3) ^ (Math.imul(code, 0x9e3779b1) >>> 14)) & ((1 << HASH_BITS) - 1);
}

/** Words and names seldom change between letters, capitals and digits this often, or run on this long. */
function looksRandom(text: string): boolean {
  const changes = text.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])/g)?.length ?? 0;
  return changes >= Math.max(3, text.length / 5) || /[A-Za-z\d]{20}/.test(text);
}

/** Scans `text` as if the `gaps` were not in it. They stay out of the spans, so that masking keeps them. */
function scanWithout(gaps: RegExp, text: string, scanRest: (rest: string) => Scan): Scan {
  const rest = text.replace(gaps, '');
  const scan = scanRest(rest);
  if (rest.length === text.length) return scan;
  const found: Scan = { spans: [], undecidedFrom: text.length };
  if (scan.spans.length === 0 && scan.undecidedFrom === rest.length) return found;
  const isCovered = new Uint8Array(rest.length);
  for (const [from, to] of scan.spans) isCovered.fill(1, from, to);
  let [at, inRest] = [0, 0];
  for (const gap of [...text.matchAll(gaps), undefined]) {
    for (; at < (gap?.index ?? text.length); at++, inRest++) {
      if (inRest === scan.undecidedFrom) found.undecidedFrom = at;
      if (isCovered[inRest]) found.spans.push([at, at + 1]);
    }
    at += gap?.[0].length ?? 0;
  }
  return found;
}

function findUrlPasswords(text: string, scan: Scan): void {
  if (!text.includes('://')) return;
  URL_USER_INFO.lastIndex = 0;
  for (let hit = URL_USER_INFO.exec(text); hit; hit = URL_USER_INFO.exec(text)) {
    const [, user = '', rest = ''] = hit;
    const from = hit.index + user.length;
    const length = rest.lastIndexOf('@');
    if (length > 0) scan.spans.push([from, from + length]);
    if (from + rest.length === text.length) leaveUndecided(scan, from);
    // The last colon that was read may be the one of the next URL.
    URL_USER_INFO.lastIndex--;
  }
}

function findBegunTokens(text: string, scan: Scan): void {
  const word = Math.max(text.lastIndexOf(' '), text.lastIndexOf('\n'), text.length - LONGEST_TOKEN, 0);
  const start = text.slice(word).search(BEGUN_TOKEN);
  if (start >= 0) leaveUndecided(scan, word + start);
  for (const [from, to] of spansOf(BEGUN_KEY, text)) if (to === text.length) leaveUndecided(scan, from);
}

function leaveUndecided(scan: Scan, from: number): void {
  scan.undecidedFrom = Math.min(scan.undecidedFrom, from);
}

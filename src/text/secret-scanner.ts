/** Also the shortest head or tail of a secret that is masked. */
export const SHORTEST_SECRET = 6;

/** How far before a password the rest of its URL can begin. */
export const URL_LOOKBEHIND = 300;

/** pytest keeps at most this much of the end of a value that it shortens. */
const LONGEST_TAIL = 1200;
const ELLIPSIS = '...';

/** Neither part may hold a slash, so no character is read on behalf of two URLs. */
const URL_USER_INFO = /(:\/\/[^\s:/"<>]{0,256}:)([^\s/"<>]{0,1024})/g;

export type Span = [from: number, to: number];

export interface Scan {
  /** In no order; they may overlap. */
  spans: Span[];
  /** From here on, more text could still turn what is there into a secret. */
  undecidedFrom: number;
}

/**
 * Finds secrets in one pass. Only their first and last few characters go into a regular expression, where
 * alternatives of one fixed length cannot backtrack; each hit is then extended by comparing characters.
 */
export class SecretScanner {
  readonly #secrets: string[];
  readonly #byHead = new Map<string, string[]>();
  readonly #byTail = new Map<string, string[]>();
  readonly #shortHeads = new Set<string>();
  readonly #anchors: RegExp | undefined;

  constructor(secrets: string[]) {
    this.#secrets = secrets;
    for (const secret of secrets) {
      file(this.#byHead, secret.slice(0, SHORTEST_SECRET), secret);
      file(this.#byTail, secret.slice(-SHORTEST_SECRET), secret);
      for (let length = 1; length < SHORTEST_SECRET; length++) this.#shortHeads.add(secret.slice(0, length));
    }
    const anchors = [...new Set([...this.#byHead.keys(), ...this.#byTail.keys()])];
    const literals = anchors.map((anchor) => anchor.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    if (literals.length > 0) this.#anchors = new RegExp(literals.join('|'), 'g');
  }

  scan(text: string): Scan {
    const scan: Scan = { spans: [], undecidedFrom: text.length };
    findUrlPasswords(text, scan);
    const anchors = this.#anchors;
    if (!anchors) return scan;
    anchors.lastIndex = 0;
    for (let hit = anchors.exec(text); hit; hit = anchors.exec(text)) {
      for (const secret of this.#byHead.get(hit[0]) ?? []) extendHead(text, hit.index, secret, scan);
      for (const secret of this.#byTail.get(hit[0]) ?? []) extendTail(text, anchors.lastIndex, secret, scan);
      anchors.lastIndex = hit.index + 1;
    }
    for (let from = Math.max(0, text.length - SHORTEST_SECRET + 1); from < text.length; from++) {
      if (this.#shortHeads.has(text.slice(from))) leaveUndecided(scan, from);
    }
    this.#findOpenTail(text, scan);
    return scan;
  }

  #findOpenTail(text: string, scan: Scan): void {
    const end = text.slice(-LONGEST_TAIL - ELLIPSIS.length);
    for (const { index } of end.matchAll(/\.\.\.(?=[^.])/g)) {
      const rest = end.slice(index + ELLIPSIS.length);
      const couldGrow = (secret: string) => {
        const at = secret.indexOf(rest);
        return at >= 0 && secret.length - at >= Math.max(SHORTEST_SECRET, rest.length + 1);
      };
      if (this.#secrets.some(couldGrow)) leaveUndecided(scan, text.length - rest.length);
    }
  }
}

function file(index: Map<string, string[]>, key: string, secret: string): void {
  index.set(key, [...(index.get(key) ?? []), secret]);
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

/** The whole secret, or its head before an ellipsis. */
function extendHead(text: string, from: number, secret: string, scan: Scan): void {
  let length = SHORTEST_SECRET;
  while (length < secret.length && text.charCodeAt(from + length) === secret.charCodeAt(length)) length++;
  if (length === secret.length) {
    scan.spans.push([from, from + length]);
    return;
  }
  // Dots in the secret itself may have matched the start of the ellipsis.
  for (let head = Math.max(SHORTEST_SECRET, length - ELLIPSIS.length); head <= length; head++) {
    const next = text.slice(from + head, from + head + ELLIPSIS.length);
    if (next === ELLIPSIS) scan.spans.push([from, from + head]);
    else if (ELLIPSIS.startsWith(next)) leaveUndecided(scan, from);
  }
}

/** A secret's tail after an ellipsis. A tail never starts with a dot, so progress dots are never held back. */
function extendTail(text: string, to: number, secret: string, scan: Scan): void {
  const longest = Math.min(secret.length, LONGEST_TAIL);
  for (let length = SHORTEST_SECRET; length <= longest; length++) {
    const from = to - length;
    if (from < ELLIPSIS.length || text[from] !== secret[secret.length - length]) return;
    if (text[from] !== '.' && text.startsWith(ELLIPSIS, from - ELLIPSIS.length)) scan.spans.push([from, to]);
  }
}

function leaveUndecided(scan: Scan, from: number): void {
  scan.undecidedFrom = Math.min(scan.undecidedFrom, from);
}

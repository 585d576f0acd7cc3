import { orNothing } from '../error.ts';
import { LOOKBEHIND, type Scan, SECRET_SETTING, SecretScanner, type Span } from './secret-scanner.ts';
import { COMMON_VALUES, PASSWORD_PLACES, SECRET_NAME, SHORTEST_SECRET, TOKEN } from './secret-shapes.ts';

export { SECRET_NAME };

/**
 * The keys under which data holds names, measurements and twinrun's own words. Programs match on those, so a password
 * that is also a word, such as `failed`, must not change them. A test's text is masked in full where it enters.
 */
const EXACT_KEYS = new Set(
  [
    'id remoteId test name host side receipt fields field digest hash base commit causes assumed ruledOut suspects',
    'verdict suite outcome local remote flaky kind status rung sandbox opened flags onBase action',
  ].flatMap((line) => line.split(' ')),
);
/** These hold a word of twinrun's own in some places, and source code or a command line in others. */
const WORD_KEYS = ['code', 'command'];

/** The id of a test with parameters. */
const CASE_ID = /^[^\s:]+::[^\s[]+\[.*\]$/;

/** How many characters of the tokens that were met in text are remembered, to know their pieces too. */
const MOST_LEARNED = 10_000;

/** Endless colour codes after the start of a secret must not fill the memory. */
const MOST_HELD = 64 * 1024;

/** The values in `env` that must never be shown. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  const found = new Set<string>();
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue;
    if (SECRET_NAME.test(name) || value.includes('PRIVATE KEY-----')) found.add(value);
    for (const [token] of value.matchAll(TOKEN)) found.add(token);
    for (const pattern of PASSWORD_PLACES) {
      for (const [, password = ''] of value.matchAll(pattern))
        found.add(password).add(orNothing(() => decodeURIComponent(password)) ?? password);
    }
  }
  return [...found];
}

/** For one file of results: gives each masked id its place among its function's cases, as a live run does. */
export function keepingIdsApart(mask: (text: string) => string): (text: string) => string {
  const [ids, counts] = [new Map<string, string>(), new Map<string, number>()];
  return (text) => {
    const masked = ids.get(text) ?? mask(text);
    if (ids.has(text) || ids.size >= MOST_LEARNED || !CASE_ID.test(text)) return masked;
    const name = Buffer.from(masked.split('[', 1).join()).toString();
    const earlier = counts.get(name) ?? 0;
    if (masked !== text || counts.size < MOST_LEARNED) counts.set(name, earlier + 1);
    if (masked === text) return text;
    const id = earlier > 0 ? `${masked}#${earlier}` : masked;
    ids.set(text, id);
    return id;
  };
}

export interface MaskingStream {
  /** Returns the text that is safe to show so far. */
  write(text: string): string;
  end(): string;
}

/** The secret values that are known so far, and the means to take them out of text. */
export class Secrets {
  readonly #scanner = new SecretScanner((text) => this.#isPublic(text));
  readonly #values = new Set<string>();
  readonly #ids = new Map<string, string>();
  readonly #numbers = new Map<string, number>();
  readonly #public = new Set<string>();
  readonly #answers = new Map<string, boolean>();
  #room = MOST_LEARNED;
  #ofOutput: Secrets | undefined;

  constructor(values: Iterable<string> = []) {
    this.add(values);
  }

  add(values: Iterable<string>): void {
    for (const value of values) {
      const lines = value.split(/[\r\n]+/).filter((line) => !line.startsWith('-----'));
      for (const part of [value, ...lines].map((text) => text.trim())) {
        if (this.#values.has(part) || !isSafeToMask(part)) continue;
        this.#values.add(part);
        for (const spelling of spellingsOf(part)) this.#scanner.add(spelling);
      }
    }
  }

  /**
   * A value that is part of these, such as a password that repeats the name of a folder, is public, and masking it
   * would spoil paths and commands. From now on it is masked only where the text calls it a secret.
   */
  allow(names: string[]): void {
    for (const name of names) this.#public.add(name);
    this.#answers.clear();
    this.#ofOutput?.allow(names);
  }

  /** Further values, which only a command's output loses. Other text must not, as failures are told apart by it. */
  get ofOutput(): Secrets {
    if (!this.#ofOutput) {
      this.#ofOutput = new Secrets();
      this.#ofOutput.allow([...this.#public]);
    }
    return this.#ofOutput;
  }

  /** For text that is still whole. Once it is cut or wrapped, a secret in it may no longer be known. */
  mask(text: string): string {
    return cover(text, this.#scan(text, true).spans, [0, text.length], false).shown;
  }

  /** Only parameters can hold any secret; the rest is source code. An id stays the same as more secrets become known. */
  maskId(id: string): string {
    const bracket = id.indexOf('[');
    if (bracket < 0) return this.maskTokens(id);
    const masked = this.#ids.get(id) ?? this.maskTokens(id.slice(0, bracket)) + this.mask(id.slice(bracket));
    this.#ids.set(id, masked);
    return masked;
  }

  /** Masks only what cannot be a word or a part of a file's syntax, so it is safe for the bytes of any format. */
  maskTokens(text: string): string {
    const spans = this.#scanner.wholes(text);
    return spans.length === 0 ? text : cover(text, spans, [0, text.length], false).shown;
  }

  /** Masks each string in plain data, in place. */
  maskData<T>(data: T, key = '', isExact = false): T {
    if (typeof data === 'string') return this.#maskValue(data, key, isExact) as T;
    if (!data || typeof data !== 'object') return data;
    const holder = data as Record<string, unknown>;
    for (const inner of Object.keys(holder)) {
      const value = holder[inner];
      const masked = this.maskData(value, inner, isExact || EXACT_KEYS.has(inner));
      if (masked !== value) holder[inner] = masked;
    }
    return data;
  }

  /** Whether a file's text holds a token or a whole secret. One that may be a name in code counts only as a setting. */
  areIn(text: string): boolean {
    const counts = (secret: string, before: string) => !/^[a-z_.]+$/.test(secret) || SECRET_SETTING.test(before);
    return this.#scanner.wholes(text, counts).length > 0;
  }

  /** Gives what `mask` would give for the whole text, however it is cut into chunks, but never holds back progress marks. */
  stream(): MaskingStream {
    // `kept` is some text already shown, for context, and then from `start` on the text held back.
    let kept = '';
    let start = 0;
    let carried: Span[] = [];
    let inMask = false;
    const advance = (chunk: string, last: boolean): string => {
      const text = kept + chunk;
      const scan = this.#scan(text, last);
      const spans = scan.spans.concat(carried);
      const cut = last ? text.length : Math.max(start, scan.undecidedFrom, text.length - MOST_HELD);
      const covered = cover(text, spans, [start, cut], inMask);
      const dropped = Math.max(0, cut - LOOKBEHIND);
      const reach = spans.reduce((end, [from, to]) => (from < cut ? Math.max(end, to) : end), cut);
      kept = text.slice(dropped);
      start = cut - dropped;
      carried = [[start, reach - dropped]];
      inMask = covered.inMask;
      return covered.shown;
    };
    return { write: (text) => advance(text, false), end: () => advance('', true) };
  }

  #maskValue(text: string, key: string, isExact: boolean): string {
    const isWord = WORD_KEYS.includes(key) && /^[a-z-]+$/.test(text);
    const masked = isExact || isWord ? this.maskTokens(text) : this.mask(text);
    if (masked === text || !CASE_ID.test(text)) return masked;
    // A secret became known only after its test was listed. Two such ids must not become one.
    if (!this.#numbers.has(text)) this.#numbers.set(text, this.#numbers.size + 1);
    return `${masked}#${this.#numbers.get(text)}`;
  }

  #isPublic(text: string): boolean {
    const answer = this.#answers.get(text) ?? [...this.#public].some((name) => name.includes(text));
    if (this.#answers.size < MOST_LEARNED) this.#answers.set(text, answer);
    return answer;
  }

  #scan(text: string, isWhole: boolean): Scan {
    for (const token of (this.#room > 0 && text.match(TOKEN)) || []) {
      if (!isWhole && text.endsWith(token)) continue;
      // Of a key, each line. A copy, since a slice would keep the whole text in memory.
      for (const part of Buffer.from(token)
        .toString()
        .match(/[\w+/.-]{20,}/g) ?? []) {
        if (!this.#values.has(part)) this.#room -= part.length;
        if (this.#room >= 0) this.add([part]);
      }
    }
    return this.#scanner.scan(text, isWhole);
  }
}

export function isSafeToMask(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !COMMON_VALUES.includes(value.toLowerCase()) && new Set(value).size > 1;
}

function spellingsOf(value: string): string[] {
  const hex = (char: string, width: number) => char.charCodeAt(0).toString(16).padStart(width, '0');
  const bytes = Buffer.from(value).toString('latin1');
  const json = JSON.stringify(value).slice(1, -1);
  const reprs = [pythonEscaped(value, /[^ -~\u00a1-\uffff]/g), pythonEscaped(bytes, /[^ -~]/g)];
  const url = bytes.replace(/[^\w.~-]/g, (char) => `%${hex(char, 2).toUpperCase()}`);
  return [
    value,
    // As it reads in a file that was saved in Latin-1.
    Buffer.from(value, 'latin1').toString(),
    ...reprs.flatMap((repr) => [repr, repr.replaceAll("'", "\\'")]),
    json,
    json.replace(/[^ -~]/g, (char) => `\\u${hex(char, 4)}`),
    url,
    url.replaceAll('%2F', '/'),
    url.replaceAll('%20', '+'),
    encodeURIComponent(Buffer.from(value).toString()),
    ...base64Forms(Buffer.from(value)),
  ];
}

/** At each of the three places in a group at which it may start, without the characters that its neighbours share. */
function base64Forms(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((lead) => {
    const padded = Buffer.concat([Buffer.alloc(lead), bytes]);
    const own = [Math.ceil((lead * 4) / 3), Math.floor((padded.length * 4) / 3)];
    return [padded.toString('base64').slice(...own), padded.toString('base64url').slice(...own)];
  });
}

function pythonEscaped(text: string, unprintable: RegExp): string {
  const named: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
  return text
    .replaceAll('\\', '\\\\')
    .replace(unprintable, (char) => named[char] ?? `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** One range of `text`, with `***` for each run of covered characters. `inMask`: such a run is open. */
function cover(text: string, spans: Span[], [start, end]: Span, inMask: boolean): { shown: string; inMask: boolean } {
  let shown = '';
  let position = start;
  let open = inMask;
  for (const [from, to] of spans.sort((a, b) => a[0] - b[0])) {
    const stop = Math.min(to, end);
    if (stop <= Math.max(from, position)) continue;
    if (from > position || !open) shown += `${text.slice(position, Math.max(from, position))}***`;
    position = stop;
    open = true;
  }
  return { shown: shown + text.slice(position, end), inMask: open && position === end };
}

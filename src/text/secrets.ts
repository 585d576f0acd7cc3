import { orNothing } from '../error.ts';
import { LOOKBEHIND, type Scan, SecretScanner, SHORTEST_SECRET, type Span } from './secret-scanner.ts';

/** Names of variables that hold a secret, and not a setting about one. The source is valid in Python's `re` too. */
export const SECRET_NAME = new RegExp(
  '^(?!MAX_|.*_(?:FILE|PATH|DIR|SOCK|TTL|TIMEOUT|LENGTH|LIMIT|TYPE|NAME|ENABLED|BACKEND|PROVIDER|MAX_TOKENS)$)' +
    '(?:.*(?:PASSWORD|PASSWD|PASSPHRASE|SECRET(?!AR)|TOKEN(?!I[SZ])|CREDENTIAL|AUTHORIZATION|WEBHOOK_URL)' +
    '|.*(?:API|ACCESS|ACCOUNT|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE|DEPLOY|SSH)[_-]?KEY' +
    '|(?:.*[_.-])?(?:KEYS?|PASS|AUTH|CREDS|PAT|JWT|COOKIE|SALT)(?:_?[0-9]+)?$' +
    '|.+_(?:PWD|PW)$)',
  'i',
);

const TOKEN_SHAPES = new RegExp(
  `(?<![\\w-])(?:${[
    'gh[pousr]_[A-Za-z0-9]{30,}',
    'github_pat_\\w{30,}',
    'glpat-[\\w-]{20,}',
    'xox[abeprs]-[\\w-]{10,}',
    'sk-[\\w-]{20,}',
    '[sr]k_(?:live|test)_\\w{16,}',
    '(?:AKIA|ASIA)[A-Z0-9]{16}\\b',
    'AIza[\\w-]{35}',
    'pypi-Ag[\\w-]{30,}',
    '(?:npm|hf)_[A-Za-z0-9]{30,}',
    'eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]*',
  ].join('|')})`,
  'g',
);

/** What is left of a token where pytest has cut out its middle. */
const CUT_TOKEN =
  /(?<![\w-])(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_live_|pypi-Ag|AKIA|AIza)[\w-]*\.{3}[\w-]*/g;

/** Looser than what `mask` looks for: in a variable, a password may hold an unescaped slash. */
const PASSWORD_IN_URL = /:\/\/[^\s:/]{0,256}:(?!\d+\/)(\S{1,1024}?)@(?=[^\s@/]{0,256}(?:[\s/]|$))/g;
const KEY_IN_URL = /:\/\/([\w-]{20,256})@/g;
/** As in `host=db password=…`, `…;Pwd=…` and `…?token=…`. */
const PASSWORD_IN_SETTINGS = /(?:password|\bpwd|secret|token|(?:api_?|account)key)=([^\s;&]+)/gi;

/** Defaults and placeholders: masking these would blank ordinary words all over a log. */
const COMMON = new Set(
  [
    'password passwd secret secrets changeme default example testing development production staging localhost',
    'postgres postgresql mariadb mongodb rabbitmq enabled disabled required optional undefined unknown python pytest',
  ].flatMap((line) => line.split(' ')),
);

/** Endless colour codes after the start of a secret must not fill the memory. */
const MOST_HELD = 64 * 1024;

/** The values in `env` that must never be shown. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  const found = new Set<string>();
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue;
    if (SECRET_NAME.test(name) || value.includes('PRIVATE KEY-----')) found.add(value);
    for (const [token] of value.matchAll(TOKEN_SHAPES)) found.add(token);
    for (const pattern of [PASSWORD_IN_URL, KEY_IN_URL, PASSWORD_IN_SETTINGS]) {
      for (const [, password = ''] of value.matchAll(pattern))
        found.add(password).add(orNothing(() => decodeURIComponent(password)) ?? password);
    }
  }
  return [...found];
}

/** The parts of a text that have the shape of a well-known token. */
export function tokensIn(text: string): string[] {
  return [...(text.match(TOKEN_SHAPES) ?? []), ...((text.includes('...') && text.match(CUT_TOKEN)) || [])];
}

export interface MaskingStream {
  /** Returns the text that is safe to show so far. */
  write(text: string): string;
  end(): string;
}

/** The secret values that are known so far, and the means to take them out of text. */
export class Secrets {
  readonly #spellings = new Set<string>();
  #scanner: SecretScanner | undefined;
  #isInPaths = (_text: string): boolean => false;

  add(values: Iterable<string>): void {
    for (const value of values) {
      const lines = value.split(/[\r\n]+/).filter((line) => !line.startsWith('-----'));
      for (const part of new Set([value, ...lines].map((text) => text.trim()))) {
        if (!isSafeToMask(part)) continue;
        for (const spelling of spellingsOf(part)) this.#spellings.add(spelling);
        this.#scanner = undefined;
      }
    }
  }

  /**
   * A value that is part of the project's own paths, such as a password that repeats its name, is public, and masking
   * it would spoil paths and commands. From now on it is masked only where the text calls it a secret.
   */
  allowPaths(root: string, files: { path: string }[]): void {
    const paths = [root, ...files.map(({ path }) => `${root}/${path}`)].join('\0');
    const known = new Map<string, boolean>();
    this.#isInPaths = (text) => {
      if (!known.has(text)) known.set(text, paths.includes(text));
      return known.get(text) === true;
    };
  }

  mask(text: string): string {
    return cover(text, this.#scan(text, true).spans, [0, text.length], false).shown;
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

  #scan(text: string, isWhole: boolean): Scan {
    this.#scanner ??= new SecretScanner([...this.#spellings], (piece) => this.#isInPaths(piece));
    return this.#scanner.scan(text, isWhole);
  }
}

function isSafeToMask(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !COMMON.has(value.toLowerCase()) && new Set(value).size > 1;
}

function spellingsOf(value: string): string[] {
  const hex = (char: string, width: number) => char.charCodeAt(0).toString(16).padStart(width, '0');
  const bytes = Buffer.from(value).toString('latin1');
  const json = JSON.stringify(value).slice(1, -1);
  const reprs = [pythonEscaped(value, /[^ -~\u00a1-\uffff]/g), pythonEscaped(bytes, /[^ -~]/g)];
  const url = bytes.replace(/[^\w.~-]/g, (char) => `%${hex(char, 2).toUpperCase()}`);
  return [
    value,
    // As it reads in a log that was saved in Latin-1.
    Buffer.from(value, 'latin1').toString(),
    ...reprs.flatMap((repr) => [repr, repr.replaceAll("'", "\\'")]),
    json,
    json.replace(/[^ -~]/g, (char) => `\\u${hex(char, 4)}`),
    url,
    url.replaceAll('%2F', '/'),
    url.replaceAll('%20', '+'),
    encodeURIComponent(Buffer.from(value).toString()),
  ];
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

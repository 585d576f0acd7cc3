import { posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isSecretByName } from '../text/secret-names.ts';

/** The user's `include` and `exclude`. Paths start at the root, and a folder's ends in a slash. */
export interface Patterns {
  includes(file: string): boolean;
  /** False only when no file below `folder` can be included. */
  mayIncludeBelow(folder: string): boolean;
  /** `exclude` wins over `include`, except where `include` spells out a path that lies in what is excluded. */
  excludes(path: string): boolean;
  /** Whether `include` asks for this very file, and does not merely happen to cover it. */
  names(file: string): boolean;
}

const WILDCARD = /[*?[\\]/;

export function compilePatterns(include: string[], exclude: string[]): Patterns {
  const wanted = include.map(anchored);
  const positive = wanted.filter((pattern) => !pattern.startsWith('!'));
  const includes = matcher(wanted);
  const excluded = matcher(exclude.map(anchored));
  const stems = positive.map(stemOf);
  const spared = positive
    .filter((pattern) => !WILDCARD.test(pattern))
    .map((pattern) => pattern.replace(/^\/|\/$/g, ''))
    .filter((path) => path !== '' && excluded(path))
    .map((path) => `${path}/`);
  const naming = positive.filter(isSpecific).map((pattern) => ({
    path: matcher([pattern]),
    name: matcher([posix.basename(pattern)]),
  }));
  const overlap = (a: string, b: string) => a.startsWith(b) || b.startsWith(a);
  const isSpared = (path: string) =>
    spared.some((kept) => (path.endsWith('/') ? overlap(path, kept) : `${path}/`.startsWith(kept)));
  return {
    includes,
    mayIncludeBelow: (folder) => stems.some((stem) => overlap(folder, stem)),
    excludes: (path) => excluded(path) && !isSpared(path),
    names: (file) => includes(file) && naming.some(({ path, name }) => path(file) && name(posix.basename(file))),
  };
}

/** Case matters, as it does to git on Linux, so that one setting selects the same files everywhere. */
export function gitignoreRules(patterns: string | string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

function matcher(patterns: string[]): (path: string) => boolean {
  const rules = gitignoreRules(patterns);
  return patterns.length === 0 ? () => false : (path) => rules.ignores(path);
}

/** People write `./data`, which as a .gitignore pattern matches nothing. */
function anchored(pattern: string): string {
  return pattern.replace(/^(!?)\.\//, '$1/');
}

/** The literal text that every match starts with. A pattern with no inner slash matches at any depth. */
function stemOf(pattern: string): string {
  return pattern.slice(0, -1).includes('/') ? (pattern.replace(/^\//, '').split(WILDCARD)[0] ?? '').trimEnd() : '';
}

/** A file name, or a wildcard that can only mean secrets, such as `*.key` or `.env.*`. */
function isSpecific(pattern: string): boolean {
  if (pattern.endsWith('/')) return false;
  const name = posix.basename(pattern).replace(/\\./g, 'x');
  if (!WILDCARD.test(name)) return true;
  return name.endsWith('.pem') || ['', 'x'].some((filler) => isSecretByName(name.replaceAll('*', filler)));
}

import { defineField, type Field, type Move } from '../field.ts';
import type { Receipt } from '../schema.ts';
import { isInert, LOCALE_VARIABLE } from '../variables.ts';

type Locale = NonNullable<Receipt['locale']>;

/** What a locale can differ in, and locales that do. `shake` takes the first of each that is installed. */
export const LOCALE_KINDS: Record<string, string[]> = {
  'a decimal comma': ['de_DE.UTF-8', 'fr_FR.UTF-8', 'pl_PL.UTF-8', 'es_ES.UTF-8', 'pt_BR.UTF-8'],
  'other month names': ['ja_JP.UTF-8', 'zh_CN.UTF-8', 'fi_FI.UTF-8', 'ru_RU.UTF-8'],
  'another collation': ['tr_TR.UTF-8', 'sv_SE.UTF-8', 'cs_CZ.UTF-8', 'en_US.UTF-8', 'en_GB.UTF-8'],
  'an encoding other than UTF-8': ['ru_RU.KOI8-R', 'en_US.ISO-8859-1', 'en_US.ISO8859-1', 'de_DE.ISO-8859-1'],
};

export const locale: Field = defineField({
  id: 'locale',
  show(value) {
    if (!value.categories) return roughName(value) ?? 'unknown';
    const main = value.categories.LC_CTYPE ?? 'C';
    if (value.missing?.length) return `${main} (${value.missing.join(', ')} is not installed)`;
    const others = Object.entries(value.categories).filter(
      ([category, name]) => behaviour(category, name) !== behaviour(category, main),
    );
    const mode = value.utf8Mode ? ['UTF-8 mode'] : main.includes('.') ? [] : [ascii(value.encoding ?? '')];
    const extras = [...others.map(([category, name]) => `${category}=${name}`), ...mode];
    return extras.length > 0 ? `${main} (${extras.join(', ')})` : main;
  },
  compare(local, remote) {
    if (local.categories?.LC_CTYPE && remote.categories?.LC_CTYPE) {
      const written = inOrder(local.categories).join() === inOrder(remote.categories).join();
      if (meaning(local) !== meaning(remote)) return 'differs';
      return written && local.missing?.join() === remote.missing?.join() ? 'same' : 'equivalent';
    }
    const [left, right] = [roughName(local), roughName(remote)];
    if (!left || !right) return 'unknown';
    if (normal(left) === normal(right)) return left === right ? 'same' : 'equivalent';
    const named = [local, remote].every(({ categories, declared }) => categories || declared.LC_ALL);
    if (named || reportedName(local) !== reportedName(remote)) return 'differs';
    return { status: 'unknown', note: 'getlocale() gives one name on both sides, but several locales share it' };
  },
  decision: () => ({
    first: 'Set LC_ALL=C.UTF-8 on both sides, and compare structured data',
    notYet: 'Asserting on printed sentences',
  }),
  brief: { first: 'Set LC_ALL=C.UTF-8 on both sides', notYet: 'Asserting on printed text' },
  moves({ own, other }) {
    if (meaning(own) === meaning(other)) return [];
    const theirs = Object.entries(other.declared).filter(
      ([name, value]) => LOCALE_VARIABLE.test(name) && isInert(name, value),
    );
    // A locale that the other side names and lacks means C there, wherever it is installed.
    const wanted = theirs.map(([name, value]) => [name, other.missing?.includes(value) ? 'C' : value]);
    const env = changes(own, Object.fromEntries(wanted));
    const label = locale.show(other);
    return [
      {
        field: 'locale',
        label,
        conditions: { env },
        took: ({ locale }) => !!locale && meaning(locale) === meaning(other),
      },
    ];
  },
  shakes(own) {
    const names = Object.values(LOCALE_KINDS).flatMap(
      (kind) => kind.find((name) => own.installed?.includes(name)) ?? [],
    );
    const plainC: Move = {
      field: 'locale',
      label: 'C with UTF-8 mode off',
      conditions: { env: changes(own, { LC_ALL: 'C', PYTHONUTF8: '0' }) },
      took: ({ locale }) => locale?.utf8Mode === false && locale.categories?.LC_CTYPE === 'C',
    };
    return [plainC, ...[...names, 'C.UTF-8'].map((name) => localeMove(own, name))];
  },
});

export function isPlainUtf8(value: Locale): boolean {
  const categories = Object.entries(value.categories ?? {});
  return (
    categories.length > 0 &&
    categories.every(([category, name]) => behaviour(category, name) === behaviour(category, 'C.UTF-8'))
  );
}

function localeMove(own: Locale, name: string): Move {
  // UTF-8 mode, the default from Python 3.15, would hide the locale's own encoding.
  const env = changes(own, { LC_ALL: name, ...(!name.endsWith('UTF-8') && { PYTHONUTF8: '0' }) });
  const took = ({ locale }: Receipt) => normal(locale?.categories?.LC_CTYPE ?? '') === normal(name);
  return { field: 'locale', label: name, conditions: { env }, took };
}

/** The fewest changes that lead from a side's own variables to `wanted`. LC_ALL overrides LANG and LC_*. */
function changes(own: Locale, wanted: Record<string, string>): Record<string, string | null> {
  const overridden = (name: string) => !!wanted.LC_ALL && name !== 'LC_ALL' && /^(?:LANG$|LC_)/.test(name);
  const unset = Object.keys(own.declared).filter((name) => LOCALE_VARIABLE.test(name) && !overridden(name));
  const set = Object.entries(wanted).filter(([name]) => !overridden(name));
  return { ...Object.fromEntries(unset.map((name) => [name, null])), ...Object.fromEntries(set) };
}

function meaning({ categories = {}, encoding = '', filesystemEncoding = '', utf8Mode }: Locale): string {
  const names = inOrder(categories).map(([category, name]) => behaviour(category, name));
  return [...names, normal(ascii(encoding)), normal(ascii(filesystemEncoding)), utf8Mode].join();
}

/** A tool may have sorted the keys of a saved receipt. */
function inOrder(categories: Record<string, string>): [string, string][] {
  return Object.entries(categories).sort();
}

/** C.UTF-8 is C in all but its character set. */
function behaviour(category: string, name: string): string {
  return category !== 'LC_CTYPE' && normal(name) === 'c.utf8' ? 'c' : normal(name);
}

/** macOS calls C.UTF-8 just UTF-8. */
function normal(name: string): string {
  return name
    .toLowerCase()
    .replaceAll('-', '')
    .replace(/^posix$/, 'c')
    .replace(/^utf8$/, 'c.utf8');
}

function ascii(encoding: string): string {
  return encoding.replace(/^(?:ANSI_X3\.4-1968|US-ASCII)$/, 'ASCII');
}

/** From a block alone. getlocale() calls C.UTF-8 `en_US` before Python 3.12, so LC_ALL counts for more, if it took. */
function roughName(value: Locale): string | undefined {
  if (value.categories) return value.categories.LC_CTYPE;
  const reported = reportedName(value);
  return reported === 'C' ? reported : value.declared.LC_ALL || reported;
}

function reportedName({ reported }: Locale): string | undefined {
  if (/^\(None, None\)$/.test(reported)) return 'C';
  const parts = [...reported.matchAll(/'([^']+)'/g)].map((match) => match[1]);
  return parts.length > 0
    ? parts.join('.')
    : /^[\w.@-]+$/.test(reported) && reported !== 'unknown'
      ? reported
      : undefined;
}

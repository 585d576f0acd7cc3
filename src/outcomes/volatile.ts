const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'g');

/** A date, or seconds since 1970 in any of the usual units. */
const MOMENT = anyOf(
  /\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?/,
  /(?<![\d.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)/,
);
const RANDOM = anyOf(
  // Addresses, as repr() and id() give them. A short hex number by itself is a value.
  /(?<=at )0x[0-9a-fA-F]+|0x[0-9a-f]{9,12}(?![0-9a-f])|(?<![\d.])(?:1[2-4]\d|9[34]|28\d)\d{12}(?!\d)/,
  /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/,
  /(?<=\/)tmp[a-z0-9_]{8}\b/,
);
const TIME_OF_DAY = /\d\d:\d\d:\d\d(?:\.\d+)?/g;

// A folder's name may hold spaces. It does not end in the "-" that pytest puts between two parameters.
const START = String.raw`(?<![\w./>])`;
const FOLDER = String.raw`(?:/[^/[\]'"]{0,254}[^/[\]'"-])`;
const INTERPRETER = new RegExp(String.raw`${START}${FOLDER}{0,64}/bin/(?:python|pypy)[\d.]*`, 'g');
const LIBRARY = new RegExp(String.raw`${START}${FOLDER}{1,64}/(?:(?:site|dist)-packages|python3\.\d+)/`, 'g');
/** The folders of a path on a machine; its last name stays. A route such as /api/v1/users is not one. */
const MACHINE_FOLDERS = new RegExp(
  `${START}/(?:home|Users|root|tmp|var|private|opt|usr|srv|mnt|nix|builds?|work|workspaces?|github|__w)${FOLDER}{0,64}/`,
  'g',
);

/** Zones are up to 26 hours apart, and one side may start long after the other. */
const CLOSE_MS = 48 * 3600 * 1000;

/** An id without the parts that change from run to run or machine to machine: paths, addresses and the clock. */
export function stableId(id: string, root?: string): string {
  const bracket = id.indexOf('[');
  return bracket < 0 ? id : id.slice(0, bracket) + stableText(id.slice(bracket), root);
}

/** The same for any text. A path in the project keeps all that follows `root`. */
export function stableText(text: string, root?: string): string {
  const placed = text.includes('/') ? withoutPlaces(text, root) : text;
  return placed.replace(RANDOM, '~').replace(MOMENT, '~').replace(TIME_OF_DAY, '~');
}

/** Whether the dates in two ids could both have been read from the clock in one comparison. */
export function closeInTime(one: string, other: string): boolean {
  const [mine, theirs] = [momentsIn(one), momentsIn(other)];
  // Dates in the folders above a project are no parameters, and those leave the lists unequal.
  if (mine.length !== theirs.length) return true;
  return mine.every((moment, index) => !(Math.abs(moment - (theirs[index] ?? moment)) > CLOSE_MS));
}

function withoutPlaces(text: string, root: string | undefined): string {
  let rest = text.replace(INTERPRETER, '<python>').replace(LIBRARY, '<library>/');
  for (const spelling of root && root !== '/' ? new Set([root, asInIds(root)]) : []) {
    const literal = spelling.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    rest = rest.replace(new RegExp(String.raw`(?<![\w.])${literal}(?![\w.])`, 'g'), '<root>');
  }
  return rest.replace(MACHINE_FOLDERS, '/');
}

/** pytest writes other characters than ASCII as Python escapes. */
function asInIds(text: string): string {
  return text.replace(/[^ -~]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [mark, digits] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${mark}${code.toString(16).padStart(digits, '0')}`;
  });
}

function momentsIn(id: string): number[] {
  const found = id.slice(id.indexOf('[')).replace(RANDOM, '~').match(MOMENT) ?? [];
  return found.map((text) => (text.includes('-') ? Date.parse(text.slice(0, 10)) : Number(text.slice(0, 10)) * 1000));
}

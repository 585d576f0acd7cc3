export interface BrokenPin {
  name: string;
  installed: string;
  pinned: string[];
}

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[._-]?(alpha|beta|preview|pre|rc|a|b|c)[._-]?(\d*))?(?:-(\d+)|[._-]?(?:post|rev|r)[._-]?(\d*))?(?:[._-]?dev[._-]?(\d*))?$/;
const PHASES: Record<string, string> = { alpha: 'a', beta: 'b', c: 'rc', pre: 'rc', preview: 'rc' };

/** The installed packages whose version is none of those pinned. A lock may pin several, for other platforms. */
export function brokenPins(pins: Map<string, string[]>, installed: Record<string, string>): BrokenPin[] {
  return Object.entries(installed)
    .map(([name, version]) => ({
      name: normaliseName(name),
      installed: version,
      pinned: pins.get(normaliseName(name)) ?? [],
    }))
    .filter(({ installed, pinned }) => installed && pinned.length > 0 && !pinned.some((pin) => keeps(installed, pin)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** As in PEP 503. */
export function normaliseName(name: string): string {
  return name.toLowerCase().replace(/[._-]+/g, '-');
}

/** As `==` in PEP 440: a pin with no local part, such as +cpu, accepts any. */
function keeps(installed: string, pin: string): boolean {
  const [release = '', local = ''] = installed.trim().toLowerCase().split('+');
  const [pinnedRelease = '', pinnedLocal] = pin.trim().toLowerCase().split('+');
  if (canonical(release) !== canonical(pinnedRelease)) return false;
  return pinnedLocal === undefined || canonicalLocal(local) === canonicalLocal(pinnedLocal);
}

function canonical(version: string): string {
  const match = VERSION.exec(version);
  if (!match) return version;
  const [, epoch = '0', release = '', phase = '', pre, barePost, post = barePost, dev] = match;
  const numbers = release.split('.').map(unpadded);
  while (numbers.length > 1 && numbers.at(-1) === '0') numbers.pop();
  const parts = [epoch, pre, post, dev].map((part) => (part === undefined ? '' : unpadded(part)));
  return [numbers.join('.'), PHASES[phase] ?? phase, ...parts].join(' ');
}

function canonicalLocal(local: string): string {
  return local.split(/[._-]/).map(unpadded).join('.');
}

function unpadded(part: string): string {
  return /^\d*$/.test(part) ? BigInt(part).toString() : part;
}

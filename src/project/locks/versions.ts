import { eq, valid } from '@renovatebot/pep440';

export interface BrokenPin {
  name: string;
  installed: string;
  pinned: string[];
}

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

/** As `==` in PEP 440: a pin with no local part, such as +cpu, accepts any. Other versions are compared as text. */
function keeps(installed: string, pin: string): boolean {
  const compared = pin.includes('+') ? installed : installed.replace(/\+.*/, '');
  return valid(compared) && valid(pin) ? eq(compared, pin) : compared === pin;
}

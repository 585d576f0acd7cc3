import { defineField, type Move } from '../field.ts';
import type { Receipt } from '../schema.ts';
import { isInert } from '../variables.ts';

type Zone = NonNullable<Receipt['timezone']>;

const UTC_NAME = /^(?:UTC|UCT|GMT|Universal|Zulu|Coordinated Universal Time)$/;

const AMERICAN_RULE = 'MST7MDT,M3.2.0,M11.1.0';
const EUROPEAN_RULE = 'CET-1CEST,M3.5.0,M10.5.0/3';
/** It begins on the first Sunday from that day of March on. */
export const DAYLIGHT_SAVING = [
  { rule: AMERICAN_RULE, place: 'North America', firstMarchDay: 8 },
  { rule: EUROPEAN_RULE, place: 'Europe', firstMarchDay: 25 },
];

/** POSIX strings need no tzdata. Their sign is the reverse of the usual one. */
const SHAKEN_ZONES: [rule: string, label: string, offsets: number[]][] = [
  ['LINT-14', 'UTC+14', [14]],
  ['AOE12', 'UTC-12', [-12]],
  ['IST-5:30', 'UTC+05:30', [5.5]],
  [AMERICAN_RULE, 'UTC-07 with daylight saving', [-7, -6]],
  [EUROPEAN_RULE, 'UTC+01 with daylight saving', [1, 2]],
  ['UTC0', 'UTC', [0]],
];

export const timezone = defineField({
  id: 'timezone',
  show(zone) {
    if (!isUtc(zone)) return zone.offset === undefined ? nameOf(zone) : `${nameOf(zone)} (${hours(zone.offset)})`;
    return isNotFound(zone) ? `UTC (${nameOf(zone)} is not found)` : nameOf(zone);
  },
  compare(local, remote) {
    const alike = nameOf(local) === nameOf(remote) ? 'same' : 'equivalent';
    if (local.offsets && remote.offsets) return local.offsets === remote.offsets ? alike : 'differs';
    if (local.tzname.length === 0 || remote.tzname.length === 0) return 'unknown';
    if (isUtc(local) || isUtc(remote)) return isUtc(local) === isUtc(remote) ? alike : 'differs';
    if (isSpelledOut(local) !== isSpelledOut(remote)) {
      return { status: 'unknown', note: 'Windows names its zones in another way' };
    }
    if (local.tzname.join() !== remote.tzname.join()) return 'differs';
    if (alike === 'same' && (local.name || local.declared) && (remote.name || remote.declared)) return 'same';
    return { status: 'unknown', note: 'the abbreviations match, but many zones share them' };
  },
  decision: () => ({
    first: 'Set TZ=UTC on both sides, and make datetimes timezone-aware',
    notYet: 'Patching datetime.now in the test alone',
  }),
  brief: { first: 'Set TZ=UTC on both sides', notYet: 'Patching datetime.now' },
  moves({ own, other }) {
    if (own.offsets === other.offsets && own.tzname.join() === other.tzname.join()) return [];
    const exact = (receipt: Receipt) => receipt.timezone?.offsets === other.offsets;
    const today = (receipt: Receipt) => receipt.timezone?.tzname.join() === other.tzname.join();
    const name = isUtc(other) ? 'UTC' : other.name;
    const byRule = other.rule ? zoneMove(other.rule, nameOf(other), today) : undefined;
    const byName = name ? zoneMove(name, name, exact) : undefined;
    const move = byName ? { ...byName, fallback: byRule } : byRule;
    return move ? [move] : [];
  },
  shakes: (own) =>
    SHAKEN_ZONES.filter(([, label]) => label !== 'UTC' || !isUtc(own)).flatMap(
      ([rule, label, offsets]) =>
        zoneMove(rule, label, ({ timezone }) => offsets.includes((timezone?.offset ?? Number.NaN) / 3600)) ?? [],
    ),
});

export function isUtc(zone: Zone): boolean {
  if (zone.offsets) return zone.offsets === 'utc';
  // TZ=UTC+3 calls itself UTC too.
  if (zone.tzname.length === 0 || /^[A-Za-z]{3,}[+-]?[0:]*[1-9]/.test(zone.declared ?? '')) return false;
  // glibc names a zone that it cannot find after its first word, as in Europe.
  return zone.tzname.every((name) => UTC_NAME.test(name) || zone.declared?.startsWith(`${name}/`));
}

/** Of a zone that behaves as UTC. Africa/Abidjan really does, but it has a zone file, and so a rule. */
function isNotFound(zone: Zone): boolean {
  const name = nameOf(zone).replace(/^:?(?:Etc\/)?/, '');
  if (zone.rule || !zone.declared || UTC_NAME.test(name) || /^[^/]*\d/.test(name)) return false;
  return zone.rule === null || !zone.tzname.includes('GMT');
}

function isSpelledOut({ tzname }: Zone): boolean {
  return tzname.some((name) => name.includes(' '));
}

function nameOf(zone: Zone): string {
  return zone.name || zone.declared || [...new Set(zone.tzname)].join('/');
}

function hours(seconds: number): string {
  const minutes = Math.round(Math.abs(seconds) / 60);
  const pad = (value: number) => String(value).padStart(2, '0');
  return `${seconds < 0 ? '-' : '+'}${pad(Math.floor(minutes / 60))}:${pad(minutes % 60)}`;
}

function zoneMove(value: string, label: string, took: Move['took']): Move | undefined {
  return isInert('TZ', value) ? { field: 'timezone', label, conditions: { env: { TZ: value } }, took } : undefined;
}

import { type Receipt, receiptSchema, type usualValues } from '../receipt/index.ts';

type Usual = Partial<ReturnType<typeof usualValues>>;

const NOT_SET = /^(?:|unset|none|null|not set|[<(](?:unset|none|not set)[>)])$/i;
const MACHINE = /-(x86_64|amd64|i[3-6]86|aarch64|arm64|armv\w+|ppc64\w*|s390x|riscv64)(?=-|$)/i;
const LONGEST_VALUE = 8192;

/** What the eleven usual keys tell. A value that is missing or makes no sense leaves its field out. */
export function fromUsualKeys(written: Usual): Receipt {
  // CI systems put *** in the place of what they take for a secret.
  const known = Object.entries(written).filter(
    ([, value]) => value !== undefined && value.length <= LONGEST_VALUE && !/^(?:unknown|\*\*\*)$/.test(value),
  );
  const usual: Usual = Object.fromEntries(known);
  const [, version, minor] = /^(?:Python )?((\d+\.\d+)\S*)/.exec(usual.python_version ?? '') ?? [];
  const fields = {
    hashseed: hashseedOf(usual),
    timezone: timezoneOf(usual),
    locale: localeOf(usual),
    cwd: usual.cwd && { path: usual.cwd },
    lock: lockOf(usual),
    interpreter: minor && { version: minor, executable: usual.python_executable ?? 'unknown' },
    python_build: version && { version },
    sys_path: usual.sys_path_head && { head: usual.sys_path_head.split(' | ') },
    platform: usual.platform && platformOf(usual.platform),
  };
  return receiptSchema.parse(Object.fromEntries(Object.entries(fields).filter(([, value]) => value)));
}

function hashseedOf({ hashseed }: Usual): Receipt['hashseed'] {
  if (hashseed === undefined) return undefined;
  if (/^\d{1,10}$/.test(hashseed)) return { declared: hashseed, effective: Number(hashseed) };
  if (hashseed === 'random') return { declared: hashseed, effective: null };
  return NOT_SET.test(hashseed) ? { declared: null, effective: null } : undefined;
}

function timezoneOf({ tz = '', tzname = '' }: Usual): Receipt['timezone'] {
  // Some scripts print the tuple itself.
  const names = tzname.replace(/^[([]|[)\]]$|['"]/g, '').split(',');
  if (!names[0]) return undefined;
  return { declared: NOT_SET.test(tz) ? null : tz, tzname: names.map((name) => name.trim()) };
}

function localeOf({ lc_all = '', locale }: Usual): Receipt['locale'] {
  if (!locale && NOT_SET.test(lc_all)) return undefined;
  return { declared: NOT_SET.test(lc_all) ? {} : { LC_ALL: lc_all }, reported: locale || 'unknown' };
}

function lockOf({ lock_hash = '' }: Usual): Receipt['lock'] {
  if (/^[\da-f]{12,64}$/i.test(lock_hash)) return { hash: lock_hash.slice(0, 12).toLowerCase() };
  return lock_hash === 'missing' ? { hash: null } : undefined;
}

/** Takes apart what platform.platform() put together. */
function platformOf(description: string): Receipt['platform'] {
  const system = /^[A-Za-z]+(?=-)/.exec(description)?.[0].replace('macOS', 'Darwin');
  const glibc = /-with-glibc([\d.]+)$/.exec(description)?.[1];
  const libc = glibc ? `glibc ${glibc}` : system === 'Darwin' ? '' : undefined;
  return { description, system, machine: MACHINE.exec(description)?.[1], libc };
}

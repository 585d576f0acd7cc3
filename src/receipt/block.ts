import { type Receipt, storable } from './schema.ts';

export const BLOCK_START = '=== runtime receipt ===';
export const BLOCK_END = '=== end receipt ===';
/** After the eleven usual keys, each field follows whole as `field.ID: JSON`. */
export const FIELD_KEY = 'field.';

export function formatBlock(receipt: Receipt): string {
  return [
    BLOCK_START,
    ...Object.entries(usualValues(receipt)).map(([key, value]) => `${key}: ${value ?? 'unknown'}`),
    ...Object.entries(storable(receipt)).map(([id, value]) => `${FIELD_KEY}${id}: ${JSON.stringify(value)}`),
    BLOCK_END,
    '',
  ].join('\n');
}

/** The eleven keys that people's own scripts print too. The receipt script writes the same. */
export function usualValues(receipt: Receipt) {
  const { hashseed, timezone, locale, lock } = receipt;
  return {
    python_executable: receipt.interpreter?.executable,
    python_version: receipt.python_build?.version,
    platform: receipt.platform?.description,
    cwd: receipt.cwd?.path,
    hashseed: hashseed && (hashseed.declared || 'unset'),
    tz: timezone && (timezone.declared ?? 'unset'),
    tzname: timezone?.tzname.join(', '),
    lc_all: locale && (locale.declared.LC_ALL || 'unset'),
    locale: locale?.reported,
    lock_hash: lock && (lock.hash ?? 'missing'),
    sys_path_head: receipt.sys_path?.head.join(' | '),
  };
}

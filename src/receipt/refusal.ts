import { refused, type TwinrunError } from '../error.ts';
import { isDrift } from './compare.ts';
import type { FieldRow } from './field.ts';
import { hashseed } from './fields/hashseed.ts';
import { isPlainUtf8, locale } from './fields/locale.ts';
import { source, sourceFault } from './fields/source.ts';
import { isUtc, timezone } from './fields/timezone.ts';
import { fieldById, isCore } from './fields.ts';
import type { Receipt } from './schema.ts';

export const FROZEN_ENV = { PYTHONHASHSEED: '0', TZ: 'UTC', LC_ALL: 'C.UTF-8' };

export interface Rules {
  freeze: boolean;
  requireFrozen: boolean;
  strict: boolean;
  allow: string[];
}

/** Why one side's run cannot be used, whatever it is compared with. */
export function refuseSide(name: string, receipt: Receipt, rules: Rules): TwinrunError | undefined {
  const note = receipt.source && sourceFault([receipt.source]);
  if (note && !rules.allow.includes('source')) {
    const { first } = source.decision({ id: 'source', status: 'differs', local: '', remote: '', note });
    return refused(
      'source-differs',
      `${name} did not test this source: ${note}`,
      `${first}. To go on anyway: --allow source`,
    );
  }
  if (!rules.freeze && !rules.requireFrozen) return undefined;
  const unfrozen = [
    { field: hashseed, frozen: receipt.hashseed?.effective === 0 },
    { field: timezone, frozen: !!receipt.timezone && isUtc(receipt.timezone) },
    { field: locale, frozen: !rules.freeze || (!!receipt.locale && isPlainUtf8(receipt.locale)) },
  ].filter(({ field, frozen }) => !frozen && !rules.allow.includes(field.id));
  if (unfrozen.length === 0) return undefined;
  const values = unfrozen.map(({ field }) => {
    const value = receipt[field.id];
    return `${field.id} is ${value === undefined ? 'unknown' : field.show(value)}`;
  });
  return rules.freeze
    ? refused(
        'freeze-failed',
        `--freeze did not take effect on ${name}: ${values.join('; ')}.`,
        `Look for a wrapper that sets it again, python -I, -E or -R, or a missing C.UTF-8 locale. To go on anyway: --allow ${unfrozen[0]?.field.id}`,
      )
    : refused(
        'not-frozen',
        `${name} is not frozen: ${values.join('; ')}.`,
        'Add --freeze, or set PYTHONHASHSEED=0 and TZ=UTC there.',
      );
}

/** Why two sides cannot be compared. */
export function refusePair(host: string, fields: FieldRow[], rules: Rules): TwinrunError | undefined {
  const drift = fields.filter((row) => isDrift(row) && !rules.allow.includes(row.id));
  const row = drift.find(({ id }) => fieldById(id)?.refuses);
  if (row) {
    return refused(
      `${row.id}-differs`,
      `The ${row.id} differs (${row.note ?? `${row.local}, but ${row.remote} on ${host}`}), so outcomes are withheld.`,
      `${fieldById(row.id)?.decision(row).first}. To compare anyway: --allow ${row.id}`,
    );
  }
  const core = drift.map(({ id }) => id).filter(isCore);
  if (!rules.strict || core.length === 0) return undefined;
  return refused(
    'strict',
    `--strict: ${host} differs in ${core.join(', ')}, so outcomes are withheld.`,
    `Follow the decision rows, or accept a difference with --allow ${core[0]}`,
  );
}

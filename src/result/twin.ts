import { isCore, isDrift } from '../receipt/index.ts';
import type { Comparison } from './schema.ts';

const CODE = ['source', 'packages', 'plugins'];

/**
 * The fields that keep a host from being a fair twin, gravest first. Any two machines differ in some others, such as their variables.
 * Two random seeds are equally random.
 */
export function unfairFields({ fields }: Comparison): string[] {
  const ids = fields.filter((row) => isDrift(row) && row.status !== 'unfrozen' && counts(row.id)).map(({ id }) => id);
  const isGrave = (id: string) => Number(id === 'interpreter' || CODE.includes(id));
  return ids.sort((a, b) => isGrave(b) - isGrave(a));
}

/** Those that would count, had they been read. Many projects have no lock. */
export function unreadFields({ fields }: Comparison): string[] {
  return fields.filter(({ id, status }) => status === 'unknown' && id !== 'lock' && counts(id)).map(({ id }) => id);
}

function counts(id: string): boolean {
  return isCore(id) || CODE.includes(id);
}

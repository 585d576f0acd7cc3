import { isCore, isDrift } from '../receipt/index.ts';
import type { Comparison } from './schema.ts';

const CODE = ['source', 'packages', 'plugins'];

/**
 * The fields that keep a host from being a fair twin. Any two machines differ in some others, such as their variables.
 * Two random seeds are equally random.
 */
export function unfairFields({ fields }: Comparison): string[] {
  const counts = (id: string) => isCore(id) || CODE.includes(id);
  return fields.filter((row) => isDrift(row) && row.status !== 'unfrozen' && counts(row.id)).map(({ id }) => id);
}

import type { Comparison } from '../result/index.ts';
import { listed } from '../text/words.ts';

export interface HostGroup {
  /** One of the hosts, which stands for all. */
  comparison: Comparison;
  hosts: string[];
  label: string;
}

/** Hosts that agree in what `aspect` picks out are shown once. */
export function groupHosts(comparisons: Comparison[], aspect: (comparison: Comparison) => unknown): HostGroup[] {
  return groupBy(comparisons, (comparison) => (comparisons.length > 1 ? JSON.stringify(aspect(comparison)) : '')).map(
    (group) => {
      const hosts = group.map(({ host }) => host);
      return { comparison: group[0], hosts, label: listed(hosts, 12) };
    },
  );
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

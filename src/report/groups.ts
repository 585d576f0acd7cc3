import { groupBy } from '../group-by.ts';
import type { Comparison } from '../result/index.ts';
import { listed } from '../text/words.ts';

interface HostGroup {
  /** One of the hosts, which stands for all. */
  comparison: Comparison;
  label: string;
}

/** Hosts that agree in what `aspect` picks out are shown once. */
export function groupHosts(comparisons: Comparison[], aspect: (comparison: Comparison) => unknown): HostGroup[] {
  const groups = groupBy(comparisons, (comparison) => comparisons.length > 1 && aspect(comparison));
  const hostsOf = (group: Comparison[]) => group.map(({ host }) => host);
  return groups.map((group) => ({ comparison: group[0], label: listed(hostsOf(group), 12) }));
}

import { normaliseName } from '../../project/index.ts';
import { PACKAGE_NAME } from '../../receipt/index.ts';
import type { Packages } from '../../side/index.ts';
import { type Ends, placeOf } from './gather.ts';

/** It has the `version` that was got for it, or else a `reason`. */
export interface HostNeed {
  name: string;
  range: string;
  version?: string;
  reason?: string;
}

/**
 * Fetches what the mirror's packages require only on the host's platform or Python, and is therefore not installed
 * here. `known` were dealt with before.
 */
export async function fetchHostNeeds({ here, side, store, indexes }: Ends, known: HostNeed[]): Promise<HostNeed[]> {
  const local = here.packages as Packages;
  const installed = await local.installed();
  // One that applies here too and is missing all the same is to be missing there.
  const requiredHere = installed.flatMap(({ requires }) => requires).filter(([, , applies]) => applies);
  const settled = new Set([...installed, ...known].map(({ name }) => name));
  for (const [name] of requiredHere) settled.add(normaliseName(name));

  const needs: HostNeed[] = [];
  for (const { name: user, requires } of (await side.packages?.installed()) ?? []) {
    for (const [spelled, range, applies] of requires) {
      const name = normaliseName(spelled);
      if (!applies || settled.has(name) || !PACKAGE_NAME.test(name)) continue;
      settled.add(name);
      // Such a package may give its requirements by URL, which leaves their names free for strangers.
      const isOwn = installed.some((each) => each.name === user && !each.fromIndex && !each.ofProject);
      const source = isOwn ? 'the name may be a private one' : await indexes.sourceOf(name, placeOf(side, store), here);
      const { packages, obstacle } =
        typeof source === 'string' ? { packages: [], obstacle: source } : await store.fetchNewest(source, name + range);
      const version = packages.find((each) => each.name === name)?.version;
      const reason = `${user} needs it there but not here, and ${obstacle ?? 'its index has no wheel that fits'}`;
      needs.push({ name, range, ...(version ? { version } : { reason }) });
    }
  }
  return needs;
}

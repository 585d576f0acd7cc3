import { PYTHON, pythonOf } from '../../packages/index.ts';
import { versionOf } from '../../receipt/index.ts';
import { listed } from '../../text/words.ts';
import { type Cause, causeFields, namesOf, orderFacts, type Target } from '../search/index.ts';
import type { ComparedSide } from './baselines.ts';

/** All that words about versions need of a side. A log is such a side too. */
export type Described = Pick<ComparedSide, 'receipt' | 'swaps'> & { side: { name: string } };
export type DescribedSides = Record<'failing' | 'passing', Described>;

export function packagesOf({ moves }: Cause): string[] | undefined {
  const names = moves.flatMap(({ field, part }) => (field === 'packages' && part) || []);
  return names.length > 0 ? names.sort() : undefined;
}

/** All that a finding says of a cause, apart from its words and its releases. */
export function factsOf(cause: Cause) {
  return { causes: causeFields(cause), packages: packagesOf(cause), ...namesOf(cause), ...orderFacts(cause) };
}

/** A cause's packages and interpreter in words, by field. Each says which side has which version. */
export function describeVersions(cause: Cause, { failing, passing }: DescribedSides): Record<string, string> {
  const told = (names: string[]) => {
    const at = (side: Described) => `${names.map((name) => versionOn(side, name)).join(' and ')} (${side.side.name})`;
    return `passes with ${at(passing)}, fails with ${at(failing)}`;
  };
  const names = packagesOf(cause) ?? [];
  const [bad = {}, good = {}] = [cause.failing, cause.passing].map(({ conditions }) => conditions.packages);
  const companions = Object.keys({ ...bad, ...good }).filter(
    (name) => bad[name] !== good[name] && !names.includes(name),
  );
  const along = companions.length > 0 ? `; ${listed(companions)} had to be swapped with it` : '';
  const tried = [cause.failing, cause.passing].map(({ conditions }) => conditions.interpreter).find(Boolean);
  const standIn =
    tried && ![failing, passing].some(({ receipt }) => pythonOf(receipt) === tried) ? `; tried as ${tried}` : '';
  return { packages: told(names) + along, interpreter: told([PYTHON]) + standIn + (names.length > 0 ? '' : along) };
}

/** A suspect's two versions, and what kept each side from trying the other's. */
export function describeSuspects(target: Target, { failing, passing }: DescribedSides, names: string[]): string {
  const obstaclesTo = (name: string) => {
    const reasons = [passing, failing].flatMap((each) => {
      const reason = obstacleTo(target, each, name);
      return reason ? [[each.side.name, reason]] : [];
    });
    const [one, other] = reasons;
    if (!one) return 'swapping it changes the test in another way';
    return one[1] === other?.[1]
      ? `not tried: ${one[1]}`
      : reasons.map(([side, reason]) => `not tried on ${side}: ${reason}`).join('; ');
  };
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const pair = [passing, failing].map((each) => `${versionOn(each, name)} on ${each.side.name}`).join(' against ');
    groups.set(obstaclesTo(name), [...(groups.get(obstaclesTo(name)) ?? []), pair]);
  }
  return [...groups].map(([reason, pairs]) => `${pairs.join(', ')} (${reason})`).join('; ');
}

/** What kept a side from trying the other's version. */
export function obstacleTo({ test }: Target, { swaps }: Described, name: string): string | undefined {
  if (swaps?.unfaithfulFor.has(test.id)) return 'an unchanged throwaway environment gives another outcome';
  return swaps?.obstacles.get(name);
}

function versionOn({ receipt }: Described, name: string): string {
  if (name === PYTHON) return pythonOf(receipt);
  const version = versionOf(receipt.packages?.versions ?? {}, name);
  return version ? `${name} ${version}` : `no ${name}`;
}

import { PYTHON, pythonOf } from '../packages/index.ts';
import { type Move, type Receipt, versionOf } from '../receipt/index.ts';
import type { Baseline, End, Ends, Fact } from './problem.ts';
import { type Cause, experimentOf, observe, STARTS_AS, type Target } from './search/index.ts';

/** The other end's packages and interpreter, as tiers of a search. */
export function packageTiers(target: Target, own: Baseline): (() => Promise<Move[]>)[] {
  return (own.swaps?.tiers ?? []).map((names) => () => swapMoves(target, own, names));
}

/** A throwaway environment is only evidence if, unchanged, it gives the outcome that the side's own does. */
export async function swapMoves(target: Target, own: Baseline, names: string[]): Promise<Move[]> {
  const control = experimentOf({ ...own, base: { ...own.base, packages: {} } }, []);
  const { reading } = await observe(target, { ...control, label: 'in a throwaway environment, unchanged' });
  if (reading === STARTS_AS[own.direction]) return (await own.swaps?.movesFor(names)) ?? [];
  own.swaps?.unfaithfulFor.add(target.test.id);
  return [];
}

export function packagesOf({ moves }: Cause): string[] | undefined {
  const names = moves.flatMap(({ field, part }) => (field === 'packages' && part) || []);
  return names.length > 0 ? names.sort() : undefined;
}

/** Which end has which version of a cause's packages or interpreter. Undefined for any other field. */
export function versionFacts(cause: Cause, field: string, { failing, passing }: Ends): Fact[] | undefined {
  if (field !== 'packages' && field !== 'interpreter') return undefined;
  const packages = packagesOf(cause) ?? [];
  const on = ({ name, receipt }: End) => ({
    side: name,
    versions: (field === 'packages' ? packages : [PYTHON]).map((each) => versionIn(receipt, each)),
  });
  const facts: Fact[] = [{ kind: 'versions', passing: on(passing), failing: on(failing) }];
  const tried = cause.failing.conditions.interpreter ?? cause.passing.conditions.interpreter;
  if (field === 'interpreter' && tried && ![failing, passing].some(({ receipt }) => pythonOf(receipt) === tried))
    facts.push({ kind: 'tried-as', interpreter: tried });
  const companions = differingSwaps(cause).filter((name) => name !== PYTHON && !packages.includes(name));
  if (companions.length > 0 && (field === 'packages' || packages.length === 0))
    facts.push({ kind: 'companions', names: companions });
  return facts;
}

/** The packages that two experiments differ in, with `PYTHON`. */
export function differingSwaps({ failing, passing }: Pick<Cause, 'failing' | 'passing'>): string[] {
  const [bad = {}, good = {}] = [failing, passing].map(
    ({ conditions }): Record<string, unknown> => ({ ...conditions.packages, [PYTHON]: conditions.interpreter }),
  );
  return Object.keys({ ...bad, ...good }).filter((name) => bad[name] !== good[name]);
}

/** What kept a side from trying the other's version. */
export function obstacleTo({ test }: Target, { swaps }: Pick<End, 'swaps'>, name: string): Fact | undefined {
  if (swaps?.unfaithfulFor.has(test.id)) return { kind: 'unfaithful-environment' };
  const text = swaps?.obstacles.get(name);
  return text ? { kind: 'quoted', text } : undefined;
}

/** Without a `version`, it is not installed. */
export function versionIn(receipt: Receipt, name: string): { name: string; version?: string } {
  if (name !== PYTHON) return { name, version: versionOf(receipt.packages?.versions ?? {}, name) };
  const { interpreter, python_build: build } = receipt;
  return {
    name: interpreter?.implementation ?? 'Python',
    version: build?.version ?? interpreter?.version ?? 'unknown',
  };
}

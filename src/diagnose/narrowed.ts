import { compareReceipts, differingPackages, type Receipt } from '../receipt/index.ts';
import { listed } from '../text/words.ts';
import { fieldsOf } from './describe.ts';
import type { Explanation } from './findings.ts';
import { type Footing, type Premise, recipeOf, sharedSeed } from './premise.ts';
import { type Search, setupOf } from './search.ts';
import type { Subject } from './subject.ts';

/** Called during every test, whatever the test does. */
const PYTESTS_OWN = /^(?:pytest|pluggy|iniconfig|pygments|exceptiongroup)$/;

/** As a cause, one field speaks for others. */
const COVERED_BY: Record<string, string> = {
  python_build: 'interpreter',
  sys_path: 'interpreter',
  plugins: 'packages',
  lock: 'packages',
};

/** The answer for a test that differs every time, whatever is moved. */
export async function narrowed(subject: Subject, premise: Premise, searches: Search[]): Promise<Explanation> {
  const { failing } = premise;
  const causes = remaining(premise, searches);
  const cleared = [...sharedSeed(premise), ...fieldsOf(searches.flatMap(({ made }) => made))];
  const ruledOut = cleared.filter((field) => !causes.includes(field));
  const recipe = {
    ...recipeOf(premise),
    local: failing.where === 'local' ? { base: failing.base, moves: [] } : undefined,
  };
  if (causes.length === 0) {
    const detail =
      'it differs every time, and no difference in the receipts accounts for that: look outside the project, at files, programs and services';
    return { kind: 'unexplained', causes, detail, ruledOut, recipe };
  }
  const packages = causes.includes('packages') ? await packagesUsed(subject, premise) : undefined;
  const values = causes.map((field) =>
    packages && field === 'packages' ? describePackages(packages, premise) : describeField(field, premise),
  );
  return { kind: 'narrowed', causes, detail: `cannot be moved: ${values.join('; ')}`, packages, ruledOut, recipe };
}

/** The differences that no experiment has cleared. */
export function remaining(premise: Premise, searches: Search[]): string[] {
  const made = searches.flatMap((each) => each.made);
  const cleared = [...fieldsOf(made), 'listing_order'];
  if (cleared.includes('env:PYTHONPATH') && alignedSysPath(premise, searches)) cleared.push('sys_path');
  const left = differing(premise.passing.receipt, premise.failing.receipt).filter((id) => !cleared.includes(id));
  const exactly = fieldsOf(made.filter((move) => !move.approximate));
  const suspects = fieldsOf(searches.flatMap(({ setAside }) => setAside)).filter((field) => !exactly.includes(field));
  return [...new Set([...left.map((id) => COVERED_BY[id] ?? id), ...suspects])];
}

/** Moving PYTHONPATH can mend sys_path on the way. */
function alignedSysPath({ failing, passing }: Premise, searches: Search[]): boolean {
  const alike = (one: Receipt, other: Receipt) => !differing(one, other).includes('sys_path');
  return searches.some(
    ({ aligned }) => aligned && (alike(aligned, failing.receipt) || alike(passing.receipt, aligned)),
  );
}

function differing(one: Receipt, other: Receipt): string[] {
  return compareReceipts(one, other).fields.flatMap(({ id, status }) => (status === 'differs' ? id : []));
}

/** The differing packages whose code ran during the test; failing that, those that the run imported. */
async function packagesUsed({ lab, test }: Subject, { failing, passing }: Premise): Promise<string[]> {
  const names = differingPackages(passing.receipt.packages?.versions ?? {}, failing.receipt.packages?.versions ?? {});
  const called: string[] = [];
  for (const footing of [failing, passing]) {
    const trial = await lab.trial({
      ...setupOf(footing, []),
      probe: { tracePackages: true },
      label: 'watching which packages are called',
    });
    called.push(...(trial.packages.get(trial.results.get(test.id)?.id ?? '') ?? []));
  }
  const imported = [failing, passing].flatMap(({ receipt }) => receipt.packages?.imported ?? []);
  const used = names.filter((name) => called.includes(name) && !PYTESTS_OWN.test(name));
  return used.length > 0 ? used : names.filter((name) => imported.includes(name));
}

function describePackages(packages: string[], { failing, passing }: Premise): string {
  if (packages.length === 0) return 'it calls none of the packages that differ';
  const version = ({ receipt }: Footing, name: string) => receipt.packages?.versions[name] ?? 'none';
  const pairs = packages.map((name) => `${name} (${version(passing, name)} against ${version(failing, name)})`);
  return `it uses ${listed(pairs)}`;
}

function describeField(field: string, { failing, passing }: Premise): string {
  const rows = compareReceipts(passing.receipt, failing.receipt).fields;
  const row = rows.find(({ id, status }) => status === 'differs' && (COVERED_BY[id] ?? id) === field);
  return row && row.local !== row.remote ? `${row.local} against ${row.remote}` : `${field} differs`;
}

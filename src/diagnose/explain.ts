import { countOutcomes } from '../outcomes/index.ts';
import { compareReceipts, differingPackages, type Move } from '../receipt/index.ts';
import type { Finding } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { arenasOf, movesBetween } from './arenas.ts';
import type { Context } from './contexts.ts';
import { causeFields, describeCause, fieldsOf } from './describe.ts';
import {
  establish,
  type Footing,
  firstSeed,
  isRandom,
  type Party,
  type Premise,
  SEEDS_TRIED,
  unchanged,
} from './premise.ts';
import type { Recipe } from './reproduce.ts';
import { type Cause, isSeen, type Search, search, setupOf } from './search.ts';
import { confirm, type Subject, sample } from './subject.ts';

export type Explanation = Pick<Finding, 'kind' | 'causes' | 'detail'> & Partial<Finding> & { recipe?: Recipe };

export interface Inquiry {
  subject: Subject;
  failing: Party;
  passing: Party;
  contexts: Context[];
  /** What the first runs showed, by side. */
  counts: NonNullable<Finding['counts']>;
  /** What is known so far, for when the experiments are cut short. */
  progress: string;
}

/** Called during every test, whatever the test does. */
const PYTESTS_OWN = /^(?:pytest|pluggy|iniconfig|pygments|exceptiongroup)$/;

/** As a cause, one field speaks for others. */
const COVERED_BY: Record<string, string> = {
  python_build: 'interpreter',
  sys_path: 'interpreter',
  plugins: 'packages',
  lock: 'packages',
};

/** Why one test has another outcome on the other side. It gets one confirmation, so chance gets one try. */
export async function explain(inquiry: Inquiry): Promise<Explanation> {
  const { subject } = inquiry;
  const premise = await establish(subject, inquiry.failing, inquiry.passing, inquiry.contexts);
  if (!premise) return flaky(inquiry, undefined);
  inquiry.progress = 'it differed again on a rerun';
  const searches: Search[] = [];
  let mended = false;
  for (const arena of arenasOf(premise)) {
    if (arena.mends && mended) break;
    // A copy is only evidence if it behaves like the original.
    if (arena.base.copy && !(await isSeen(subject, arena, arena.mends ? 'bad' : 'good'))) continue;
    mended = arena.mends;
    // Taking away what the passing side cannot do without would hide a mend on this one.
    const needed = fieldsOf(searches.flatMap(({ setAside }) => setAside));
    const moves = arena.moves.filter(({ approximate, field }) => !(approximate && needed.includes(field)));
    const found = await search(subject, { ...arena, moves });
    if (found.cause) {
      inquiry.progress = `${listed(causeFields(found.cause))} is suspected, and not confirmed`;
      const holds = await confirm(subject, found.cause.failing, found.cause.passing);
      return holds ? confirmed(premise, found.cause, searches) : flaky(inquiry, premise);
    }
    searches.push(found);
  }
  const holds = await confirm(subject, setupOf(premise.failing, []), setupOf(premise.passing, []));
  return holds ? narrowed(subject, premise, searches) : flaky(inquiry, premise);
}

function confirmed(premise: Premise, cause: Cause, earlier: Search[]): Explanation {
  const { failing, passing, context } = premise;
  const causes = causeFields(cause);
  const rows = compareReceipts(passing.receipt, failing.receipt).fields;
  const notes = [describeCause(cause, rows)];
  // The same values were given to the passing side and did not break it.
  const triedThere = fieldsOf(earlier.flatMap(({ made }) => made.filter((move) => !move.approximate)));
  const unmoved = remaining(premise, earlier).filter((field) => !field.startsWith('env:') && !causes.includes(field));
  if (
    cause.arena.mends &&
    causes.every((field) => triedThere.includes(field) && !/^env:|^cwd$|^ignored_file$/.test(field))
  ) {
    notes.push(
      `it takes something else on ${failing.side.name} as well${unmoved.length > 0 ? `: ${listed(unmoved, 5)}` : ''}`,
    );
  }
  if (!cause.ruledOut) notes.push('another difference changes it too');
  const exact = (moves: Move[]) => moves.filter((move) => causes.includes(move.field) && !move.approximate);
  const local = failing.where === 'local' ? failing : passing;
  return {
    kind: 'confirmed',
    causes,
    detail: notes.join('; '),
    polluters: cause.polluters,
    needs: cause.needs?.length ? cause.needs : undefined,
    ruledOut: [...sharedSeed(premise), ...fieldsOf(cause.ruledOut ?? [])].filter((field) => !causes.includes(field)),
    recipe: {
      ...recipeOf(premise),
      ordered: causes.includes('order'),
      select: causes.includes('order') ? cause.failing.conditions.select : context[failing.where],
      // Where this machine is the failing side, naming its values makes the line work on others too.
      local:
        local === failing
          ? { base: local.base, moves: exact(movesBetween({ ...passing, where: 'local' }, failing)), optional: true }
          : cause.arena.side === local.side
            ? { base: local.base, moves: cause.moves }
            : undefined,
    },
  };
}

async function narrowed(subject: Subject, premise: Premise, searches: Search[]): Promise<Explanation> {
  const causes = remaining(premise, searches);
  const ruledOut = [...sharedSeed(premise), ...fieldsOf(searches.flatMap(({ made }) => made))].filter(
    (field) => !causes.includes(field),
  );
  const { failing } = premise;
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
  const rows = compareReceipts(premise.passing.receipt, failing.receipt).fields;
  const version = ({ receipt }: Footing, name: string) => receipt.packages?.versions[name] ?? 'none';
  const values = causes.flatMap((field) => {
    if (field === 'packages' && packages?.length === 0) return 'it calls none of the packages that differ';
    if (field === 'packages')
      return `it uses ${listed((packages ?? []).map((name) => `${name} (${version(premise.passing, name)} against ${version(failing, name)})`))}`;
    const row = rows.find(({ id, status }) => status === 'differs' && (COVERED_BY[id] ?? id) === field);
    return row && row.local !== row.remote ? `${row.local} against ${row.remote}` : `${field} differs`;
  });
  return { kind: 'narrowed', causes, detail: `cannot be moved: ${values.join('; ')}`, packages, ruledOut, recipe };
}

async function flaky(inquiry: Inquiry, premise: Premise | undefined): Promise<Explanation> {
  const { subject, failing, passing, contexts } = inquiry;
  const counts = { ...inquiry.counts };
  for (const party of premise ? [premise.failing, premise.passing] : [failing, passing]) {
    const setup =
      'base' in party
        ? setupOf(party as Footing, [])
        : unchanged(party, contexts[0] as Context, firstSeed(failing, passing));
    const before = Object.entries(counts[party.side.name] ?? {}).flatMap(([outcome, times]) =>
      Array(times).fill(outcome),
    );
    counts[party.side.name] = countOutcomes([...before, ...(await sample(subject, setup))]);
  }
  const varied = Object.values(counts).some((side) => Object.keys(side).length > 1);
  const seeds =
    !premise && [failing, passing].some(({ receipt }) => isRandom(receipt))
      ? `; none of ${SEEDS_TRIED} hash seeds settles it`
      : '';
  const detail = varied ? `it varies with nothing changed${seeds}` : `it varied between runs of one experiment${seeds}`;
  return { kind: 'flaky', causes: [], detail, counts };
}

/** The differences that no experiment has cleared. */
function remaining({ failing, passing }: Premise, searches: Search[]): string[] {
  const differing = (one = passing.receipt, other = failing.receipt) =>
    compareReceipts(one, other).fields.flatMap(({ id, status }) => (status === 'differs' ? id : []));
  const made = searches.flatMap((each) => each.made);
  const cleared = fieldsOf(made);
  const exactly = fieldsOf(made.filter((move) => !move.approximate));
  const suspects = fieldsOf(searches.flatMap(({ setAside }) => setAside)).filter((field) => !exactly.includes(field));
  // A move can mend a second field on the way, as PYTHONPATH does sys_path.
  const aligned = searches.flatMap(({ aligned: receipt }) => receipt ?? []);
  const mendedOnTheWay = (id: string) =>
    id === 'sys_path' &&
    aligned.some(
      (receipt) =>
        !differing(receipt, failing.receipt).includes(id) || !differing(passing.receipt, receipt).includes(id),
    ) &&
    cleared.includes('env:PYTHONPATH');
  const left = differing().filter((id) => !cleared.includes(id) && !mendedOnTheWay(id) && id !== 'listing_order');
  return [...new Set([...left.map((id) => COVERED_BY[id] ?? id), ...suspects])];
}

/** One seed on both sides, and still the two outcomes. */
function sharedSeed({ failing, passing }: Premise): string[] {
  const [seed, other] = [failing, passing].map(({ base }) => base.env?.PYTHONHASHSEED);
  return seed && seed === other ? ['hashseed'] : [];
}

function recipeOf({ context, failing }: Premise): Recipe {
  return {
    side: failing.side,
    base: failing.base,
    select: context[failing.where],
    suite: context.suite,
    ordered: false,
  };
}

/** The differing packages whose code ran during the test; failing that, those that the run imported. */
async function packagesUsed({ lab, test }: Subject, { failing, passing }: Premise): Promise<string[]> {
  const differing = differingPackages(
    passing.receipt.packages?.versions ?? {},
    failing.receipt.packages?.versions ?? {},
  );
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
  const used = differing.filter((name) => called.includes(name) && !PYTESTS_OWN.test(name));
  return used.length > 0 ? used : differing.filter((name) => imported.includes(name));
}

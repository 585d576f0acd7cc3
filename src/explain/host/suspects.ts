import { servicesOf } from '../../experiment/index.ts';
import { groupBy } from '../../group-by.ts';
import { PYTHON, pythonOf, versionIn } from '../../packages/index.ts';
import { compareReceipts, differingPackages, type Move, type Receipt } from '../../receipt/index.ts';
import { sharedSeed, startsClean } from '../baselines.ts';
import { usedBy, usesOf } from '../leads.ts';
import type { Answer, Attempt, Fact, Pair } from '../problem.ts';
import {
  type Cause,
  causeFields,
  fieldsOf,
  isMadeEqual,
  isOnlyPartlyMoved,
  isPathLike,
  keyOf,
  namesOf,
  type Target,
} from '../search/index.ts';
import { obstacleTo } from '../swaps.ts';
import { missingModule } from './missing-module.ts';
import { type Slowness, tookLonger } from './speed.ts';
import { leadFact, openLeads, pluginFacts } from './traces.ts';

const LEADS_SHOWN = 5;

/** A move of these can take effect and still leave the sides unlike: a path leads to other files on another host. */
const NEVER_EXACT = /^env:|^cwd$|^ignored_file$/;

/** As a cause, one field speaks for others. */
const COVERED_BY: Record<string, string> = {
  python_build: 'interpreter',
  sys_path: 'interpreter',
  plugins: 'packages',
  lock: 'packages',
};

/** The answer for a test that differs every time, whatever is moved. */
export function narrowed(target: Target, attempt: Attempt & Pair, slowness?: Slowness): Answer {
  const { failing, passing, scope } = attempt;
  const { causes: suspected, packages, isCleared, withheld, rows, made } = suspectsAfter(attempt);
  const imported = failing.trial.results.get(target.test.id)?.failure?.imported ?? [];
  packages.sort((a, b) => Number(imported.includes(b)) - Number(imported.includes(a)));
  const uses = [passing, failing].map(({ trial }) => usesOf(target, trial));
  const services = servicesOf([passing.needs, failing.needs], uses);
  const missing = missingModule(target, attempt);
  const leads = openLeads(target, attempt, made, suspected.length > 0);
  const leadMoves = leads.map(({ move }) => move);
  // Compiled code and other programs read variables unseen, so the unread stay suspects.
  const read = [failing, passing].flatMap(({ trial }) =>
    usedBy(target, trial, 'variables').map((name) => `env:${name}`),
  );
  const unread = suspected.filter((id) => failing.trial.trace && id.startsWith('env:') && !read.includes(id));

  // The likeliest first.
  const causes = new Set<string>();
  const detail: Fact[] = [];
  const suspect = (fields: string[], ...facts: Fact[]) => {
    for (const field of fields) causes.add(field);
    detail.push(...facts);
  };
  if (services) suspect(['service'], { kind: 'service', services });
  if (missing?.file) suspect(['module'], { ...missing, mayBePackaged: packages.length > 0 });
  suspect(fieldsOf(leadMoves), ...leads.slice(0, LEADS_SHOWN).map(leadFact));
  if (leads.length > LEADS_SHOWN) detail.push({ kind: 'more-leads', count: leads.length - LEADS_SHOWN });
  if (slowness && tookLonger(target, attempt)) suspect(['speed'], slowness);
  const isPythonUntried = [failing, passing].every(({ swaps }) => swaps?.obstacles.has(PYTHON));
  for (const field of suspected.filter((id) => id !== 'service' && !unread.includes(id))) {
    const row = rows.find(({ cause }) => cause === field);
    if (!row && withheld.includes(field)) suspect([field]);
    else if (field === 'packages') suspect([field], ...untriedVersions(target, attempt, packages));
    else if (field === 'interpreter' && isPythonUntried)
      suspect([field], ...untriedVersions(target, attempt, [PYTHON]));
    else suspect([field], { kind: 'differs', field, row, passing: passing.side.name, failing: failing.side.name });
  }
  if (unread.length > 0) suspect(unread, { kind: 'unread', fields: unread });
  detail.push(...pluginFacts([...causes], packages, attempt));
  if (missing && !missing.file && packages.length === 0) detail.push(missing);
  if (withheld.length > 0) detail.push({ kind: 'withheld', fields: withheld });

  const ruledOut = [...sharedSeed(attempt), ...fieldsOf(made)].filter((id) => !causes.has(id) && isCleared(id));
  const { side, base, where } = failing;
  const local = where === 'local' ? { base, moves: [] } : undefined;
  const recipe = { side, base, select: base.select, suite: scope.suite, ordered: false, local };
  if (causes.size === 0) {
    const left: Fact = missing ?? { kind: ranInPlace(attempt) ? 'only-in-place' : 'nothing-touched' };
    return { kind: 'unexplained', causes: [], detail: [{ kind: 'no-suspect' }, left], ruledOut, recipe };
  }
  return {
    kind: 'narrowed',
    causes: [...causes],
    detail: [{ kind: 'suspects', facts: detail }],
    ...namesOf(leadMoves),
    services,
    packages: packages.length > 0 ? packages : undefined,
    ruledOut,
    recipe,
  };
}

/** The differences that no experiment has cleared. Among the packages, those that the run imported come first. */
export function suspectsAfter(attempt: Attempt & Pair) {
  const { failing, passing, broken, fixed } = attempt;
  const all = (key: 'made' | 'setAside' | 'withheld') => [broken, fixed].flatMap((each) => each?.[key] ?? []);
  const made = all('made');
  const clean = startsClean(attempt);
  const [passed, failed] = [
    [passing.trial.receipt, broken?.receipt],
    [failing.trial.receipt, fixed?.receipt],
  ].map((receipts) => receipts.flatMap((receipt) => (clean && receipt) || [])) as [Receipt[], Receipt[]];
  // The test still differed between two runs that were alike in this.
  const wasAlike = (read: (receipt: Receipt) => unknown) => passed.some((a) => failed.some((b) => read(a) === read(b)));
  const isCleared = (field: string) => isMadeEqual(field, passed, failed);

  const imported = [failing, passing].flatMap(({ receipt }) => receipt.packages?.imported ?? []);
  const packages = differingPackages(passing.receipt.packages?.versions ?? {}, failing.receipt.packages?.versions ?? {})
    .filter((name) => !wasAlike((receipt) => versionIn(receipt, name).version))
    .sort((a, b) => Number(imported.includes(b)) - Number(imported.includes(a)));

  // All that a receipt shows of these has been moved, so nothing points at them any more.
  const isFullyMoved = (id: string) => {
    if (id === 'interpreter' || id === 'python_build')
      return fieldsOf(made).includes('interpreter') && wasAlike(pythonOf);
    return id === 'listing_order' || (clean && isOnlyPartlyMoved(id) && fieldsOf(made).includes(id));
  };
  const rows = differingRows(attempt);
  const differing = rows.filter(({ id }) => !isFullyMoved(id) && !isCleared(id)).map(({ cause }) => cause);
  // A lead is a suspect by itself, and says nothing of the rest of its field.
  const ofFields = (moves: Move[]) => fieldsOf(moves.filter(({ conditions }) => !conditions.hide));
  const exactly = ofFields(made.filter((move) => !move.approximate));
  const setAside = ofFields(all('setAside')).filter((id) => !exactly.includes(id));
  const withheld = ofFields(all('withheld')).filter((id) => !isCleared(id));
  const service = servicesOf([failing.needs, passing.needs]) ? ['service'] : [];
  const causes = [...service, ...differing, ...setAside, ...withheld, 'packages'].filter(
    (id) => id !== 'packages' || packages.length > 0,
  );
  const place = causes.length > 0 && ranInPlace(attempt) ? ['cwd'] : [];
  return { causes: [...new Set([...causes, ...place])], packages, isCleared, withheld, rows, made };
}

/** Fixing the failing side shows that a value is needed there, not that it is enough. */
export function otherRequiredCauses(target: Target, attempt: Attempt & Pair, cause: Cause): Fact[] {
  if (cause.space.direction === 'break') return [];
  const { failing, passing } = attempt;
  const candidates = suspectsAfter({ ...attempt, fixed: undefined }).causes.filter(
    (field) => !field.startsWith('env:') && !causeFields(cause).includes(field),
  );
  const side = failing.side.name;
  const triedThere = attempt.first.made.filter((move) => !move.approximate).map(keyOf);
  const wasTried = (move: Move) => !NEVER_EXACT.test(move.field) && triedThere.includes(keyOf(move));
  if (cause.moves.every(wasTried)) return [{ kind: 'takes-more', side, candidates }];
  const [obstacle] = cause.moves.flatMap(({ part }) => (part && obstacleTo(target, passing, part)) || []);
  if (obstacle) return [{ kind: 'may-take-more', side, untriedOn: passing.side.name, obstacle }];
  // Unsetting a variable that both sides have may only switch off the code that fails.
  const isSetOnBoth = cause.moves.some(
    ({ field, approximate }) => approximate && field.startsWith('env:') && !isPathLike(field),
  );
  return isSetOnBoth && candidates.length > 0 ? [{ kind: 'may-only-lead', side, candidates }] : [];
}

/** Each suspect's two versions, grouped by what kept each side from trying the other's. */
function untriedVersions(target: Target, { failing, passing }: Pair, names: string[]): Fact[] {
  const sides = [passing, failing];
  return groupBy(names, (name) => sides.map((own) => obstacleTo(target, own, name))).map((group) => ({
    kind: 'untried-versions',
    sides: sides.map((own) => ({
      side: own.side.name,
      versions: group.map((name) => versionIn(own.receipt, name)),
      obstacle: obstacleTo(target, own, group[0]),
    })),
  }));
}

function ranInPlace({ failing, passing }: Pair): boolean {
  return !failing.base.copy || !passing.base.copy;
}

/** Each with the cause that speaks for it. Under the same Python, `sys.path` speaks for itself. */
function differingRows({ failing, passing }: Pair) {
  const rows = compareReceipts(passing.receipt, failing.receipt).fields.filter(({ status }) => status === 'differs');
  const isSamePython = !rows.some(({ id }) => id === 'interpreter' || id === 'python_build');
  return rows.map((row) => ({
    ...row,
    cause: row.id === 'sys_path' && isSamePython ? row.id : (COVERED_BY[row.id] ?? row.id),
  }));
}

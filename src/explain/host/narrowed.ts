import { PYTHON, pythonOf } from '../../packages/index.ts';
import { compareReceipts, differingPackages, type Move, type Receipt, versionOf } from '../../receipt/index.ts';
import { listed } from '../../text/words.ts';
import {
  type Explanation,
  fieldsOf,
  isMadeEqual,
  isOnlyPartlyMoved,
  namesOf,
  type Search,
  type Target,
} from '../search/index.ts';
import { type Baselines, recipeOf, sharedSeed, startsClean } from './baselines.ts';
import { describeMissing, missingModule } from './missing-module.ts';
import { describeServices, servicesOf } from './opening.ts';
import { describeSlowness, type Slowness, tookLonger } from './speed.ts';
import { describeLead, openLeads, pluginNotes, usesOf, variablesRead } from './traces.ts';
import { describeSuspects } from './versions.ts';

const LEADS_SHOWN = 5;

/** As a cause, one field speaks for others. */
const COVERED_BY: Record<string, string> = {
  python_build: 'interpreter',
  sys_path: 'interpreter',
  plugins: 'packages',
  lock: 'packages',
};

/** The answer for a test that differs every time, whatever is moved. */
export function narrowed(
  target: Target,
  baselines: Baselines,
  broken: Search,
  mended?: Search,
  slowness?: Slowness,
): Explanation {
  const { failing, passing } = baselines;
  const { causes: suspected, packages, isCleared, withheld } = suspectsAfter(baselines, broken, mended);
  const fields = suspected.filter((id) => id !== 'service');
  const services = servicesOf(
    [passing.needs, failing.needs],
    [passing, failing].map(({ trial }) => usesOf(target, trial)),
  );
  const imported = failing.trial.results.get(target.test.id)?.failure?.imported ?? [];
  packages.sort((a, b) => Number(imported.includes(b)) - Number(imported.includes(a)));
  const made = [...broken.made, ...(mended?.made ?? [])];
  const leads = openLeads(target, baselines, made, suspected.length === 0);
  const leadMoves = leads.map(({ move }) => move);
  const slow = slowness && tookLonger(target, baselines) ? slowness : undefined;
  // Compiled code and other programs read variables unseen, so the rest stay suspects.
  const read = [failing, passing].flatMap(({ trial }) => variablesRead(target, trial)).map((name) => `env:${name}`);
  const unread = fields.filter((id) => failing.trial.trace && id.startsWith('env:') && !read.includes(id));
  const likelier = fields.filter((id) => !unread.includes(id));
  const missing = missingModule(target, baselines);
  const aboutMissing = missing && describeMissing(missing, baselines, packages.length > 0);
  const first = [
    ...(services ? ['service'] : []),
    ...(missing?.file ? ['module'] : []),
    ...fieldsOf(leadMoves),
    ...(slow ? ['speed'] : []),
  ];
  const causes = [...new Set([...first, ...likelier, ...unread])];
  const moved = [...sharedSeed(baselines), ...fieldsOf(made)];
  const ruledOut = moved.filter((field) => !causes.includes(field) && isCleared(field));
  const recipe = {
    ...recipeOf(baselines),
    local: failing.where === 'local' ? { base: failing.base, moves: [] } : undefined,
  };
  if (causes.length === 0) {
    const where = ranInPlace(baselines)
      ? "no copy gives that outcome, so look at the project's own path, and at the temp folder"
      : 'nor does any program or file that it was seen to use, which leaves what compiled code or another program reads';
    const detail = `it differs every time, and no difference in the receipts accounts for that; ${aboutMissing ?? where}`;
    return { kind: 'unexplained', causes, detail, ruledOut, recipe };
  }
  const hasRow = (id: string) => differingRows(baselines).some(({ cause }) => cause === id);
  const described = likelier.filter((id) => !withheld.includes(id) || hasRow(id));
  const values = described.map((field) => {
    if (field === 'packages') return describeSuspects(target, baselines, packages);
    const isUntried = [failing, passing].every(({ swaps }) => swaps?.obstacles.has(PYTHON));
    return field === 'interpreter' && isUntried
      ? describeSuspects(target, baselines, [PYTHON])
      : describeField(field, baselines);
  });
  const names = listed(unread.map((id) => id.slice('env:'.length)));
  const suspects = [
    ...(services ? [describeServices(services)] : []),
    ...(missing?.file ? [aboutMissing] : []),
    ...leads.slice(0, LEADS_SHOWN).map(describeLead),
    ...(leads.length > LEADS_SHOWN ? [`${leads.length - LEADS_SHOWN} more like these`] : []),
    ...(slow ? [describeSlowness(slow, baselines)] : []),
    ...values,
    ...(unread.length > 0 ? [`${names}, which the test was not seen to read`] : []),
    ...pluginNotes(causes, baselines, packages),
    ...(missing && !missing.file && packages.length === 0 ? [aboutMissing] : []),
    ...(withheld.length > 0 ? [`not tried without --allow-side-effects: ${listed(withheld)}`] : []),
  ];
  const detail = `${packages.length + withheld.length > 0 ? 'suspects that no rerun has cleared' : 'suspects that twinrun cannot change'}: ${suspects.join('; ')}`;
  return {
    kind: 'narrowed',
    causes,
    detail,
    ...namesOf({ moves: leadMoves }),
    services,
    packages: packages.length > 0 ? packages : undefined,
    ruledOut,
    recipe,
  };
}

/** The differences that no experiment has cleared. Among the packages, those that the run imported come first. */
export function suspectsAfter(baselines: Baselines, broken: Search, mended?: Search) {
  const { failing, passing } = baselines;
  const made = [...broken.made, ...(mended?.made ?? [])];
  const clean = startsClean(baselines);
  const [passed, failed] = [
    [passing.trial.receipt, broken.receipt],
    [failing.trial.receipt, mended?.receipt],
  ].map((receipts) => receipts.flatMap((receipt) => (clean && receipt) || [])) as [Receipt[], Receipt[]];
  // The test still differed between two runs that were alike in this.
  const wasAlike = (read: (receipt: Receipt) => unknown) => passed.some((a) => failed.some((b) => read(a) === read(b)));
  const isCleared = (field: string) => isMadeEqual(field, passed, failed);

  const imported = [failing, passing].flatMap(({ receipt }) => receipt.packages?.imported ?? []);
  const packages = differingPackages(passing.receipt.packages?.versions ?? {}, failing.receipt.packages?.versions ?? {})
    .filter((name) => !wasAlike((receipt) => versionOf(receipt.packages?.versions ?? {}, name)))
    .sort((a, b) => Number(imported.includes(b)) - Number(imported.includes(a)));

  // All that a receipt shows of these has been moved, so nothing points at them any more.
  const isSpent = (id: string) => {
    if (id === 'interpreter' || id === 'python_build')
      return fieldsOf(made).includes('interpreter') && wasAlike(pythonOf);
    return id === 'listing_order' || (clean && isOnlyPartlyMoved(id) && fieldsOf(made).includes(id));
  };
  const rows = differingRows(baselines);
  const differing = rows.filter(({ id }) => !isSpent(id) && !isCleared(id)).map(({ cause }) => cause);
  // A lead is a suspect by itself, and says nothing of the rest of its field.
  const ofFields = (moves: Move[]) => fieldsOf(moves.filter(({ conditions }) => !conditions.hide));
  const exactly = ofFields(made.filter((move) => !move.approximate));
  const setAside = ofFields([...broken.setAside, ...(mended?.setAside ?? [])]).filter((id) => !exactly.includes(id));
  const withheld = ofFields([...(broken.withheld ?? []), ...(mended?.withheld ?? [])]).filter((id) => !isCleared(id));
  const service = servicesOf([failing.needs, passing.needs]) ? ['service'] : [];
  const causes = [...service, ...differing, ...setAside, ...withheld, 'packages'].filter(
    (id) => id !== 'packages' || packages.length > 0,
  );
  const place = causes.length > 0 && ranInPlace(baselines) ? ['cwd'] : [];
  return { causes: [...new Set([...causes, ...place])], packages, isCleared, withheld };
}

function ranInPlace({ failing, passing }: Baselines): boolean {
  return !failing.base.copy || !passing.base.copy;
}

/** Each with the cause that speaks for it. Under the same Python, `sys.path` speaks for itself. */
function differingRows({ failing, passing }: Baselines) {
  const rows = compareReceipts(passing.receipt, failing.receipt).fields.filter(({ status }) => status === 'differs');
  const isSamePython = !rows.some(({ id }) => id === 'interpreter' || id === 'python_build');
  return rows.map((row) => ({
    ...row,
    cause: row.id === 'sys_path' && isSamePython ? row.id : (COVERED_BY[row.id] ?? row.id),
  }));
}

function describeField(field: string, baselines: Baselines): string {
  const { failing, passing } = baselines;
  const row = differingRows(baselines).find(({ cause }) => cause === field);
  if (row?.id === 'sys_path' && row.details?.length) {
    const entries = row.details.map(({ local, remote }) =>
      remote === '-' ? `${local} only on ${passing.side.name}` : `${remote} only on ${failing.side.name}`,
    );
    return `sys.path has ${listed(entries)}`;
  }
  if (!row || row.local === row.remote) return `${field} differs`;
  return `${row.local} on ${passing.side.name} against ${row.remote} on ${failing.side.name}`;
}

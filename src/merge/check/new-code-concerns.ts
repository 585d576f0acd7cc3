import type { ProvedChange, ProvedTest } from '../../result/index.ts';
import { listed, plural } from '../../text/words.ts';
import {
  type Change,
  functionOf,
  isForced,
  isOpaque,
  type Proof,
  type Survey,
  type Test,
  unprovedName,
} from '../prove/index.ts';
import type { Raised } from './concerns.ts';
import { placeOf } from './places.ts';
import { fromRoot } from './successors.ts';

/** What a proof holds against the patch's own tests and functions. `open` are changes that a rerun might settle. */
export function newCodeConcerns(
  survey: Survey,
  proof: Proof,
  isSubset: boolean,
): { raised: Raised[]; open: ProvedChange[]; unproved: string[] } {
  const theater = [...proof.tests].flatMap(([test, rated]): Raised[] => {
    const why = whyTheater(test, rated, survey.inventory.changes);
    return why ? [{ kind: 'theater', detail: `It ${why}.`, test: test.id, ...placeOf(test, survey.patch) }] : [];
  });
  // Its tests may be among those that were left out.
  const isOutside = ({ ran }: Change) => isSubset && !ran;
  const outside = [...proof.changes].filter(([change, { status }]) => status !== 'noticed' && isOutside(change));
  const changes = [...proof.changes].filter(([change]) => !isOutside(change));
  const unnoticed = changes
    .filter(([, { status }]) => status === 'unnoticed')
    .map(([change, { reason }]): Raised => {
      const place = { file: change.file, line: change.first };
      // A changed number or message is one line, and a test for each would only repeat it.
      if (change.kind !== 'function')
        return { kind: 'untested-line', detail: `No test fails with the old value of ${change.name}.`, ...place };
      return {
        kind: 'unnoticed',
        detail: `No test notices when ${change.name} is broken: ${reason}.${change.ran ? '' : notRun(survey)}`,
        ...place,
      };
    });
  const unknown = changes.filter(([, { status }]) => status === 'unknown');
  const open = unknown.filter(([change]) => isOpen(change, survey, proof));
  return {
    raised: [...theater, ...unnoticed, ...passesOnBase(survey, proof)],
    open: open.map(([, rated]) => rated),
    unproved: [
      ...outside.map(([change]) => unprovedName(change, 'no test of this subset calls it')),
      ...unknown.filter((each) => !open.includes(each)).map(([change, { reason }]) => unprovedName(change, reason)),
      ...survey.inventory.unreadable.map(({ file }) => `${file} (Python cannot parse it)`),
    ],
  };
}

/** The test for a function may be there, and need a package or a marker. */
function notRun({ run, patch }: Survey): string {
  const isEdited = (id: string) => {
    const [file, ...names] = functionOf(fromRoot(id, run)).split('::');
    const edited = patch.edits.find((edit) => edit.file === file)?.edited;
    return !!edited && (names.length === 0 || Object.hasOwn(edited, names.join('.')));
  };
  const left = [...run.tests.values()].filter(({ id, outcome }) => /skipped|deselected/.test(outcome) && isEdited(id));
  return left.length > 0 ? ` These new tests did not run here: ${listed(left.map(({ id }) => id))}.` : '';
}

/** The faults of a test that an edit has taken nothing from are older than the patch. */
function whyTheater(test: Test, { verdict, reason, flags, onBase }: ProvedTest, changes: Change[]): string | undefined {
  if ((test.newness !== 'new' && test.newness !== 'weaker') || test.outcome !== 'passed') return undefined;
  if (isForced(test)) return 'fails or never runs, though pytest reports it as passed';
  if (flags.includes('swallowed-assert')) return 'catches and drops an assert';
  if (flags.includes('mocks-itself')) return 'calls its own mock in place of the changed function';
  if (flags.includes('reads-source')) return 'only reads the source';
  if (verdict === 'theater') return reason;
  // A test for "this no longer raises" or "this input is valid" needs no check.
  const isAccepted = changes.some(({ onlyRefuses, callers }) => onlyRefuses && callers.has(test));
  const countsOnErrors = onBase === 'fails' || verdict === 'bites' || isAccepted || isOpaque(test);
  return flags.includes('no-check') && !countsOnErrors ? 'has no check' : undefined;
}

/** A break that makes tests hang, or a module fail to load, gives no answer however often it is tried. */
function isOpen(change: Change, { inventory }: Survey, { results }: Proof): boolean {
  const isUnsteady = (test: Test) =>
    results.flaky.has(test) ? change.callers.has(test) || isOpaque(test) : results.doubt(change, test) === 'dependent';
  return !results.triedByAll.has(change) || inventory.tests.some(isUnsteady);
}

function passesOnBase(survey: Survey, { tests, changes }: Proof): Raised[] {
  const [first, ...rest] = [...tests.keys()].filter(({ onBase }) => onBase);
  if (!first || changes.size === 0 || [first, ...rest].some(({ onBase }) => onBase !== 'passes')) return [];
  const others =
    rest.length > 0
      ? `, as ${rest.length > 1 ? 'do' : 'does'} ${plural(rest.length, 'other new or changed test')}`
      : '';
  const detail = `It passes without the patch too${others}, so no test shows what the patch changes.`;
  return [{ kind: 'passes-on-base', detail, test: first.id, ...placeOf(first, survey.patch) }];
}

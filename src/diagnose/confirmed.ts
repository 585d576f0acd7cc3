import { Stopped } from '../experiment/index.ts';
import { compareReceipts, type Move } from '../receipt/index.ts';
import { listed } from '../text/words.ts';
import { movesBetween } from './arenas.ts';
import { causeFields, describeCause, fieldsOf, isPathLike, orderFacts } from './describe.ts';
import type { Explanation } from './findings.ts';
import { remaining } from './narrowed.ts';
import { type Premise, recipeOf, sharedSeed } from './premise.ts';
import type { Recipe } from './reproduce.ts';
import { type Cause, type Search, setupOf } from './search.ts';
import { type Sighting, type Subject, sightingIn } from './subject.ts';

/** A move of these can take effect and still leave the sides unlike: a path leads to other files on another host. */
const NEVER_EXACT = /^env:|^cwd$|^ignored_file$/;

/** The answer for a cause that has passed its confirmation. `earlier` are the searches that found none. */
export async function confirmed(
  subject: Subject,
  premise: Premise,
  cause: Cause,
  earlier: Search[],
): Promise<Explanation> {
  const causes = causeFields(cause);
  const rows = compareReceipts(premise.passing.receipt, premise.failing.receipt).fields;
  const { cleared, isAlone } = await othersBeside(subject, premise, cause);
  const notes = [
    describeCause(cause, rows),
    ...accomplices(premise, cause, earlier),
    ...(isAlone ? [] : ['another difference changes it too']),
  ];
  return {
    kind: 'confirmed',
    causes,
    detail: notes.join('; '),
    ...orderFacts(cause),
    ruledOut: [...sharedSeed(premise), ...fieldsOf(cleared)].filter((field) => !causes.includes(field)),
    recipe: recipeFor(premise, cause),
  };
}

/**
 * What the other differences do. The passing side never gets a hidden value or a package, so that it bears
 * all the other moves says nothing of those. Only the failing side, with the causes undone, can clear them.
 */
async function othersBeside(
  subject: Subject,
  premise: Premise,
  cause: Cause,
): Promise<{ cleared: Move[]; isAlone: boolean }> {
  const { ruledOut, arena } = cause;
  if (!ruledOut || arena.mends) return { cleared: ruledOut ?? [], isAlone: !!ruledOut };
  const back = movesBetween(premise.failing, premise.passing).filter(({ conditions }) => !conditions.copy);
  const undone = await withCausesUndone(subject, premise, fieldsOf(cause.moves), back);
  if (undone === 'good') return { cleared: [...ruledOut, ...back], isAlone: true };
  return { cleared: ruledOut.filter(({ approximate }) => !approximate), isAlone: undone === undefined };
}

/** Undefined where they cannot be undone there. */
async function withCausesUndone(
  subject: Subject,
  { failing }: Premise,
  fields: string[],
  back: Move[],
): Promise<Sighting | undefined> {
  const undo = back.filter(({ field, approximate }) => fields.includes(field) && !approximate);
  if (fieldsOf(undo).length < fields.length) return undefined;
  try {
    const trial = await subject.lab.trial(setupOf(failing, undo));
    const { receipt } = trial;
    if (!receipt || !undo.every((move) => move.took(receipt))) return undefined;
    const sighting = sightingIn(subject, trial);
    // The local HOME or PATH leads nowhere on a host, so its failing to mend shows no second cause.
    return sighting !== 'good' && fields.some(isPathLike) ? undefined : sighting;
  } catch (error) {
    if (error instanceof Stopped) return undefined;
    throw error;
  }
}

/** Mending the failing side shows that a value is needed there, not that it is enough. */
function accomplices(premise: Premise, cause: Cause, earlier: Search[]): string[] {
  if (!cause.arena.mends) return [];
  const causes = causeFields(cause);
  const unmoved = remaining(premise, earlier).filter((field) => !field.startsWith('env:') && !causes.includes(field));
  const candidates = unmoved.length > 0 ? `: ${listed(unmoved, 5)}` : '';
  const elsewhere = `something else on ${premise.failing.side.name}`;
  const triedThere = fieldsOf(earlier.flatMap(({ made }) => made.filter((move) => !move.approximate)));
  if (causes.every((field) => triedThere.includes(field) && !NEVER_EXACT.test(field)))
    return [`it takes ${elsewhere} as well${candidates}`];
  // Unsetting a variable that both sides have may only switch off the code that fails.
  const setOnBoth = cause.moves.some(
    ({ field, approximate }) => approximate && field.startsWith('env:') && !isPathLike(field),
  );
  return setOnBoth && candidates ? [`both sides set it, so it may only lead to ${elsewhere}${candidates}`] : [];
}

function recipeFor(premise: Premise, cause: Cause): Recipe {
  const recipe = { ...recipeOf(premise), local: localRecipe(premise, cause) };
  return causeFields(cause).includes('order')
    ? { ...recipe, ordered: true, select: cause.failing.conditions.select }
    : recipe;
}

function localRecipe({ failing, passing }: Premise, cause: Cause): Recipe['local'] {
  if (failing.where !== 'local') return cause.arena.mends ? undefined : { base: passing.base, moves: cause.moves };
  // Where this machine is the failing side, naming its values makes the line work on others too.
  const causes = causeFields(cause);
  const own = movesBetween({ ...passing, where: 'local' }, failing);
  const moves = own.filter(({ field, approximate }) => causes.includes(field) && !approximate);
  return { base: failing.base, moves, optional: true };
}

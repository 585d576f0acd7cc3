import { compareReceipts, type Move } from '../../receipt/index.ts';
import { listed } from '../../text/words.ts';
import {
  type Cause,
  causeFields,
  describeCause,
  type Explanation,
  fieldsOf,
  isPathLike,
  keyOf,
  type Recipe,
  type Search,
  type Target,
} from '../search/index.ts';
import { type Baselines, recipeOf, sharedSeed, startsClean } from './baselines.ts';
import { movesBetween } from './moves.ts';
import { suspectsAfter } from './narrowed.ts';
import type { OtherCauses } from './other-causes.ts';
import type { Bisected } from './releases.ts';
import { describeSlowness, type Slowness } from './speed.ts';
import { notesOn } from './traces.ts';
import { describeVersions, factsOf, obstacleTo } from './versions.ts';

/** A move of these can take effect and still leave the sides unlike: a path leads to other files on another host. */
const NEVER_EXACT = /^env:|^cwd$|^ignored_file$/;

/** The answer for a cause that has passed its confirmation. `broken` is the search on the passing side. */
export function confirmed(
  target: Target,
  baselines: Baselines,
  cause: Bisected,
  broken: Search,
  { alternatives, cleared, hasMore }: OtherCauses,
  slowness?: Slowness,
): Explanation {
  const rows = compareReceipts(baselines.passing.receipt, baselines.failing.receipt).fields;
  const partsOf = (each: Bisected) => ({
    ...factsOf(each),
    detail: [
      describeCause(each, rows, describeVersions(each, baselines)),
      ...notesOn(target, each, baselines),
      ...(slowness && causeFields(each).includes('speed') ? [describeSlowness(slowness, baselines)] : []),
    ].join('; '),
    releases: each.releases,
  });
  const first = partsOf(cause);
  const blamed = [cause, ...alternatives].flatMap(({ moves }) => fieldsOf(moves));
  if (blamed.includes('program')) blamed.push('env:PATH');
  const ruledOut = startsClean(baselines) ? [...new Set([...sharedSeed(baselines), ...cleared])] : [];
  const notes = [
    ...accomplices(target, baselines, cause, broken),
    ...(hasMore ? ['another difference changes it too'] : []),
  ];
  return {
    kind: 'confirmed',
    ...first,
    detail: [first.detail, ...notes].join('; '),
    alternatives: alternatives.length > 0 ? alternatives.map(partsOf) : undefined,
    ruledOut: ruledOut.filter((field) => !blamed.includes(field)),
    recipe: recipeFor(baselines, cause),
  };
}

/** Mending the failing side shows that a value is needed there, not that it is enough. */
function accomplices(target: Target, baselines: Baselines, cause: Cause, broken: Search): string[] {
  if (!cause.space.mends) return [];
  const causes = causeFields(cause);
  const unmoved = suspectsAfter(baselines, broken).causes.filter(
    (field) => !field.startsWith('env:') && !causes.includes(field),
  );
  const candidates = unmoved.length > 0 ? `: ${listed(unmoved, 5)}` : '';
  const elsewhere = `something else on ${baselines.failing.side.name}`;
  const triedThere = broken.made.filter((move) => !move.approximate).map(keyOf);
  const wasTried = (move: Move) => !NEVER_EXACT.test(move.field) && triedThere.includes(keyOf(move));
  if (cause.moves.every(wasTried)) return [`it takes ${elsewhere} as well${candidates}`];
  const [obstacle] = cause.moves.flatMap(({ part }) => (part && obstacleTo(target, baselines.passing, part)) || []);
  if (obstacle) return [`it may take ${elsewhere} as well (not tried on ${baselines.passing.side.name}: ${obstacle})`];
  // Unsetting a variable that both sides have may only switch off the code that fails.
  const setOnBoth = cause.moves.some(
    ({ field, approximate }) => approximate && field.startsWith('env:') && !isPathLike(field),
  );
  return setOnBoth && candidates ? [`both sides set it, so it may only lead to ${elsewhere}${candidates}`] : [];
}

function recipeFor(baselines: Baselines, cause: Cause): Recipe {
  const recipe = { ...recipeOf(baselines), local: localRecipe(baselines, cause) };
  return causeFields(cause).includes('order')
    ? { ...recipe, ordered: true, select: cause.failing.conditions.select }
    : recipe;
}

function localRecipe({ failing, passing }: Baselines, cause: Cause): Recipe['local'] {
  if (failing.where !== 'local') return cause.space.mends ? undefined : { base: passing.base, moves: cause.moves };
  // Where this machine is the failing side, naming its values makes the line work on others too.
  const causes = causeFields(cause);
  const own = movesBetween({ ...passing, where: 'local' }, failing);
  const moves = own.filter(({ field, approximate }) => causes.includes(field) && !approximate);
  return { base: failing.base, moves, optional: true };
}

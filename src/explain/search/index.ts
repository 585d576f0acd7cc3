export { confirm, confirmCause, countOutcomesOf } from './confirm.ts';
export { causeFields, describeCause, fieldsOf, isPathLike, namesOf, orderFacts } from './describe.ts';
export { type Answered, type Explanation, toFindings } from './findings.ts';
export { isLoggedFailure } from './logged-failure.ts';
export { minimise } from './minimise.ts';
export { orderMove } from './polluters.ts';
export type { Printer, Recipe } from './reproduce.ts';
export { isMadeEqual, isOnlyPartlyMoved } from './ruled-out.ts';
export {
  type Cause,
  causeOf,
  experimentOf,
  keyOf,
  type Search,
  type SearchSpace,
  search,
  unlessItVaries,
  usableMoves,
  without,
} from './search.ts';
export { isRandom, SEEDS_TRIED, seedThatGives } from './seeds.ts';
export { hasSameMessage, isLeftOut, observe, type Reading, readingIn, type Target, Varies } from './target.ts';

export { CONFIRMING_RUNS, confirm, confirmCause, isAlways } from './confirm.ts';
export { causeFields, fieldsOf, isPathLike, namesOf } from './fields.ts';
export { isSurelyLogged, learnFrom } from './logged-failure.ts';
export { minimise } from './minimise.ts';
export { orderMove } from './polluters.ts';
export {
  type Cause,
  causeOf,
  type Direction,
  experimentOf,
  keyOf,
  type Search,
  type SearchSpace,
  STARTS_AS,
  search,
  usableMoves,
  without,
} from './search.ts';
export {
  failuresSoFar,
  hasSameMessage,
  isLeftOut,
  observe,
  type Reading,
  readingIn,
  type Target,
  unlessItVaries,
} from './target.ts';

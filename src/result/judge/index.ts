export { countsOf, type Evidence, EXIT_ROW, failedOutsideTests, faultOf, hasFailure, verdictOf } from './evidence.ts';
export { judge, refusalOf } from './judge.ts';

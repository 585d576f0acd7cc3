export { functionOf } from './cases.ts';
export type { Break, Edit, Statement } from './edits.ts';
export type { Green } from './green.ts';
export {
  type Change,
  fileOf,
  isForced,
  isInert,
  isOpaque,
  isVacuous,
  readsSource,
  type Test,
  unprovedName,
} from './inventory.ts';
export { reverted } from './on-base.ts';
export { refusedIn } from './opening.ts';
export { type Patch, readPatch, touchedPaths } from './patch.ts';
export { breakFunctions, type Proof, proofParts, prove, whyUnfinished } from './prove.ts';
export { type Survey, type SurveyOptions, surveyPatch } from './survey.ts';

export { type TestEvent, testEventSchemas } from './events.ts';
export { OutcomeFold, type Outcomes } from './fold.ts';
export { addRepeat, type Joined, joinedSchema, joinOutcomes, type TestRow, varies } from './join.ts';
export { junitNames, junitTests } from './junit.ts';
export {
  type BriefFailure,
  brief,
  briefFailureSchema,
  type Counts,
  countOutcomes,
  countsSchema,
  type Failure,
  headline,
  isFailure,
  OUTCOMES,
  type Outcome,
  outcomeSchema,
  severity,
  type TestResult,
  testResultSchema,
} from './outcome.ts';
export { covers, type Located, missingResult, pairTests, translateId } from './pair.ts';
export { skipHint } from './skips.ts';
export { caseKey, fileOfTest, formatTestId, functionOfTest, parseTestId, withoutGroup } from './test-id.ts';
export { stableId, stableText } from './volatile.ts';

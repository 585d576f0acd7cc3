export type { Finding } from './findings.ts';
export { asProblem, errorResult, makeResult } from './make.ts';
export { type Comparison, type Problem, RESULT_FORMAT, type Result, resultSchema, type SideResult } from './schema.ts';
export { EXIT_CODES, type Verdict, worstVerdict } from './verdict.ts';

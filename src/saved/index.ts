export type { CiRun } from './ci-run.ts';
export { withJunit } from './junit.ts';
export { readAll, readCiRun, readSaved } from './read.ts';
export type { Saved } from './saved.ts';
export { asEvidence } from './tests.ts';

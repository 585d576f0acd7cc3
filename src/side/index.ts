export { commandWords, withinCopy } from './argv.ts';
export type { Job, Progress, Settings } from './job.ts';
export { pythonSource } from './launch.ts';
export { failedOutsideTests } from './problem.ts';
export type { Run, RunOptions } from './run.ts';
export type { Side } from './side.ts';
export { LOCAL, Sides } from './sides.ts';

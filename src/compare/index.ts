export { runAlone } from './alone.ts';
export { type CompareOptions, compare, DEFAULT_JOBS, type Opener } from './compare.ts';
export * from './loop/index.ts';
export { sideError } from './side-record.ts';

export { findCommit } from './checkout.ts';
export { compareWithLog } from './compare.ts';
export { readJob } from './job.ts';
export { namesProjectFiles } from './tests.ts';
export { whyFromLog } from './why-from-log.ts';

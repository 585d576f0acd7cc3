export { diffSaved } from './diff.ts';
export { readSaved, withJunit } from './read.ts';

export { receiptScript } from './script.ts';

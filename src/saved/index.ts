export { diffSaved } from './diff.ts';
export { readSaved, withJunit } from './read.ts';
export type { Saved } from './saved.ts';

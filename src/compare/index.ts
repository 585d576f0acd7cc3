export { runAlone } from './alone.ts';
export { type Compared, type CompareOptions, compare } from './compare.ts';
export { EXIT_ROW } from './judge.ts';
export { asTrouble, type Visit } from './visit.ts';

export { type JunitSuite, junitNames, junitXml } from './junit.ts';
export type { Style } from './layout.ts';
export { problemsOf, problemText } from './notes.ts';
export { earlyText, resultText } from './text.ts';

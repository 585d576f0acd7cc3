export { annotations, defuser } from './annotations.ts';
export { junitNames, junitXml } from './junit.ts';
export { indented, labelled, page, paint, rowsOf, type Style, unbroken } from './layout.ts';
export { resultMarkdown } from './markdown.ts';
export { problemsOf, problemText } from './problems.ts';
export { testsOn } from './sides.ts';
export { resultJunit } from './suites.ts';
export { closingText, earlyText, resultText, storedText } from './text.ts';
export { speller } from './view.ts';

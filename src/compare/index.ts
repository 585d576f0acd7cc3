export { runAlone } from './alone.ts';
export { type CompareOptions, compare, DEFAULT_JOBS } from './compare.ts';
export { type Again, concludeAgain, conditionsOf } from './loop/again.ts';
export { type Choice, type ChosenTest, chooseAgain, isUsable } from './loop/choice.ts';
export { Connections, TRANSIENT_FAULTS } from './loop/connections.ts';
export type { Source } from './loop/file-watcher.ts';
export { firstLines } from './loop/first-lines.ts';
export { type Attempt, type Recheck, watchSaves } from './loop/watch.ts';
export { sideError } from './side-record.ts';

export { type Again, concludeAgain, conditionsOf } from './again.ts';
export type { Source } from './changes.ts';
export { type Choice, type ChosenTest, chooseAgain, isUsable } from './choice.ts';
export { Connections, PASSING_FAULTS } from './connections.ts';
export { firstLines } from './first.ts';
export { OwnOutput } from './own-output.ts';
export { type Attempt, type Recheck, WAITING, watchSaves } from './watch.ts';
export { guessCaveat, readWrites, writesPlugin } from './writers.ts';

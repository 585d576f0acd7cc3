export { readReplay, replaySchema, writeReplay } from './replay.ts';

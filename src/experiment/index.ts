export {
  Lab,
  type LabOptions,
  type Selection,
  type Setup,
  Stopped,
  selectionOf,
  type Trial,
  withRootdir,
} from './lab.ts';
export { readReplay, writeReplay } from './replay.ts';

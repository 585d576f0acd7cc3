export { git } from './git.ts';
export { LOCK_FILES, type Pins, readLock, readPins } from './locks/read.ts';
export { type BrokenPin, brokenPins, normaliseName } from './locks/versions.ts';
export { isCacheOrEnvironment } from './names.ts';
export { findProject, type Project } from './root.ts';
export { suggestSetup } from './setup.ts';
export { replaceFile, STATE_FOLDER, stateFolder } from './state.ts';
export { type Entry, readTree, type Tree, type TreeOptions } from './tree.ts';

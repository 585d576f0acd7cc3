export { type CheckOptions, check } from './check.ts';
export * from './gate/index.ts';
export { builtFiles } from './patch/built-files.ts';
export { type TrustedConfig, trustedConfig } from './patch/trusted-config.ts';
export { prove } from './prove.ts';
export { fileOf } from './survey/ids.ts';

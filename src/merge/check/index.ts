export { builtFiles } from './built-files.ts';
export { type CheckOptions, check } from './check.ts';
export { type TrustedConfig, trustedConfig } from './trusted-config.ts';

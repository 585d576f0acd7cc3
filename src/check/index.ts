export { type CheckOptions, check } from './check.ts';
export { type TrustedConfig, trustedConfig } from './trusted-config.ts';

export { hostEntries } from './entries.ts';
export type { Config, Host } from './host.ts';
export { loadConfig, parseConfig } from './load.ts';
export { nearest } from './nearest.ts';
export { hostsFileSchema } from './schema.ts';
export { SECOND, selectHosts } from './select.ts';

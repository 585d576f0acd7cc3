export { hostEntries } from './entries.ts';
export type { Config, Host } from './host.ts';
export { loadConfig, withHome } from './load.ts';
export { type HostsFile, hostsFileSchema } from './schema.ts';
export { SECOND, selectHosts } from './select.ts';

export type { Config, Host } from './host.ts';
export { loadConfig } from './load.ts';
export { type HostsFile, hostsFileSchema } from './schema.ts';
export { selectHosts } from './select.ts';

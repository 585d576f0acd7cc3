import type { Route } from '../transport/index.ts';
import type { HostSettings } from './schema.ts';

/** A side other than this checkout: its entry in hosts.json, with a route in place of the keys that say how to reach it. */
export interface Host extends Omit<HostSettings, 'ssh' | 'exec' | 'client' | 'identityFile' | 'knownHostsFile'> {
  name: string;
  /** The file that has its entry. Absent if only -H named it. */
  file?: string;
  route: Route;
  sync: boolean;
  env: Record<string, string>;
  cleanEnv: boolean;
}

export interface Config {
  /** The absolute path of the file that was read, if there was one. */
  file?: string;
  local: { python?: string; env: Record<string, string>; allowSideEffects?: boolean };
  hosts: Host[];
  include: string[];
  exclude: string[];
  notProved?: string[];
}

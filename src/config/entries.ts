import { isIP } from 'node:net';
import { parseDestination } from '../transport/index.ts';
import type { Host } from './host.ts';
import type { HostSettings } from './schema.ts';
import { SECOND } from './select.ts';

/** Entries for hosts.json, for hosts that were named on the command line. */
export function hostEntries(hosts: Host[]): Record<string, HostSettings> {
  const entries = new Map<string, HostSettings>();
  for (const { name, route } of hosts) {
    const short = route.kind === 'ssh' ? shortName(route.destination) : name;
    let unique = short;
    for (let count = 2; entries.has(unique); count += 1) unique = `${short}-${count}`;
    entries.set(unique, route.kind === 'ssh' ? { ssh: route.destination } : {});
  }
  return Object.fromEntries(entries);
}

/** `me@build.example.org:22` is `build`. An alias keeps its name, and an address has none. */
function shortName(destination: string): string {
  const parsed = parseDestination(destination);
  const host = typeof parsed === 'string' || isIP(parsed.host) ? '' : parsed.host;
  const name = host === destination ? host : (host.split('.')[0] ?? '');
  const usable = /^[^/._-][^/]{0,59}$/.test(name) && !['local', SECOND].includes(name.toLowerCase());
  return usable ? name : 'server';
}

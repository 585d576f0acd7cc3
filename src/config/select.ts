import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { badInput } from '../error.ts';
import { checkDestination, readSshConfig } from '../transport/index.ts';
import type { Config, Host } from './host.ts';
import { toHost } from './load.ts';
import { nearest } from './nearest.ts';

/** The name of the default second process. */
export const SECOND = 'second';

const NO_ALIAS = 'twinrun-no-such-alias';

type Resolves = (hostname: string) => Promise<boolean>;

/** The hosts that `names` stand for. With no names: every configured host, else the second process. */
export async function selectHosts(config: Config, names: string[], resolves: Resolves = hasAddress): Promise<Host[]> {
  if (names.length === 0) return config.hosts.length > 0 ? config.hosts : [toHost(SECOND, {})];
  const hosts: Host[] = [];
  for (const name of new Set(names)) {
    hosts.push(config.hosts.find((host) => host.name === name) ?? (await unlistedHost(name, config, resolves)));
  }
  return hosts;
}

async function unlistedHost(name: string, config: Config, resolves: Resolves): Promise<Host> {
  if (name === SECOND) return toHost(SECOND, {});
  if (name.toLowerCase() === 'local') {
    const hint = `Leave -H out for this machine, or use -H ${SECOND} for a second process on it.`;
    throw badInput('unknown-host', '"local" is this machine, not another host.', hint);
  }
  const fault = checkDestination(name);
  if (fault) {
    const shown = JSON.stringify(name.replace(/:(?!\/\/).*@/s, ':***@'));
    const hint = 'Give -H a configured name, an ssh alias or user@host[:port]. Repeat -H for several hosts.';
    throw badInput('bad-host', `${shown} cannot be a host: ${fault}.`, hint);
  }
  if (!/[@:]/.test(name) && !isIP(name)) await checkBareName(name, config, resolves);
  return toHost(name, { ssh: name });
}

/** ssh takes any word for a host name, so a typing slip would otherwise end as a connection error, or elsewhere. */
async function checkBareName(name: string, config: Config, resolves: Resolves): Promise<void> {
  // `ssh -G` accepts any name, so an alias is one that it treats unlike a made-up one.
  const [own, usual] = await Promise.all([sshSettings(name), sshSettings(NO_ALIAS)]);
  if (own && usual && own !== usual.replaceAll(NO_ALIAS, name.toLowerCase())) return;
  const configured = config.hosts.map((host) => host.name);
  const unknown = `There is no host named ${JSON.stringify(name)}`;
  const meant = nearest(name, [...configured, SECOND]);
  if (meant) {
    const hint = `Did you mean "${meant}"? For a machine that really has this name, write user@${name}.`;
    throw badInput('unknown-host', `${unknown}.`, hint);
  }
  // Behind a proxy another machine resolves the name, so it needs no address here.
  const isProxied = /^proxy(jump|command) /m.test(own);
  if (name.includes('.') || isProxied || (await resolves(/^hostname (.+)$/m.exec(own)?.[1] ?? name))) return;
  const listed = configured.length > 0 ? `${config.file} has: ${configured.join(', ')}.` : 'No hosts are configured.';
  throw badInput(
    'unknown-host',
    `${unknown}: it is not configured, not an alias in your ssh config, and has no address.`,
    `${listed} -H also takes user@host[:port], or "${SECOND}" for a second process on this machine.`,
  );
}

function hasAddress(hostname: string): Promise<boolean> {
  return lookup(hostname).then(Boolean, () => false);
}

/** Empty when there is no ssh, or it cannot read its config. */
async function sshSettings(name: string): Promise<string> {
  const config = await readSshConfig({ name, host: name }).catch(() => []);
  const lines = [...config].map(([keyword, values]) => `${keyword} ${values.join(' ').toLowerCase()}`);
  // %C, as in a ControlPath, is a hash of the name.
  return lines.join('\n').replace(/[0-9a-f]{40}/g, '%c');
}

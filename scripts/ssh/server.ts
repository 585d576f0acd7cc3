import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellLine } from '../../src/text/quote.ts';
import { type KeyPair, makeKey } from './keys.ts';
import type { Listener } from './listen.ts';

export interface ServerOptions {
  /** The whole login environment. HOME defaults to an empty private folder, and PATH to this process's. */
  env?: Record<string, string | undefined>;
  /** The login shell. Default: /bin/sh. */
  shell?: string;
}

/** An entry for hosts.json. */
export interface HostEntry {
  ssh: string;
  identityFile: string;
  knownHostsFile: string;
}

export interface SshServer {
  port: number;
  host: HostEntry;
  user: string;
  /** The login's HOME. */
  home: string;
  /** The host's public key, as `TYPE BASE64`. */
  hostKey: string;
  /** Read at each login, so more keys may be added. */
  authorizedKeysFile: string;
  connections(): number;
  /** Ends the server and its logins, and removes its files. */
  stop(): Promise<void>;
}

/** The throwaway files of one server. */
export interface Site {
  folder: string;
  env: Record<string, string> & { HOME: string };
  shell: string;
  hostKey: KeyPair;
  hostKeyFile: string;
  identityFile: string;
  authorizedKeysFile: string;
}

export function makeSite({ env = {}, shell = '/bin/sh' }: ServerOptions): Site {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'twinrun-ssh-')));
  for (const name of ['home', '.ssh']) mkdirSync(join(folder, name), { mode: 0o700 });
  const write = (name: string, text: string) => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const [hostKey, userKey] = [makeKey(), makeKey()];
  const given = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return {
    folder,
    env: { HOME: join(folder, 'home'), PATH: process.env.PATH ?? '/usr/bin:/bin', ...Object.fromEntries(given) },
    shell,
    hostKey,
    hostKeyFile: write('host_key', hostKey.private),
    identityFile: write('user_key', userKey.private),
    authorizedKeysFile: write('.ssh/authorized_keys', `${userKey.public}\n`),
  };
}

/** A forced command that gives the client's command to the site's shell, under the site's variables alone. */
export function writeLogin({ folder, env, shell }: Site): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const script = [
    `cd ${shellLine([env.HOME])} 2>/dev/null`,
    `exec ${shellLine(['/usr/bin/env', '-i', ...variables, shell])} -c "$SSH_ORIGINAL_COMMAND"`,
  ];
  writeFileSync(join(folder, 'login'), `${script.join('\n')}\n`);
  return `exec /bin/sh ${shellLine([join(folder, 'login')])}`;
}

export function describeServer(
  site: Site,
  user: string,
  listener: Listener,
  stopLogins: () => Promise<void>,
): SshServer {
  const { port } = listener;
  const knownHostsFile = join(site.folder, 'known_hosts');
  writeFileSync(knownHostsFile, `[127.0.0.1]:${port} ${site.hostKey.public}\n`);
  return {
    port,
    host: { ssh: `${user}@127.0.0.1:${port}`, identityFile: site.identityFile, knownHostsFile },
    user,
    home: site.env.HOME,
    hostKey: site.hostKey.public,
    authorizedKeysFile: site.authorizedKeysFile,
    connections: listener.connections,
    async stop() {
      await Promise.all([listener.stop(), stopLogins()]);
      rmSync(site.folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

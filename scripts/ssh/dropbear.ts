import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, requireProgram } from './children.ts';
import { serveEachConnection } from './inetd.ts';
import { makeSite, type ServerOptions, type SshServer, writeLogin } from './server.ts';

const USER = 'twin';
const ID = 1000;

/**
 * The real Dropbear. It takes authorized_keys only from the home in the passwd file, so it runs in a private mount
 * namespace with a passwd file of its own. Its logins see themselves as user 1000.
 */
export async function startDropbear(options: ServerOptions = {}): Promise<SshServer> {
  const dropbear = requireProgram('dropbear');
  const site = makeSite(options);
  const [keyFile, passwdFile] = [join(site.folder, 'dropbear_key'), join(site.folder, 'passwd')];
  execFileSync(requireProgram('dropbearconvert'), ['openssh', 'dropbear', site.hostKeyFile, keyFile], {
    stdio: 'pipe',
  });
  writeFileSync(passwdFile, `${USER}:x:${ID}:${ID}::${site.folder}:/bin/sh\n`);
  const command = [dropbear, '-i', '-s', '-r', keyFile, '-c', writeLogin(site)];
  return serveEachConnection(site, USER, 'unshare', withPasswd(passwdFile, command));
}

export function canStartDropbear(): boolean {
  if (!findProgram('dropbear') || !findProgram('dropbearconvert')) return false;
  return spawnSync('unshare', withPasswd('/dev/null', ['true'])).status === 0;
}

/** The inner namespace gives up root, since Dropbear as root calls setgroups, which a user namespace forbids. */
function withPasswd(passwdFile: string, command: string[]): string[] {
  const script = `mount -n --bind "$0" /etc/passwd && exec unshare --map-user=${ID} --map-group=${ID} "$@"`;
  return ['--map-root-user', '--mount', 'sh', '-c', script, passwdFile, ...command];
}

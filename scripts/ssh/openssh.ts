import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { requireProgram } from './children.ts';
import { serveEachConnection } from './inetd.ts';
import { makeSite, type ServerOptions, type SshServer, writeLogin } from './server.ts';

export interface OpenSshOptions extends ServerOptions {
  /** Lines for sshd_config, which win over the defaults. `ForceCommand none` shows sshd's own login environment. */
  config?: string[];
}

/** The real sshd, with its own keys and configuration, for the current user. */
export async function startOpenSsh(options: OpenSshOptions = {}): Promise<SshServer & { log(): string }> {
  const sshd = requireProgram('sshd');
  const site = makeSite(options);
  const [configFile, logFile] = [join(site.folder, 'sshd_config'), join(site.folder, 'sshd.log')];
  const config = [
    ...(options.config ?? []),
    `HostKey "${site.hostKeyFile}"`,
    `AuthorizedKeysFile "${site.authorizedKeysFile}"`,
    `ForceCommand ${writeLogin(site)}`,
    // The account's own shell starts the forced command, and must not read the account's rc files.
    `SetEnv "HOME=${site.folder}"`,
    // OpenSSH's default, a post-quantum key exchange, takes most of the time of a short login.
    'KexAlgorithms curve25519-sha256',
    'PermitUserRC no',
    'StrictModes no',
    'UsePAM no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'LogLevel VERBOSE',
  ];
  writeFileSync(configFile, `${config.join('\n')}\n`);
  writeFileSync(logFile, '');
  // As root, sshd confines its unprivileged half to this empty folder, which only its service creates.
  if (process.platform === 'linux' && userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  if (options.config) execFileSync(sshd, ['-t', '-f', configFile], { stdio: 'pipe' });
  const server = await serveEachConnection(site, userInfo().username, sshd, ['-i', '-f', configFile, '-E', logFile]);
  return { ...server, log: () => readFileSync(logFile, 'utf8') };
}

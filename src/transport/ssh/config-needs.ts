import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../error.ts';
import { readSmallFile } from '../../files.ts';
import { readSshConfig } from './system-config.ts';
import { inSshFolder, type Target } from './target.ts';

/** The settings that ssh2 would not follow. */
const KEYWORDS = [
  'ProxyJump ProxyCommand HostName CanonicalizeHostname Port BindAddress BindInterface ControlPath',
  'IdentityFile CertificateFile IdentityAgent PKCS11Provider',
  'HostKeyAlias KnownHostsCommand RevokedHostKeys UserKnownHostsFile GlobalKnownHostsFile StrictHostKeyChecking',
].flatMap((line) => line.split(' '));
/** Linux distributions include this folder's files from /etc/ssh/ssh_config. */
const SYSTEM_FOLDER = '/etc/ssh/ssh_config.d';

/** The keyword, if any, by which the user's ssh config changes how this host is reached. */
export async function findConfigNeed(target: Target, signal: AbortSignal): Promise<string | undefined> {
  if (!mentionsKeyword()) return undefined;
  // The defaults change with the version of ssh, so it is asked for them.
  const [config, defaults] = await Promise.all([
    readSshConfig(target, signal),
    readSshConfig(target, signal, ['-F', '/dev/null']),
  ]);
  const overridden = [
    ...(target.identityFile ? ['IdentityFile', 'PKCS11Provider'] : []),
    ...(target.knownHostsFile ? ['UserKnownHostsFile', 'StrictHostKeyChecking'] : []),
  ];
  return KEYWORDS.find((keyword) => {
    const [value, usual] = [config, defaults].map((each) => `${each.get(keyword.toLowerCase()) ?? 'none'}`);
    return value !== usual && !overridden.includes(keyword);
  });
}

/** Spares the runs of `ssh -G` where no file sets any such thing for any host, or includes a file that might. */
function mentionsKeyword(): boolean {
  const included = (orNothing(() => readdirSync(SYSTEM_FOLDER)) ?? []).map((name) => join(SYSTEM_FOLDER, name));
  const mention = new RegExp(`^\\s*(${KEYWORDS.join('|')}|Include(?! ${SYSTEM_FOLDER}/\\*\\.conf$))`, 'im');
  const files = [inSshFolder('config'), '/etc/ssh/ssh_config', ...included];
  return files.some((file) => mention.test(readSmallFile(file) ?? ''));
}

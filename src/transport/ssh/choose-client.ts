import { incomplete } from '../../error.ts';
import { findProgram } from '../../programs.ts';
import type { ConnectOptions, Link } from '../link.ts';
import { findConfigNeed } from './config-needs.ts';
import { NeedsOpenSsh } from './failures.ts';
import { readKeyFiles } from './key-files.ts';
import { KnownHost, knownHostsFiles } from './known-hosts.ts';
import { connectOpenSsh } from './openssh-client.ts';
import type { Keys } from './ssh2-client.ts';
import { type SshRoute, type Target, toTarget } from './target.ts';
import { isSsh2Type, keyType } from './wire.ts';

/** `user@host` goes through ssh2 unless it needs more; a bare name goes through the system's ssh. */
export async function connectSsh(route: SshRoute, options: ConnectOptions): Promise<Link> {
  const target = toTarget(route, options.name);
  const keys = { keyFiles: readKeyFiles(target), known: new KnownHost(target, knownHostsFiles(target)) };
  const installed = findProgram('ssh') !== undefined;
  if (route.client === 'openssh' && !installed) throw noSystemSsh(target, '"client" is "openssh"');
  if (route.client === 'openssh' || (!route.client && !target.user && installed))
    return connectOpenSsh(target, options);

  const canSwitch = !route.client && installed;
  let need = canSwitch ? await findNeed(target, keys, options.signal) : undefined;
  if (!need) {
    try {
      // ssh2 is slow to load, and a host that is reached by other means has no use for it.
      const { connectSsh2 } = await import('./ssh2-client.ts');
      return await connectSsh2(target, keys, canSwitch, options);
    } catch (error) {
      if (!(error instanceof NeedsOpenSsh)) throw error;
      need = error.message;
    }
  }
  if (route.client) {
    const message = `Host "${target.name}" cannot be reached with ssh2, because ${need}.`;
    throw incomplete('ssh2-unsupported', message, 'In hosts.json, give it "client": "openssh".');
  }
  if (!installed) throw noSystemSsh(target, need);
  options.onNotice(`Using the system's ssh for "${target.name}", because ${need}.`);
  return connectOpenSsh(target, options);
}

async function findNeed(target: Target, { keyFiles, known }: Keys, signal: AbortSignal) {
  if (target.identityFile && keyFiles[0]?.unsupported) return keyFiles[0].unsupported;
  const authority = known.records.find(({ marker }) => marker === '@cert-authority');
  if (authority) return `${authority.file} names a certificate authority for it`;
  // The host would show ssh2 another of its keys, and look changed.
  const types = known.trusted.map(({ key }) => keyType(key));
  if (types.length > 0 && !types.some(isSsh2Type)) return `its recorded key is of type ${types[0]}`;
  const keyword = await findConfigNeed(target, signal);
  return keyword && `your ssh config sets ${keyword} for it`;
}

function noSystemSsh(target: Target, need: string) {
  const message = `Host "${target.name}" needs the system's ssh, because ${need}, but no ssh is on PATH.`;
  const hint = 'Install OpenSSH; on Debian or Ubuntu: sudo apt-get install openssh-client';
  return incomplete('ssh-missing', message, hint);
}

import type { TwinrunError } from '../../error.ts';
import { shellLine } from '../../text/quote.ts';
import type { EarlyExit } from '../greeting.ts';
import {
  authFailed,
  connectionFailed,
  connectionRefused,
  connectionTimeout,
  hostKeyChanged,
  hostKeyRevoked,
  hostKeyUnknown,
  hostNotFound,
} from './failures.ts';
import { sshCommand, type Target } from './target.ts';

/** The exit code of ssh's own failures; any other is the far shell's. */
const SSH_FAILED = 255;

/** ssh tells why it failed only in words, which it never translates. */
export function explainSshExit(target: Target, exit: EarlyExit, lockedKey: string | undefined): TwinrunError {
  const { exitCode, stdout, stderr } = exit;
  const find = (pattern: RegExp) => pattern.exec(stderr)?.[1];
  if (exitCode !== SSH_FAILED)
    return connectionFailed(target, `its login ended before sh started.\n${stdout}\n${stderr}`);

  if (/REVOKED HOST KEY|revoked by file|was revoked/.test(stderr)) return hostKeyRevoked(target, target.knownHostsFile);
  if (/HOST IDENTIFICATION HAS CHANGED/.test(stderr)) {
    const [, file, line] = /^Offending \S+ key in (.+):(\d+)/m.exec(stderr) ?? [];
    const name = find(/ost key for (\S+) has changed/);
    const recorded = file && name ? { name, file, line: Number(line) } : undefined;
    return hostKeyChanged(target, find(/(SHA256:[\w+/]+)/), recorded);
  }
  if (/Host key verification failed/.test(stderr)) {
    return hostKeyUnknown(target, undefined, sshCommand(target, '-o', 'StrictHostKeyChecking=ask'));
  }
  const hostname = find(/Could not resolve hostname ([\w.+=~/%-]+)/);
  if (hostname) return hostNotFound(target, hostname);
  if (/Permission denied \(|Too many authentication failures/.test(stderr)) {
    const said = stderr.replace(/^@.*/gm, '');
    if (!lockedKey) return authFailed(target, said);
    const detail = `${said}\n${lockedKey} has a passphrase, and there is no terminal to ask on.`;
    return authFailed(
      target,
      detail,
      `Unless it is there already, load it into your agent: ${shellLine(['ssh-add', lockedKey])}`,
    );
  }
  if (/Connection refused/.test(stderr)) {
    return connectionRefused(
      target,
      find(/connect to host ([\w.:%-]+ port \d+): Connection refused/) ?? 'its SSH port',
    );
  }
  return /timed out/.test(stderr) ? connectionTimeout(target, stderr) : connectionFailed(target, stderr);
}

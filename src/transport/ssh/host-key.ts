import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf } from '../../error.ts';
import type { Attempt } from '../attempt.ts';
import { prompt } from '../prompt.ts';
import { hostKeyChanged, hostKeyRevoked, hostKeyUnknown } from './failures.ts';
import { fingerprint, type KnownHost } from './known-hosts.ts';
import type { Target } from './target.ts';
import { keyType } from './wire.ts';

const ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** Recorded types come first; otherwise a host with several keys shows another one, and looks changed. */
export function hostKeyAlgorithms({ trusted }: KnownHost): ServerHostKeyAlgorithm[] {
  const types = new Set(trusted.map(({ key }) => keyType(key)));
  const isRecorded = (algorithm: string) => types.has(algorithm.startsWith('rsa-') ? 'ssh-rsa' : algorithm);
  return [...ALGORITHMS.filter(isRecorded), ...ALGORITHMS.filter((algorithm) => !isRecorded(algorithm))];
}

/** Deals with a key that the records do not vouch for. Returns only if the user accepts a new one. */
export async function acceptNewKey(target: Target, known: KnownHost, key: Buffer, attempt: Attempt): Promise<void> {
  const isKnown = () => {
    known.read();
    const found = known.check(key);
    if (found.status === 'revoked') throw hostKeyRevoked(target, found.record.file);
    if (found.status === 'changed') throw hostKeyChanged(target, fingerprint(key), found.record);
    return found.status === 'known';
  };
  const ask = async () => {
    // Another host on the same server may have asked while this one waited for the terminal.
    if (isKnown()) return true;
    if (!(await confirm(known, key, attempt))) return false;
    try {
      known.add(key);
      attempt.onNotice(`Recorded the key of ${known.name} in ${known.files[0]}.`);
    } catch (error) {
      attempt.onNotice(`The key of ${known.name} is trusted for this run only: ${messageOf(error)}`);
    }
    return true;
  };
  if (isKnown() || (await attempt.withTerminal?.(ask))) return;
  throw hostKeyUnknown(target, fingerprint(key), known.addCommand(key));
}

async function confirm(known: KnownHost, key: Buffer, { name, signal }: Attempt): Promise<boolean> {
  let question = [
    `Host "${name}" (${known.name}) is new. Its ${keyType(key)} key is`,
    `  ${fingerprint(key)}`,
    'Trust it? Type yes, no or the fingerprint that you expect: ',
  ].join('\n');
  for (;;) {
    const answer = (await prompt(question, { echo: true, signal }))?.trim() ?? '';
    if (answer.toLowerCase() === 'yes' || answer === fingerprint(key)) return true;
    if (/^(no?)?$/i.test(answer) || answer.startsWith('SHA256:')) return false;
    question = 'Type yes or no in full: ';
  }
}

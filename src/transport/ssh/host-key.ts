import type { ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf } from '../../error.ts';
import type { Attempt } from '../attempt.ts';
import { hostKeyChanged, hostKeyRevoked, hostKeyUnknown } from './failures.ts';
import {
  findRecords,
  fingerprint,
  type HostRecord,
  judgeKey,
  knownHostsFiles,
  recordCommand,
  recordKey,
  recordName,
  trustedRecords,
} from './known-hosts.ts';
import { prompt } from './prompt.ts';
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
export function hostKeyAlgorithms(target: Target, records: HostRecord[]): ServerHostKeyAlgorithm[] {
  const types = new Set(trustedRecords(target, records).map(({ key }) => keyType(key)));
  const isRecorded = (algorithm: string) => types.has(algorithm.startsWith('rsa-') ? 'ssh-rsa' : algorithm);
  return [...ALGORITHMS.filter(isRecorded), ...ALGORITHMS.filter((algorithm) => !isRecorded(algorithm))];
}

/** Deals with a key that the records do not vouch for. Returns only if the user accepts a new one. */
export async function acceptNewKey(
  target: Target,
  key: Buffer,
  attempt: Attempt,
  onNotice: (notice: string) => void,
): Promise<HostRecord> {
  const files = knownHostsFiles(target);
  const [file] = files;
  const isKnown = () => {
    const verdict = judgeKey(target, findRecords(target, files), key);
    if (verdict.status === 'revoked') throw hostKeyRevoked(target, verdict.record.file);
    if (verdict.status === 'changed') throw hostKeyChanged(target, fingerprint(key), verdict.record);
    return verdict.status === 'known';
  };
  const accepted =
    isKnown() ||
    (await attempt.withTerminal?.(async () => {
      // Another host on the same server may have asked while this one waited for the terminal.
      if (isKnown()) return true;
      if (!(await confirm(target, key, attempt.signal))) return false;
      try {
        recordKey(target, key, file);
        onNotice(`Recorded the key of ${recordName(target)} in ${file}.`);
      } catch (error) {
        onNotice(`The key of ${recordName(target)} is trusted for this run only: ${messageOf(error)}`);
      }
      return true;
    }));
  if (!accepted) throw hostKeyUnknown(target, fingerprint(key), recordCommand(target, key, file));
  return { marker: undefined, key, name: recordName(target), file, line: 0 };
}

async function confirm(target: Target, key: Buffer, signal: AbortSignal): Promise<boolean> {
  let question = [
    `Host "${target.name}" (${recordName(target)}) is new. Its ${keyType(key)} key is`,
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

import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { badInput } from '../../error.ts';
import { shellLine } from '../../text/quote.ts';
import { matchesPatterns } from './pattern.ts';
import { DEFAULT_PORT, inSshFolder, type Target } from './target.ts';
import { keyType } from './wire.ts';

export interface HostRecord {
  marker: string | undefined;
  key: Buffer;
  /** The name that matched: `host` or `[host]:port`. */
  name: string;
  file: string;
  line: number;
}

export type KeyVerdict = { status: 'known' | 'unknown' } | { status: 'changed' | 'revoked'; record: HostRecord };

type Address = Pick<Target, 'host' | 'port'>;

const GLOBAL_FILES = ['/etc/ssh/ssh_known_hosts', '/etc/ssh/ssh_known_hosts2'];

/** The files that ssh would read. A new key goes into the first. */
export function knownHostsFiles({ knownHostsFile }: Pick<Target, 'knownHostsFile'>): [string, ...string[]] {
  if (knownHostsFile) return [knownHostsFile, ...GLOBAL_FILES];
  return [inSshFolder('known_hosts'), inSshFolder('known_hosts2'), ...GLOBAL_FILES];
}

/** Every line about this host, with or without its port. */
export function findRecords(address: Address, files: string[]): HostRecord[] {
  const names = [...new Set([recordName(address), recordName({ host: address.host })])];
  return files.flatMap((file) =>
    readIfThere(file)
      .split(/\r\n?|\n/)
      .flatMap((text, index) => {
        const words = text.trim().split(/\s+/);
        const marker = words[0]?.startsWith('@') ? words.shift() : undefined;
        const [hosts, type, encoded] = words;
        if (!hosts || hosts.startsWith('#') || !encoded) return [];
        return names
          .filter((name) => matchesHosts(name, hosts))
          .map((name) => ({ marker, key: Buffer.from(encoded, 'base64'), name, file, line: index + 1 }))
          .filter(({ key }) => keyType(key) === type);
      }),
  );
}

export function judgeKey(address: Address, records: HostRecord[], key: Buffer): KeyVerdict {
  const revoked = records.find((record) => record.marker === '@revoked' && record.key.equals(key));
  if (revoked) return { status: 'revoked', record: revoked };
  const trusted = trustedRecords(address, records);
  if (trusted.some((record) => record.key.equals(key))) return { status: 'known' };
  // Another port may be another server, so a port-less line can vouch for a key but not against one.
  const exact = trusted.filter(({ name }) => name === recordName(address));
  const record = exact.find((old) => keyType(old.key) === keyType(key)) ?? exact[0];
  return record ? { status: 'changed', record } : { status: 'unknown' };
}

/** The plain keys under `[host]:port`, or, if there are none, those under `host`. */
export function trustedRecords(address: Address, records: HostRecord[]): HostRecord[] {
  const plain = records.filter(({ marker }) => marker === undefined);
  const exact = plain.filter(({ name }) => name === recordName(address));
  return exact.length > 0 ? exact : plain;
}

export function recordKey(address: Address, key: Buffer, file: string): void {
  const text = readIfThere(file);
  const name = /^\|1\|/m.test(text) ? hashName(recordName(address), randomBytes(20)) : recordName(address);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, `${text === '' || text.endsWith('\n') ? '' : '\n'}${name} ${keyText(key)}\n`, { mode: 0o600 });
}

/** What `recordKey` does, as a shell line. */
export function recordCommand(address: Address, key: Buffer, file: string): string {
  const print = shellLine(['printf', '\\n%s\\n', `${recordName(address)} ${keyText(key)}`]);
  return `${shellLine(['mkdir', '-p', dirname(file)])} && ${print} >> ${shellLine([file])}`;
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

export function recordName({ host, port = DEFAULT_PORT }: Address): string {
  return port === DEFAULT_PORT ? host.toLowerCase() : `[${host.toLowerCase()}]:${port}`;
}

function keyText(key: Buffer): string {
  return `${keyType(key)} ${key.toString('base64')}`;
}

function matchesHosts(name: string, hosts: string): boolean {
  if (hosts.startsWith('|1|')) return hosts === hashName(name, Buffer.from(hosts.split('|')[2] ?? '', 'base64'));
  return matchesPatterns(name, hosts.toLowerCase().split(','));
}

function hashName(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

function readIfThere(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR' || GLOBAL_FILES.includes(file)) return '';
    // Going on without it would turn a changed or revoked key into a new one.
    const hint = `It must be a file that you can read: ${shellLine(['ls', '-ld', file])}`;
    throw badInput('bad-known-hosts-file', `Cannot read the known hosts in ${file} (${code}).`, hint, error);
  }
}

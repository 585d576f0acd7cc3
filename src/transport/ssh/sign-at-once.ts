import type { Client, ParsedKey } from 'ssh2';

type Signer = (data: Buffer, done: (signature: Buffer) => void) => void;

interface Protocol {
  authPK(username: string, key: ParsedKey, algorithm: string | undefined, sign?: Signer): void;
}

const HASHES: Record<string, string> = { 'rsa-sha2-256': 'sha256', 'rsa-sha2-512': 'sha512', 'ssh-rsa': 'sha1' };

/**
 * ssh2 asks whether a key would do before it signs with it, which RFC 4252 leaves optional and which costs a round
 * trip. It has no setting for this, so its private method is wrapped; if that method goes, only the saving is lost.
 */
export function signAtOnce(client: Client): void {
  const protocol = (client as { _protocol?: Partial<Protocol> })._protocol;
  const send = protocol?.authPK?.bind(protocol);
  if (!protocol || !send) return;
  protocol.authPK = (username, key, algorithm, sign) => {
    const signNow: Signer = (data, done) => done(key.sign(data, algorithm && HASHES[algorithm]));
    send(username, key, algorithm, sign ?? (key.isPrivateKey() ? signNow : undefined));
  };
}

import ssh2 from 'ssh2';

export interface KeyPair {
  private: string;
  /** `TYPE BASE64`, as in authorized_keys and known_hosts. */
  public: string;
}

const ED25519_BLOB_BYTES = 51;

/** A throwaway ed25519 key. */
export function makeKey(): KeyPair {
  for (;;) {
    const pair = ssh2.utils.generateKeyPairSync('ed25519');
    // ssh2 drops the leading zero bytes of a public key, which spoils about one key in 256.
    const blob = Buffer.from(pair.public.split(' ')[1] ?? '', 'base64');
    if (blob.length === ED25519_BLOB_BYTES && !(ssh2.utils.parseKey(pair.private) instanceof Error)) return pair;
  }
}

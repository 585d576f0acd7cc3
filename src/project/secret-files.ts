import { secretsIn } from '../text/secrets.ts';
import { readSmallFile } from './small-file.ts';

const DOTENV = /(?:^|\/)(?:\.env(?:[._~-][^/]*)?|\.envrc(?:\.[^/]*)?|\.flaskenv|[^/]+\.env)$/i;
const TEMPLATE = /(?:^|[/._-])(?:example|sample|template|tmpl|dist)(?:\.env)?$/i;

const CREDENTIAL_FILE = new RegExp(
  `(?:^|/)(?:${[
    '[._]netrc',
    '\\.(?:pypirc|npmrc|pgpass|htpasswd|git-credentials|s3cfg|boto|my\\.cnf|vault-token|vault_pass[^/]*|dockercfg)',
    '\\.(?:bash|zsh|python|psql|mysql)_history',
    'id_(?:rsa|dsa|ecdsa|ed25519)(?:_[\\w-]+)?',
    '[^/]+\\.(?:key|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfvars|tfstate|tfstate\\.backup|kubeconfig)',
    '\\.?(?:secrets?|credentials)\\.(?:json|toml|ya?ml|ini|cfg)',
    '\\.secrets|credentials|kubeconfig|auth\\.toml|rclone\\.conf|token\\.json',
    '(?:client_secret|service[_-]?account|application_default_credentials)[^/]*\\.json',
    '\\.(?:ssh|aws|azure|gnupg|kube|secrets)/.+',
    '\\.docker/config\\.json|\\.config/(?:gcloud|gh)/.+',
  ].join('|')})$`,
  'i',
);

/** The header alone is not enough: code that handles keys mentions it too. A key in JSON has `\n` for line ends. */
const PRIVATE_KEY =
  /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,80}(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)|^PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{50}/;
/** Looking for these first spares nearly every file the regular expression. */
const KEY_WORDS = ['KEY', 'PuTTY'].map((word) => Buffer.from(word));
const SNIFFED_BYTES = 64 * 1024;

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|(.*))/gm;

export function isSecretByName(path: string): boolean {
  return isDotenv(path) || CREDENTIAL_FILE.test(path);
}

export function isDotenv(path: string): boolean {
  return DOTENV.test(path) && !TEMPLATE.test(path);
}

/** `start` is the file's first chunk. */
export function holdsPrivateKey(start: Buffer): boolean {
  const head = start.subarray(0, SNIFFED_BYTES);
  return KEY_WORDS.some((word) => head.includes(word)) && PRIVATE_KEY.test(head.toString('latin1'));
}

/** Loaders disagree on comments, escapes and repeated names, so every reading of a value counts. */
export function secretsInDotenv(file: string): string[] {
  const text = readSmallFile(file, SNIFFED_BYTES) ?? '';
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, bare]) => {
    const unescaped = double?.replace(/\\(.)/g, (_, char) => (char === 'n' ? '\n' : char));
    const readings = [double, unescaped, single, bare?.trim(), bare?.split(/\s#/)[0]?.trim()];
    return readings.flatMap((value) => secretsIn({ [name]: value }));
  });
}

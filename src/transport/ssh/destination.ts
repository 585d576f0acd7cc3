import { isIPv6 } from 'node:net';

export interface Destination {
  user?: string;
  /** A name, an alias or an address, without brackets. */
  host: string;
  port?: number;
}

/** Why `text` is not a destination, or nothing if it is one. */
export function checkDestination(text: string): string | undefined {
  const parsed = parseDestination(text);
  return typeof parsed === 'string' ? parsed : undefined;
}

/** `[ssh://][user@]host[:port]`, or the reason why `text` is not that. */
export function parseDestination(text: string): Destination | string {
  if (text === '') return 'it is empty';
  if (/[\s\p{C}]/u.test(text)) return 'it holds a space or a control character';
  const bare = text.replace(/^ssh:\/\/(.*?)\/?$/, '$1');
  // A user name may itself hold an @, as directory accounts do.
  const at = bare.lastIndexOf('@');
  const user = at < 0 ? undefined : bare.slice(0, at);
  const { host, port } = splitPort(bare.slice(at + 1));
  if (bare.startsWith('-') || host.startsWith('-')) return 'it starts with "-", as an option does';
  if (user === '') return 'the user name before "@" is empty';
  if (user?.includes(':')) return 'it holds a password, which twinrun takes only at a prompt';
  // ssh puts both names into the shell lines of ProxyCommand and Match exec.
  if (user && /['"`$;&|<>(){}]|\\$/.test(user)) return 'the user name holds a shell character';
  if (host === '') return 'the host name is empty';
  if (!isIPv6Address(host) && !/^[\p{L}\p{N}_.+=~/-]+$/u.test(host)) return 'the host is not a name or an address';
  if (port === undefined) return { user, host };
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65535)
    return 'the port is not a number from 1 to 65535';
  return { user, host, port: Number(port) };
}

function splitPort(text: string): { host: string; port?: string } {
  if (isIPv6Address(text)) return { host: text };
  const match = /^\[(.*)\](?::(.*))?$/.exec(text) ?? /^([^:]*):([^:]*)$/.exec(text);
  return match ? { host: match[1] ?? '', port: match[2] } : { host: text };
}

/** Node's pattern takes milliseconds to compile, and every such address has two colons. */
function isIPv6Address(text: string): boolean {
  return /:.*:/.test(text) && isIPv6(text);
}

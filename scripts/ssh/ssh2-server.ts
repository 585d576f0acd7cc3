import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import ssh2, { type AuthContext, type AuthenticationType, type PublicKeyAuthContext, type ServerChannel } from 'ssh2';
import { trackChildren } from './children.ts';
import { listen } from './listen.ts';
import { describeServer, makeSite, type ServerOptions, type Site, type SshServer } from './server.ts';

export interface Ssh2ServerOptions extends ServerOptions {
  /** Also accept this password. */
  password?: string;
  /** Also accept this answer to a keyboard-interactive question. */
  challenge?: { question: string; answer: string };
}

const USER = 'twin';

/** An SSH server inside this process, so it needs no sshd. `attempts` lists each authentication request's method. */
export async function startSsh2Server(options: Ssh2ServerOptions = {}): Promise<SshServer & { attempts: string[] }> {
  const site = makeSite(options);
  const children = trackChildren();
  const attempts: string[] = [];
  const server = new ssh2.Server({ hostKeys: [site.hostKey.private] }, (client) => {
    const logins: ChildProcess[] = [];
    client.on('error', () => {});
    client.on('authentication', (context) => {
      attempts.push(context.method);
      authenticate(context, site, options);
    });
    client.on('session', (accept) => {
      accept().on('exec', (start, _reject, { command }) => {
        const login = runCommand(command, start(), site);
        logins.push(login);
        children.add(login);
      });
    });
    // As with sshd, a lost connection closes a command's pipes and does not kill it.
    client.on('close', () => {
      for (const pipe of logins.flatMap((login) => login.stdio)) pipe?.destroy();
    });
  });
  const listener = await listen((socket) => server.injectSocket(socket), { noDelay: true });
  return { ...describeServer(site, USER, listener, children.stop), attempts };
}

function authenticate(context: AuthContext, site: Site, { password, challenge }: Ssh2ServerOptions): void {
  const methods: AuthenticationType[] = ['publickey'];
  if (password !== undefined) methods.push('password');
  if (challenge) methods.push('keyboard-interactive');
  const decide = (right: boolean) => (right && context.username === USER ? context.accept() : context.reject(methods));
  if (context.method === 'publickey') decide(isAuthorized(context, site));
  else if (context.method === 'password') decide(context.password === password);
  else if (context.method === 'keyboard-interactive' && challenge) {
    context.prompt([{ prompt: challenge.question, echo: false }], (answers) => decide(answers[0] === challenge.answer));
  } else decide(false);
}

function isAuthorized({ key, signature, blob, hashAlgo }: PublicKeyAuthContext, site: Site): boolean {
  return readFileSync(site.authorizedKeysFile, 'utf8')
    .split('\n')
    .some((line) => {
      const allowed = ssh2.utils.parseKey(line);
      if (allowed instanceof Error || !allowed.getPublicSSH().equals(key.data)) return false;
      // With no signature, the client only asks whether this key would do.
      return !signature || (blob !== undefined && allowed.verify(blob, signature, hashAlgo) === true);
    });
}

function runCommand(command: string, channel: ServerChannel, { shell, env }: Site): ChildProcess {
  const child = spawn(shell, ['-c', command], { env, cwd: existsSync(env.HOME) ? env.HOME : '/', detached: true });
  for (const source of [child, child.stdin, channel, channel.stderr]) source.on('error', () => {});
  channel.pipe(child.stdin);
  const send = takeTurns(channel);
  const sent = Promise.allSettled([send(child.stdout, channel), send(child.stderr, channel.stderr)]);
  child.on('close', async (code) => {
    await sent;
    channel.exit(code ?? 255);
    channel.end();
  });
  return child;
}

/**
 * When the client's window reopens, ssh2 resumes only one of stdout and stderr, and prefers a stdout chunk that it has
 * already sent. So they write one at a time, and the old chunk is forgotten first.
 */
function takeTurns(channel: ServerChannel) {
  let turn: Promise<unknown> = Promise.resolve();
  return async (from: Readable, to: Writable) => {
    for await (const chunk of from) {
      turn = turn.then(() => {
        Object.assign(channel, { _chunk: undefined, _chunkcb: undefined });
        return new Promise((resolve) => to.write(chunk, resolve));
      });
      await turn;
    }
  };
}

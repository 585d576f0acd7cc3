import { execSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { listen } from '../../../scripts/ssh/listen.ts';
import { makeFolder } from '../../support/folder.ts';
import { failure, OK, open, privateHome, run, sshRoute } from '../../support/link.ts';
import { authorize, keygen } from '../../support/ssh-keys.ts';
import { available, forTest, has, makeKey, startProxy, startSsh2Server } from '../../support/ssh-servers.ts';

/** Too long to be a DNS label, so it fails without a query. */
const NO_SUCH_NAME = 'x'.repeat(70);

const commandIn = (hint: string) => hint.slice(hint.search(/: (ssh|mkdir|grep)/) + 2);

describe.each(['ssh2', 'openssh'] as const)('%s', (client) => {
  const it = test.runIf(client === 'ssh2' || available.openssh);
  const withKeygen = test.runIf(available.openssh);

  async function setUp(options: Parameters<typeof startSsh2Server>[0] = {}) {
    const home = privateHome();
    const server = await forTest(startSsh2Server(options));
    return { home, server, route: sshRoute(server.host, { client }) };
  }

  it('stops at an unknown host key, before authentication', async () => {
    const { home, server, route } = await setUp();
    const unknown = { ...route, knownHostsFile: join(home, "it's new", '100% known') };
    const error = await failure(unknown);
    expect(error).toMatchObject({ code: 'host-key-unknown', verdict: 'incomplete' });
    expect(server.attempts).toEqual([]);
    execSync(commandIn((await failure({ ...unknown, client: 'ssh2' })).hint));
    expect(await run(unknown)).toEqual(OK);
  });

  withKeygen('stops at a changed host key, and its hint removes the old one', async () => {
    const { server, route } = await setUp();
    writeFileSync(server.host.knownHostsFile, `# first\n[127.0.0.1]:${server.port} ${makeKey().public}\n`);
    const error = await failure(route);
    expect(error).toMatchObject({ code: 'host-key-changed', message: expect.stringMatching(/SHA256:.*known_hosts:2/) });
    expect(server.attempts).toEqual([]);
    execSync(commandIn(error.hint), { stdio: 'pipe' });
    expect(await failure(route)).toMatchObject({ code: 'host-key-unknown' });
  });

  it('stops at a revoked host key', async () => {
    const { server, route } = await setUp();
    appendFileSync(server.host.knownHostsFile, `@revoked * ${server.hostKey}\n`);
    const error = await failure(route);
    expect(error.code).toBe('host-key-revoked');
    expect(server.attempts).toEqual([]);
    expect(execSync(commandIn(error.hint), { encoding: 'utf8' })).toMatch(/^2:@revoked/);
  });

  it('trusts a port-less line, and reaches an IPv6 address', async () => {
    const { server, route } = await setUp();
    writeFileSync(server.host.knownHostsFile, `::ffff:127.0.0.1 ${server.hostKey}\r\n`);
    expect(await run({ ...route, destination: `twin@[::ffff:127.0.0.1]:${server.port}` })).toEqual(OK);
  });

  it('names a refused key, and waits for no password', async () => {
    const { server, route } = await setUp({ password: 'secret' });
    writeFileSync(server.authorizedKeysFile, '');
    expect(await failure(route)).toMatchObject({ code: 'auth-failed', hint: expect.stringContaining('ssh-copy-id') });
    expect(server.attempts).not.toContain('password');
  });

  withKeygen('says how to unlock a key when there is no terminal', async () => {
    const { home, server, route } = await setUp();
    const identityFile = authorize(server, keygen(join(home, 'key'), '-N', 'sesame'));
    const hint = expect.stringContaining(`ssh-add ${identityFile}`);
    expect(await failure({ ...route, identityFile })).toMatchObject({ code: 'auth-failed', hint });
  });

  it('tells a refused connection from a name that does not resolve', async () => {
    const { route } = await setUp();
    const closed = await listen(() => {});
    await closed.stop();
    const refused = await failure({ ...route, destination: `twin@127.0.0.1:${closed.port}` });
    expect(refused).toMatchObject({
      code: 'connection-refused',
      message: expect.stringContaining(`port ${closed.port}`),
    });
    expect(await failure({ ...route, destination: `twin@${NO_SUCH_NAME}` })).toMatchObject({ code: 'host-not-found' });
    const mistyped = await failure({ ...route, destination: NO_SUCH_NAME });
    expect(mistyped).toMatchObject({ code: 'host-not-found', message: expect.stringContaining('an alias') });
  });

  it.each(['', 'HTTP/1.1 400 Bad Request\r\n\r\n'])('fails on a port that says %j and hangs up', async (reply) => {
    const { route } = await setUp();
    const { port } = await forTest(listen((socket) => socket.resume().end(reply)));
    expect(await failure({ ...route, destination: `twin@127.0.0.1:${port}` })).toMatchObject({
      code: 'connection-failed',
    });
  });

  it('gives up on a silent server at the timeout or an interrupt, and hangs up', async () => {
    const { route } = await setUp();
    const controller = new AbortController();
    let openSockets = 0;
    const { port } = await forTest(
      listen((socket) => {
        openSockets += 1;
        socket.resume().on('close', () => (openSockets -= 1));
        controller.abort();
      }),
    );
    const silent = { ...route, destination: `twin@127.0.0.1:${port}` };
    expect(await failure(silent, { signal: controller.signal })).toMatchObject({ verdict: 'interrupted' });
    vi.stubEnv('TWINRUN_CONNECT_TIMEOUT', '0.3');
    expect(await failure(silent)).toMatchObject({ code: 'connection-timeout' });
    await expect.poll(() => openSockets, { timeout: 30_000 }).toBe(0);
  });

  it('ends the link when the connection is cut, and connects again', async () => {
    const { server } = await setUp();
    const proxy = await forTest(startProxy(server, { delayMs: 2 }));
    const link = await open(sshRoute(proxy.host, { client }), 'wc -c');
    proxy.cutAfter(100_000);
    link.input.end(Buffer.alloc(1_000_000));
    expect(await text(link.output)).not.toContain('1000000');
    await link.closed;
    expect(await run(sshRoute(proxy.host, { client }))).toEqual(OK);
  });

  it('closes a link to a frozen server, and the far end then sees its stdin end', async () => {
    const { server } = await setUp();
    const proxy = await forTest(startProxy(server));
    const file = join(makeFolder({ state: '' }), 'state');
    const link = await open(sshRoute(proxy.host, { client }), `cat >/dev/null; echo ended > ${file}`);
    proxy.freeze();
    link.input.write(Buffer.alloc(8_000_000));
    await link.close(50);
    expect(await text(link.output)).toBe('');
    expect(readFileSync(file, 'utf8')).toBe('');
    proxy.thaw();
    await expect.poll(() => readFileSync(file, 'utf8'), { timeout: 30_000 }).toBe('ended\n');
  });

  it('refuses a bad destination or key file without connecting', async () => {
    const { server, route } = await setUp();
    const folder = makeFolder({ empty: '', words: 'not a key\n', cut: makeKey().private.slice(0, 200) });
    for (const name of ['missing', 'empty', 'words', 'cut', '.']) {
      const error = await failure({ ...route, identityFile: join(folder, name) });
      expect(error).toMatchObject({ code: 'bad-identity-file', verdict: 'error' });
    }
    const error = await failure({ ...route, destination: 'me:secret@127.0.0.1' });
    expect(error).toMatchObject({ code: 'bad-destination', message: expect.not.stringContaining('secret') });
    expect(server.connections()).toBe(0);
  });
});

test.runIf(has('ssh'))('a host-key failure is never a reason to switch clients', async () => {
  const home = privateHome();
  const server = await forTest(startSsh2Server());
  writeFileSync(server.host.knownHostsFile, `[127.0.0.1]:${server.port} ${makeKey().public}\n`);
  expect(await failure(sshRoute(server.host))).toMatchObject({ code: 'host-key-changed' });
  expect(readFileSync(join(home, 'ssh-calls'), 'utf8')).toBe('');
});

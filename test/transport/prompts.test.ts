import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { incomplete } from '../../src/error.ts';
import { makeFolder } from '../support/folder.ts';
import { failure, privateHome, sshRoute } from '../support/link.ts';
import { authorize, keygen } from '../support/ssh-keys.ts';
import { available, forTest, startOpenSsh, startSsh2Server } from '../support/ssh-servers.ts';
import { useTerminalClient } from './terminal.ts';

const onTerminal = useTerminalClient();
const CTRL_C = '\x03';

describe.each(['ssh2', 'openssh'] as const)('%s on a terminal', (client) => {
  const it = test.runIf(available.openssh);
  const newHost = client === 'ssh2' ? 'that you expect: ' : '[fingerprint])? ';

  async function setUp(options: Parameters<typeof startSsh2Server>[0] = {}) {
    const home = privateHome();
    const server = await forTest(startSsh2Server(options));
    return { home, server, route: sshRoute(server.host, { client }) };
  }

  it('shows the fingerprint of a new host, and records its key after a yes', async () => {
    const { home, server, route } = await setUp();
    const temp = makeFolder();
    vi.stubEnv('TMPDIR', temp);
    const terminal = onTerminal([{ ...route, knownHostsFile: undefined }]);
    await terminal.answer(newHost, 'yes\r');
    expect(await terminal.results()).toEqual(['linked']);
    const listed = execFileSync('ssh-keygen', ['-l', '-f', server.host.knownHostsFile], { encoding: 'utf8' });
    expect(terminal.screen()).toContain(listed.split(' ')[1]);
    expect(readFileSync(join(home, '.ssh/known_hosts'), 'utf8')).toBe(`[127.0.0.1]:${server.port} ${server.hostKey}\n`);
    expect(readdirSync(temp)).toEqual([]);
  });

  it('stops before authentication at a no, Ctrl-D or Ctrl-C for a new host', async () => {
    const { home, server, route } = await setUp();
    const refusals = ['no\r', '\x04', CTRL_C];
    const terminal = onTerminal(
      refusals.map(() => ({ ...route, knownHostsFile: undefined })),
      { inTurn: true },
    );
    for (const keys of refusals) await terminal.answer(newHost, keys);
    expect(await terminal.results()).toEqual(['host-key-unknown', 'host-key-unknown', 'interrupted']);
    expect(server.attempts).toEqual([]);
    expect(readdirSync(join(home, '.ssh'))).toEqual(['config']);
  });

  it('asks again after a wrong passphrase or password, up to three times, and shows none', async () => {
    const { home, server, route } = await setUp({ password: 'hunter 2' });
    const identityFile = authorize(server, keygen(join(home, 'key'), '-N', 'sésame ouvre'));
    const noKey = { ...route, identityFile: undefined };
    const terminal = onTerminal([{ ...route, identityFile }, noKey, noKey], { inTurn: true });
    for (const guess of ['barley', 'sésame ouvre']) await terminal.answer('assphrase for', `${guess}\r`);
    for (const guess of ['hunter 2', 'oats', 'rye', 'spelt']) await terminal.answer('assword: ', `${guess}\r`);
    expect(await terminal.results()).toEqual(['linked', 'linked', 'auth-failed']);
    expect(terminal.screen()).not.toMatch(/barley|ouvre|hunter|spelt/);
  });

  it('does not count the time at a prompt towards the timeout', async () => {
    const { route } = await setUp({ password: 'right' });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const walkedAway = incomplete('walked-away', 'An hour has passed.', 'None.');
    const withTerminal = async () => {
      vi.advanceTimersByTime(3_600_000);
      vi.useRealTimers();
      await setImmediate();
      throw walkedAway;
    };
    expect(await failure({ ...route, identityFile: undefined }, { withTerminal })).toBe(walkedAway);
  });

  it("passes on a host's own question, without its escape codes", async () => {
    const { route } = await setUp({ challenge: { question: '\x1b[2JCode: ', answer: '123456' } });
    const terminal = onTerminal([{ ...route, identityFile: undefined }]);
    await terminal.answer('Code: ', '123456\r');
    expect(await terminal.results()).toEqual(['linked']);
    expect(terminal.screen()).toContain('(twin@127.0.0.1) ');
    expect(terminal.screen()).not.toContain('\x1b[2J');
  });

  it('asks nothing unless the terminal is lent', async () => {
    const { route } = await setUp({ password: 'right' });
    const routes = [
      { ...route, identityFile: undefined },
      { ...route, knownHostsFile: undefined },
    ];
    const results = await onTerminal(routes, { terminal: false, inTurn: true }).results();
    expect(results).toEqual(['auth-failed', 'host-key-unknown']);
  });
});

test.runIf(available.openssh).each([
  ['ECDSA', ['-t', 'ecdsa']],
  ['RSA in PEM', ['-t', 'rsa', '-b', '2048', '-m', 'PEM']],
])('two hosts with one new server and one encrypted %s key ask once for each', async (_name, flags) => {
  const home = privateHome();
  const server = await forTest(startOpenSsh());
  const identityFile = authorize(server, keygen(join(home, 'key'), ...flags, '-N', 'sesame'));
  const route = sshRoute(server.host, { identityFile, knownHostsFile: undefined });
  const terminal = onTerminal([route, route]);
  await terminal.answer('that you expect: ', 'yes\r');
  await terminal.answer('Passphrase for', 'sesame\r');
  expect(await terminal.results()).toEqual(['linked', 'linked']);
});

test.runIf(available.openssh)('Ctrl-C reaches none of the links', async () => {
  const home = privateHome();
  const server = await forTest(startOpenSsh());
  const pipe = `const s = require("net").connect(${server.port}, "127.0.0.1"); process.stdin.pipe(s).pipe(process.stdout)`;
  writeFileSync(join(home, 'pipe.cjs'), `process.on("SIGINT", () => {}); ${pipe}`);
  const proxy = `ProxyCommand sh -c 'echo proxy here >/dev/tty; exec ${process.execPath} ${home}/pipe.cjs'`;
  writeFileSync(join(home, '.ssh/config'), `Host proxied\nHostName 127.0.0.1\nPort ${server.port}\n${proxy}\n`);
  const routes = [
    { kind: 'process' as const },
    { kind: 'exec' as const, argv: ['env'] },
    sshRoute(server.host),
    sshRoute(server.host, { client: 'openssh' }),
    sshRoute(server.host, { destination: 'proxied' }),
  ];
  const terminal = onTerminal(routes, { hold: true });
  for (const route of routes) await terminal.answer('holding', route === routes.at(-1) ? CTRL_C : '');
  expect(await terminal.results()).toEqual(routes.map(() => 'linked'));
  expect(terminal.screen()).toContain('proxy here');
});

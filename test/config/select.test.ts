import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { loadConfig, selectHosts } from '../../src/config/index.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';
import { findProgram, has } from '../support/ssh-servers.ts';

const SSH = findProgram('ssh');

// No test may read the user's ssh config or ask a name server.
beforeEach(() => void vi.stubEnv('PATH', ''));
afterEach(() => void vi.unstubAllEnvs());

function select(names: string[], hosts: object = { server: { ssh: 'u@h' }, ci: { exec: ['sh'] } }) {
  const config = loadConfig({ root: makeFolder({ 'hosts.json': JSON.stringify({ hosts }) }) });
  return selectHosts(config, names, async (name) => ['lanbox', 'server2', 'short.lan'].includes(name));
}

const namesOf = async (...args: Parameters<typeof select>) => (await select(...args)).map((host) => host.name);

function useSshConfig(config: string): void {
  const folder = makeFolder({ config });
  writeFiles(folder, { ssh: `#!/bin/sh\nexec '${SSH}' -F '${folder}/config' "$@"\n` });
  vi.stubEnv('PATH', folder);
}

test('no names means every configured host, else a second process', async () => {
  expect(await namesOf([])).toEqual(['server', 'ci']);
  expect(await select([], {})).toMatchObject([{ name: 'second', route: { kind: 'process' }, env: { TZ: 'UTC' } }]);
});

test('takes names and destinations in order, once each', async () => {
  const names = ['ci', 'second', 'me@servr:2222', 'lanbox', 'box.example.org', '127.0.0.1'];
  const hosts = await select([...names, 'ci']);
  expect(hosts.map((host) => host.name)).toEqual(names);
  expect(hosts[2]?.route).toEqual({ kind: 'ssh', destination: 'me@servr:2222' });
});

test('a configured second replaces the default one', async () => {
  expect(await select(['second'], { second: { cleanEnv: true } })).toMatchObject([{ cleanEnv: true }]);
});

test.each([
  ['servr', 'Did you mean "server"?'],
  ['SERVER', 'Did you mean "server"?'],
  ['server2', 'Did you mean "server"?'],
  ['secnod', 'Did you mean "second"?'],
  ['nowhere', 'has: server, ci.'],
  ['local', 'Leave -H out'],
])('%s is an unknown host', async (name, hint) => {
  await expect(select([name])).rejects.toMatchObject({ code: 'unknown-host', hint: expect.stringContaining(hint) });
});

test.each(['', '-v', 'a,b', 'u@h:99999', 'u:hunter2@h', 'ssh://u:hunter2@h'])('%j is refused', async (name) => {
  const message = expect.not.stringContaining('hunter2');
  await expect(select([name])).rejects.toMatchObject({ code: 'bad-host', message });
});

describe.runIf(has('ssh'))('with an ssh config', () => {
  test('an alias is taken, even one close to a configured name', async () => {
    useSshConfig('Host servr\n HostName 127.0.0.1\nHost gpu-*\n Port 2222\n');
    expect(await namesOf(['servr', 'gpu-7'])).toEqual(['servr', 'gpu-7']);
  });

  test('settings for every host make no name an alias', async () => {
    useSshConfig('Host *\n User me\n HostName %h.lan\n ControlPath /tmp/%C-%h-%n\n');
    await expect(select(['Servr'])).rejects.toMatchObject({ code: 'unknown-host' });
    await expect(select(['nowhere'])).rejects.toMatchObject({ code: 'unknown-host' });
    expect(await namesOf(['short'])).toEqual(['short']);
  });

  test('behind a jump host a name needs no address here', async () => {
    useSshConfig('Host *\n ProxyJump 127.0.0.1\n');
    expect(await namesOf(['inner'])).toEqual(['inner']);
  });
});

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Route } from '../../src/transport/index.ts';
import { makeFolder } from '../support/folder.ts';
import { failure, open, privateHome, sshRoute } from '../support/link.ts';
import { available, forTest, SERVERS } from '../support/ssh-servers.ts';

const MB = 1024 * 1024;

const PROCESS = { name: 'a process', available: true, make: async (): Promise<Route> => ({ kind: 'process' }) };
const EXEC = {
  name: 'an exec host',
  available: true,
  make: async (): Promise<Route> => ({ kind: 'exec', argv: ['env'] }),
};

function overSsh(serverName: string) {
  return SERVERS.filter(({ name }) => name === serverName).flatMap((server) =>
    (['ssh2', 'openssh'] as const).map((client) => ({
      name: `${client} to ${server.name}`,
      available: server.available && (client === 'ssh2' || available.openssh),
      async make() {
        privateHome();
        return sshRoute((await forTest(server.start())).host, { client });
      },
    })),
  );
}

test.for([PROCESS, EXEC, ...['OpenSSH', 'Dropbear', 'ssh2'].flatMap(overSsh)])(
  '$name carries any bytes both ways, and ends with the end of a long stderr',
  async ({ name, available: canRun, make }, { skip }) => {
    skip(!canRun);
    // More than one window of SSH's flow control. Dropbear's is small, which makes it slow.
    const size = name.endsWith('Dropbear') ? MB / 8 : 3 * MB;
    const link = await open(await make(), `head -c ${size} /dev/zero >&2; cat; echo last words >&2`);
    const data = randomBytes(size);
    link.input.end(data);
    expect((await buffer(link.output)).equals(data)).toBe(true);
    const stderr = await link.closed;
    expect(stderr.slice(-11)).toBe('last words\n');
    expect(stderr.length).toBeLessThanOrEqual(16 * 1024);
  },
);

// An exec host is a child process as the system's ssh is, and the rest does not depend on the server.
describe.each([PROCESS, ...overSsh('OpenSSH')])('$name', ({ available: canRun, make }) => {
  const it = test.runIf(canRun);

  it('holds back each direction while the other end does not read', async () => {
    const done = join(makeFolder(), 'done');
    const link = await open(await make(), `head -c ${24 * MB} /dev/zero; touch ${done}; wc -c`);
    for (let sent = 0; sent < 24; sent += 1) link.input.write(Buffer.alloc(MB));
    await setTimeout(400);
    expect(existsSync(done)).toBe(false);
    expect(link.input.writableLength).toBeGreaterThan(8 * MB);
    link.input.end();
    const output = await buffer(link.output);
    expect(Number(output.subarray(24 * MB).toString())).toBe(24 * MB);
  });

  it('lets the far end finish on close, and takes late writes quietly', async () => {
    const link = await open(await make(), 'cat; echo bye');
    const [output] = await Promise.all([text(link.output), link.close(60_000)]);
    expect(output).toBe('bye\n');
    link.input.write('late');
    await link.close(0);
  });

  it('does not leave a writer waiting once the far end has gone', async () => {
    const link = await open(await make(), 'head -c 1 >/dev/null');
    link.output.resume();
    link.input.write(Buffer.alloc(8 * MB));
    link.input.write(Buffer.alloc(8 * MB));
    await Promise.all([once(link.input, 'drain'), link.closed]);
    expect(link.input.writableLength).toBe(0);
  });
});

test('a signal that is already aborted starts nothing', async () => {
  expect(await failure({ kind: 'process' }, { signal: AbortSignal.abort() })).toMatchObject({ verdict: 'interrupted' });
});

test.each(["'", '!', '\\', '\n'])('a script with %j is a mistake of the caller', async (character) => {
  await expect(open({ kind: 'process' }, `echo ${character}`)).rejects.toThrow(TypeError);
});

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { makeFolder } from '../../support/folder.ts';
import { open, privateHome, sshRoute } from '../../support/link.ts';
import { available, forTest, listProcesses, SERVERS, startOpenSsh } from '../../support/ssh-servers.ts';

test.runIf(available.openssh)('stderr does not let unread output pile up in memory', async () => {
  privateHome();
  const done = join(makeFolder(), 'done');
  const { host } = await forTest(startOpenSsh());
  // ssh2 reopens the shared window whenever stderr is read.
  const script = `for i in $(seq 40); do head -c 500000 /dev/zero; echo >&2; done; touch ${done}`;
  const link = await open(sshRoute(host), script);
  await setTimeout(700);
  expect(existsSync(done)).toBe(false);
  expect((await buffer(link.output)).length).toBe(20_000_000);
});

for (const server of SERVERS) {
  test.runIf(server.available)(`stopping ${server.name} ends the link and its login`, async () => {
    privateHome();
    const started = await forTest(server.start());
    const link = await open(sshRoute(started.host), 'echo $$; exec sleep 600');
    const pid = Number(await new Promise((resolve) => link.output.once('data', resolve)));
    expect(listProcesses().has(pid)).toBe(true);
    await started.stop();
    await link.closed;
    await expect.poll(() => listProcesses().has(pid), { timeout: 30_000 }).toBe(false);
  });
}

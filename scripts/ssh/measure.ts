// Times each client against a real sshd on loopback: npx tsx scripts/ssh/measure.ts
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellLine } from '../../src/text/quote.ts';
import { connect } from '../../src/transport/index.ts';
import { requireProgram } from './children.ts';
import { type HostEntry, startOpenSsh, startProxy } from './index.ts';

const RUNS = 9;
const UPLOAD_MB = 64;

// Keeps the user's own ssh config out of the figures.
const home = mkdtempSync(join(tmpdir(), 'twinrun-measure-'));
const wrapper = `#!/bin/sh\nexec ${shellLine([requireProgram('ssh')])} -F /dev/null "$@"\n`;
writeFileSync(join(home, 'ssh'), wrapper, { mode: 0o755 });
Object.assign(process.env, { HOME: home, PATH: `${home}:${process.env.PATH}` });

const server = await startOpenSsh();
const far = await startProxy(server, { delayMs: 25 });
try {
  for (const client of ['ssh2', 'openssh'] as const) {
    const near = await median(client, server.host, 0);
    const upload = (await median(client, server.host, UPLOAD_MB)) - near;
    const rate = `${Math.round((UPLOAD_MB / upload) * 1000)} MB/s`;
    console.log(`${client}: loopback ${near} ms, 50 ms away ${await median(client, far.host, 0)} ms, upload ${rate}`);
  }
} finally {
  await far.stop();
  await server.stop();
  rmSync(home, { recursive: true });
}

/** From the call of `connect` to the script's answer. */
async function median(client: 'ssh2' | 'openssh', { ssh, ...files }: HostEntry, megabytes: number): Promise<number> {
  const options = { name: 'sshd', signal: new AbortController().signal, onStep() {}, onNotice() {} };
  const times: number[] = [];
  for (let run = 0; run < RUNS; run += 1) {
    const start = performance.now();
    const link = await connect({ kind: 'ssh', destination: ssh, client, ...files }, { ...options, script: 'wc -c' });
    link.input.end(Buffer.alloc(megabytes * 1e6));
    await once(link.output, 'data');
    times.push(Math.round(performance.now() - start));
    await link.close(1000);
  }
  return times.sort((a, b) => a - b)[Math.floor(RUNS / 2)] ?? 0;
}

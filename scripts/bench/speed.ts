import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { startProxy } from '../ssh/index.ts';
import { peersOf } from './peers.ts';
import { CLI, dataFiles, type Files, onStage, type Stage, testFiles } from './stage.ts';
import { type Contender, medians, report, reportSeconds } from './timing.ts';

const ROUNDS = 11;
const LONG_ROUNDS = 5;
const QUIET = ['--', '-q'];

export async function smallSuite(python: string): Promise<void> {
  await onStage(python, [...testFiles(20), ...dataFiles(198, 2000)], (stage) =>
    againstPeers(stage, '20 tests, 200 files', ROUNDS, [1.25, 0.85, 0.6]),
  );
}

export async function aliasHost(python: string): Promise<void> {
  const work = '20 tests through an ssh alias';
  await onStage(python, [...testFiles(20), ...dataFiles(198, 2000)], async (stage) => {
    const peers = peersOf(stage, stage.server.host);
    await stage.shell(peers.sync);
    const twinrun = `${peers.withAlias} ${stage.twinrun({ ssh: 'box' }, QUIET)}`;
    const seconds = await medians(ROUNDS, lines(stage, { twinrun, a: peers.ssh, b: peers.script }));
    reportSeconds(work, seconds);
    report(work, '× (a)', seconds.twinrun / seconds.a, 1.5);
    report(work, '× (b)', seconds.twinrun / seconds.b);
  });
}

export async function largeSuite(python: string): Promise<void> {
  await onStage(python, testFiles(2000), (stage) => againstPeers(stage, '2,000 tests', LONG_ROUNDS, [1.2, 0.95, 0.5]));
}

export async function farHost(python: string): Promise<void> {
  const work = '20 tests, 50 ms round trip';
  await onStage(python, [...testFiles(20), ...dataFiles(198, 2000)], async (stage) => {
    const proxy = await startProxy(stage.server, { delayMs: 25 });
    try {
      const peers = peersOf(stage, proxy.host);
      await stage.shell(peers.sync);
      const line = stage.twinrun(proxy.host, QUIET);
      const seconds = await medians(ROUNDS, lines(stage, { twinrun: line, a: peers.ssh, b: peers.script }));
      reportSeconds(work, seconds);
      report(work, '× (a)', seconds.twinrun / seconds.a, 1.2);
      report(work, '× (b)', seconds.twinrun / seconds.b, 0.6);
      Object.assign(proxy.counts, { roundTrips: 0, up: 0 });
      await stage.shell(line);
      report(work, 'round trips', proxy.counts.roundTrips, 11);
      report('200 files, nothing changed', 'kB sent', proxy.counts.up / 1000);
    } finally {
      await proxy.stop();
    }
  });
}

export async function largeTree(python: string): Promise<void> {
  await onStage(python, [...testFiles(20), ...dataFiles(10_000, 6000)], async (stage) => {
    const peers = peersOf(stage, stage.server.host);
    const contenders = lines(stage, { twinrun: stage.twinrun(stage.server.host, QUIET), b: peers.script });
    let edits = 0;
    const edit = () => stage.write('data/0/0.txt', `edit ${++edits}`);
    const forget =
      (...folders: string[]) =>
      () =>
        folders.map((folder) => rmSync(folder, { recursive: true, force: true }));

    const cold = await medians(LONG_ROUNDS, {
      twinrun: { ...contenders.twinrun, before: forget(join(stage.base, 'workspace'), join(stage.root, '.twinrun')) },
      b: { ...contenders.b, before: forget(peers.dir) },
    });
    reportSeconds('cold', cold);
    report('10,000 files, 60 MB, cold', '× (b)', cold.twinrun / cold.b, 1.15);

    const work = '10,000 files, 60 MB, one changed';
    const warm = await medians(ROUNDS, {
      twinrun: { ...contenders.twinrun, before: edit },
      b: { ...contenders.b, before: edit },
    });
    reportSeconds(work, warm);
    report(work, '× (b)', warm.twinrun / warm.b, 0.9);
    await contenders.twinrun.run();
    const proxy = await startProxy(stage.server);
    await stage.shell(stage.twinrun(proxy.host, QUIET));
    const unchanged = proxy.counts.up;
    edit();
    await stage.shell(stage.twinrun(proxy.host, QUIET)).finally(proxy.stop);
    report('10,000 files, 60 MB, nothing changed', 'kB sent', unchanged / 1000);
    report(work, 'kB sent', (proxy.counts.up - unchanged) / 1000);
  });
}

export async function slowSuite(python: string): Promise<void> {
  const slow: Files = [['slow/test_slow.py', 'import time\n\ndef test_slow():\n    time.sleep(60)\n']];
  await onStage(python, [...testFiles(20), ...dataFiles(198, 2000), ...slow], async (stage) => {
    const peers = peersOf(stage, stage.server.host);
    await stage.shell(peers.sync);
    const line = `exec ${stage.twinrun(stage.server.host, [...QUIET, 'slow'])}`;
    const untilTable = async () => {
      const start = performance.now();
      const child = execa('sh', ['-c', line], { cwd: stage.root, env: stage.env, extendEnv: false, reject: false });
      let seconds = Number.NaN;
      child.stdout.on('data', (chunk) => {
        if (!String(chunk).includes('interpreter')) return;
        seconds = (performance.now() - start) / 1000;
        child.kill('SIGINT');
      });
      return child.then(() => seconds);
    };
    const seconds = await medians(ROUNDS, { table: { run: untilTable }, ...lines(stage, { a: peers.ssh }) });
    reportSeconds('receipt table', seconds);
    report('A suite that takes a minute', 'time to the receipt table, × (a) on 20 tests', seconds.table / seconds.a, 2);
  });
}

export async function startUp(): Promise<void> {
  const env = { PATH: process.env.PATH };
  const run = (program: string, ...args: string[]) => ({ run: () => execa(program, args, { env, extendEnv: false }) });
  const seconds = await medians(3 * ROUNDS, { twinrun: run(CLI, '--version'), node: run('node', '-e', '') });
  reportSeconds('--version', seconds);
  report('`twinrun --version`', '× an empty Node', seconds.twinrun / seconds.node, 3.5);
}

async function againstPeers(stage: Stage, work: string, rounds: number, [a, b, c]: number[]): Promise<void> {
  const peers = peersOf(stage, stage.server.host);
  await stage.shell(`${peers.sync} && ${peers.startMaster}`);
  const twinrun = stage.twinrun(stage.server.host, QUIET);
  const contenders = lines(stage, {
    twinrun,
    a: peers.ssh,
    b: peers.script,
    master: peers.scriptWithMaster,
    c: peers.xdist,
  });
  const seconds = await medians(rounds, contenders).finally(() => stage.shell(peers.stopMaster));
  reportSeconds(work, seconds);
  report(work, '× (a)', seconds.twinrun / seconds.a, a);
  report(work, '× (b)', seconds.twinrun / seconds.b, b);
  report(work, '× (b) with ControlMaster', seconds.twinrun / seconds.master);
  report(work, '× (c)', seconds.twinrun / seconds.c, c);
}

function lines<Name extends string>(stage: Stage, byName: Record<Name, string>): Record<Name, Contender> {
  const contenders = Object.entries<string>(byName).map(([name, line]) => [name, { run: () => stage.shell(line) }]);
  return Object.fromEntries(contenders);
}

import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Host } from '../config/index.ts';
import { type Receipt, type Rules, refuseSide } from '../receipt/index.ts';
import type { Result } from '../result/index.ts';
import { LOCAL, type RunOptions, type Side, type Sides } from '../side/index.ts';
import { judge, refusalOf } from './judge.ts';
import { asTrouble, runRepeatedly, type Visit } from './visit.ts';

/** A side that waits its turn for longer than this is asked for its receipt meanwhile. */
const PREVIEW_AFTER_MS = 700;

export interface CompareOptions {
  /** The command's name, for the result. */
  command: string;
  hosts: Host[];
  rules: Rules;
  repeat: number;
  /** Undefined: second processes take turns with the local side, and other hosts run at once. */
  serial: boolean | undefined;
  jobs: number;
  probe?: RunOptions['probe'];
  /** Leave the hosts open afterwards, for experiments. */
  keepOpen?: boolean;
  logFor(side: string, round: number): string;
  /** Called once, with the receipts of every side that will have one, while tests may still be running. */
  onReceipts?(early: Result): void;
}

export interface Compared {
  result: Result;
  local: Visit;
  hosts: Visit[];
}

/** The main job: one local run against one run on each host. */
export async function compare(sides: Sides, options: CompareOptions): Promise<Compared> {
  const { job } = sides;
  const local = newVisit(LOCAL);
  const hosts = options.hosts.map((host) => ({ ...newVisit(host.name), host }));
  let announced = false;

  /** Stops each run that can no longer be compared with anything, and shows the receipts once all are in. */
  function review(): void {
    const isOut = (visit: Visit) => !!visit.error || (!!visit.run && !visit.run.receipt);
    const localIsOut = isOut(local) || (!!local.receipt && !!refuseSide(LOCAL, local.receipt, options.rules));
    // A run that ends at its receipt is worth finishing, whatever became of the others.
    if (!options.probe?.receiptOnly) {
      // A refused host still gets as far as its receipt, so that the table can be shown.
      for (const host of hosts)
        if (isOut(local) || (host.receipt && refusalOf(local, host, options.rules))) host.stop.abort();
      if (localIsOut || hosts.every((host) => isOut(host) || (local.receipt && host.stop.signal.aborted)))
        local.stop.abort();
    }
    if (announced || ![local, ...hosts].every((visit) => visit.receipt || isOut(visit))) return;
    announced = true;
    options.onReceipts?.(judge(options.command, local, hosts, options.rules));
  }

  function noteReceipt(visit: Visit, receipt: Receipt): void {
    visit.receipt = receipt;
    review();
  }

  async function attempt(visit: Visit, work: () => Promise<void>): Promise<void> {
    await work().catch((error) => {
      visit.error = asTrouble(error);
    });
    visit.reached = sides.reached.has(visit.name);
    review();
  }

  async function run(visit: typeof local, side: Side): Promise<void> {
    if (visit.stop.signal.aborted) return;
    const { repeat, logFor, probe } = options;
    const onReceipt = (receipt: Receipt) => noteReceipt(visit, receipt);
    visit.run = await runRepeatedly(side, job.progress, { repeat, logFor, probe, onReceipt, stop: visit.stop.signal });
  }

  const takesTurns = (host: Host) => !options.probe?.receiptOnly && (options.serial ?? host.route.kind === 'process');
  const turn = pLimit(1);
  const slot = pLimit(options.jobs);

  async function visitHost(visit: (typeof hosts)[number]): Promise<void> {
    if (visit.stop.signal.aborted) return;
    const side = await sides.open(visit.host, visit.stop.signal).catch((error) => {
      // It was given up because of the local side, and is not at fault.
      if (asTrouble(error).code !== 'closed') throw error;
    });
    if (!side) return;
    visit.side = side;
    try {
      side.requirePytest();
      if (!takesTurns(visit.host)) return await run(visit, side);
      // A wrapper may do anything before it starts pytest, so it is never started out of turn.
      const preview = job.settings.command === undefined ? previewReceipt(side) : undefined;
      void preview?.receipt.then((receipt) => receipt && noteReceipt(visit, receipt));
      await turn(async () => {
        await preview?.end();
        await run(visit, side);
      });
    } finally {
      if (!options.keepOpen) void side.close();
    }
  }

  const visitLocal = async () => {
    local.side = await sides.local();
    await run(local, local.side);
  };
  const localDone = turn(() => attempt(local, visitLocal));
  await Promise.all([localDone, ...hosts.map((visit) => slot(() => attempt(visit, () => visitHost(visit))))]);
  return { result: judge(options.command, local, hosts, options.rules), local, hosts };
}

function newVisit(name: string): Visit & { stop: AbortController } {
  return { name, stop: new AbortController() };
}

function previewReceipt(side: Side) {
  const cancel = new AbortController();
  const receipt = sleep(PREVIEW_AFTER_MS, undefined, { signal: cancel.signal, ref: false })
    .then(() => side.run({ probe: { receiptOnly: true } }))
    .then(
      (run) => run.receipt,
      () => null,
    );
  const end = () => {
    cancel.abort();
    return receipt;
  };
  return { receipt, end };
}

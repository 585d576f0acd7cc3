import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Host } from '../config/index.ts';
import { type Receipt, type Rules, refuseSide } from '../receipt/index.ts';
import { type Comparison, judge, makeResult, type Result, refusalOf, worstVerdict } from '../result/index.ts';
import { LOCAL, type RunOptions, type Side, type Sides } from '../side/index.ts';
import { allowEmptySuite } from './collection.ts';
import { NO_PYTEST } from './lacking.ts';
import { OverdueWatch } from './overdue.ts';
import { runRepeatedly } from './repeat.ts';
import { evidenceOf, type SideRecord, sideError, sideResult } from './side-record.ts';

export const DEFAULT_JOBS = 8;

/** A side that waits its turn for longer than this is asked for its receipt meanwhile. */
const PREVIEW_AFTER_MS = 700;

export type Opener = Pick<Sides, 'local' | 'open'>;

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
  conditions?: RunOptions['conditions'];
  windDown?: AbortSignal;
  /** Gives sides that are open already. */
  opened?: Opener;
  /** Leave the hosts open afterwards, for experiments. */
  keepOpen?: boolean;
  logFor(side: string, round: number): string;
  /** Called once, with the receipts of every side that will have one, while tests may still be running. */
  onReceipts?(early: Result): void;
}

type Stoppable = SideRecord & { stop: AbortController; hasCollected?: boolean };
type HostSide = Stoppable & { host: Host };

/** The main job: one local run against one run on each host. `compared` is in the order of the result's sides. */
export async function compare(sides: Sides, options: CompareOptions) {
  const { job } = sides;
  const local: Stoppable = { name: LOCAL, stop: new AbortController() };
  const hosts = options.hosts.map((host): HostSide => ({ name: host.name, stop: new AbortController(), host }));
  const opener = options.opened ?? sides;
  const overdue = new OverdueWatch(job.progress);
  let announced = false;

  /** Stops each run that can no longer be compared with anything, and shows the receipts once all are in. */
  function review(): void {
    const isOut = (record: SideRecord) => !!record.error || (!!record.run && !record.run.receipt);
    const localIsOut = isOut(local) || (!!local.receipt && !!refuseSide(LOCAL, local.receipt, options.rules));
    // A run that only collects is worth finishing, whatever became of the others.
    if (!options.probe?.collectOnly) {
      // A refused host still gets as far as its receipt, so that the table can be shown.
      for (const host of hosts)
        if (isOut(local) || (host.receipt && refusalOf(evidenceOf(local), evidenceOf(host), options.rules)))
          host.stop.abort();
      const isAlone = hosts.every((host) => isOut(host) || (local.receipt && host.stop.signal.aborted));
      // The command that gives a host a mirror can then also send the ignored files that the tests import.
      const awaitsImports = !local.hasCollected && hosts.some(({ error }) => NO_PYTEST.includes(error?.code ?? ''));
      if (localIsOut || (isAlone && !awaitsImports)) local.stop.abort();
    }
    if (announced || ![local, ...hosts].every((record) => record.receipt || isOut(record))) return;
    announced = true;
    options.onReceipts?.(resultOf(local, hosts, options));
  }

  function noteReceipt(record: SideRecord, receipt: Receipt): void {
    record.receipt = receipt;
    review();
  }

  async function attempt(record: SideRecord, work: () => Promise<void>): Promise<void> {
    await work().catch((error) => {
      record.error = sideError(error);
    });
    review();
  }

  async function run(record: Stoppable, side: Side): Promise<void> {
    if (record.stop.signal.aborted || options.windDown?.aborted) return;
    const { repeat, logFor, conditions, probe, windDown } = options;
    const onReceipt = (receipt: Receipt) => noteReceipt(record, receipt);
    const onCount: RunOptions['onCount'] = (_finished, _selected, _failed, running) => {
      overdue.reached(side.name, running);
      if (record.hasCollected) return;
      record.hasCollected = true;
      review();
    };
    overdue.began(side.name);
    const running = runRepeatedly(side, job.progress, {
      repeat,
      logFor,
      probe: { ...probe, listModules: !side.host },
      onCount,
      conditions,
      isLast: !!side.host && !options.keepOpen,
      onReceipt,
      stop: record.stop.signal,
      windDown,
    });
    record.run = await running.catch((error) => {
      overdue.ended(side.name);
      throw error;
    });
    overdue.ended(side.name, record.run);
  }

  const takesTurns = (host: Host) => options.serial ?? host.route.kind === 'process';
  const turn = pLimit(1);
  const slot = pLimit(options.jobs);

  async function runHost(record: HostSide): Promise<void> {
    if (record.stop.signal.aborted) return;
    const side = await opener.open(record.host, record.stop.signal).catch((error) => {
      // It was given up because of the local side, and is not at fault.
      if (sideError(error).code !== 'closed') throw error;
    });
    if (!side) return;
    record.side = side;
    try {
      side.requirePytest();
      if (!takesTurns(record.host)) return await run(record, side);
      // A wrapper may do anything before it starts pytest, so it is never started out of turn.
      const mayPreview = job.settings.command === undefined && !options.probe?.collectOnly;
      const preview = mayPreview ? previewReceipt(side) : undefined;
      void preview?.receipt.then((receipt) => receipt && noteReceipt(record, receipt));
      await turn(async () => {
        await preview?.end();
        await run(record, side);
      });
    } finally {
      if (!options.keepOpen) void side.close();
    }
  }

  const runLocal = async () => {
    local.side = await opener.local();
    await run(local, local.side);
  };
  const localDone = turn(() => attempt(local, runLocal));
  const hostsDone = hosts.map((record) => slot(() => attempt(record, () => runHost(record))));
  await Promise.all([localDone, ...hostsDone]).finally(() => overdue.stop());
  if (options.probe?.collectOnly) allowEmptySuite([local, ...hosts]);
  return { result: resultOf(local, hosts, options), compared: [local, ...hosts] as SideRecord[] };
}

function resultOf(local: SideRecord, hosts: SideRecord[], { command, rules }: CompareOptions): Result {
  const comparisons = hosts.map((host) => judge(evidenceOf(local), evidenceOf(host), rules));
  const verdict = worstVerdict(comparisons.map((comparison) => comparison.verdict));
  const isRefused = (comparison: Comparison | undefined) => comparison?.verdict === 'refused';
  return makeResult(command, verdict, {
    error: comparisons.find((comparison) => comparison.verdict === verdict)?.error ?? null,
    sides: [
      sideResult(local, comparisons.some(isRefused) && comparisons.every(({ outcomes }) => !outcomes)),
      ...hosts.map((host, index) => sideResult(host, isRefused(comparisons[index]))),
    ],
    comparisons,
  });
}

function previewReceipt(side: Side) {
  const cancel = new AbortController();
  const receipt = sleep(PREVIEW_AFTER_MS, undefined, { signal: cancel.signal, ref: false })
    .then(() => side.run({ probe: { receiptOnly: true } }))
    .then((run) => run.receipt)
    .catch(() => null);
  const end = () => {
    cancel.abort();
    return receipt;
  };
  return { receipt, end };
}

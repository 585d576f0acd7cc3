import { relative } from 'node:path';
import type { Gate, Result } from '../result/index.ts';
import { oneLine } from '../text/printable.ts';
import { listed } from '../text/words.ts';
import { clipped, indented, labelled, paint, type Style } from './layout.ts';
import { countsText } from './matrix.ts';

const FAILURES_SHOWN = 5;

const RUNGS: Record<Gate['rung'], [step: number, evidence: string, ran: string, meaning: string]> = {
  none: [1, 'no valid receipt of a passing run', 'Not shown', 'Not shown'],
  plain: [1, "a wrapper's own word, with no stamp", 'Perhaps', 'Not yet'],
  stamped: [2, 'a stamped receipt with exit 0', 'Yes', 'Not yet'],
  proved: [3, 'a stamped receipt, and tests that call the patch', 'Yes', 'Maybe'],
  repeated: [4, 'green again on a second host or in a rerun', 'Yes', 'Better'],
};

export function gateSection({ gate, command, verdict }: Result, style: Style): string[] {
  if (!gate) return [];
  const { counts = {}, subset = [], stale = [], failures = [] } = gate;
  const verifying = command === 'verify';
  const most = style.verbose ? 1000 : 5;
  const row = (label: string, text: string) => labelled(style, paint(style, 'bold', label), text);
  const judgement = verdict === 'pass' ? paint(style, 'green', 'accepted') : paint(style, 'red', 'rejected');
  const [step, evidence, ran, meaning] = RUNGS[gate.rung];
  return [
    ...row('Receipt', `${oneLine(shortest(gate.file))}: ${verifying ? judgement : 'written'}`),
    ...(Object.keys(counts).length > 0 ? row('Tests', countsText(counts)) : []),
    ...failures
      .slice(0, style.verbose ? undefined : FAILURES_SHOWN)
      .flatMap(({ id, place, message }) => [
        ...indented(style, 2, id),
        ...indented(style, 4, clipped([place, message].filter(Boolean).join(': '), 200)),
      ]),
    ...(subset.length > 0 ? row('Subset', paint(style, 'yellow', `not the whole suite: ${listed(subset, most)}`)) : []),
    ...(stale.length > 0 && (!verifying || style.verbose)
      ? row('Stale', paint(style, 'red', listed(stale, most)))
      : []),
    ...(verifying || gate.rung !== 'none' ? row('Rung', `${step} of 4: ${evidence}`) : []),
    ...(verifying && gate.rung !== 'none'
      ? row('', `Did pytest run? ${ran}. Do the tests mean anything? ${meaning}.`)
      : []),
    ...gate.notes.flatMap((note) => row('', note)),
  ];
}

function shortest(file: string): string {
  const near = relative('.', file) || '.';
  return near.length <= file.length ? near : file;
}

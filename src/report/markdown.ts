import { groupBy } from '../group-by.ts';
import type { TestRow } from '../outcomes/index.ts';
import { type Decision, isCore, isDrift } from '../receipt/index.ts';
import type { Result, SideResult, Verdict } from '../result/index.ts';
import { changeSection } from './asides.ts';
import { checkHead, concernParts } from './check-markdown.ts';
import { readinessSection } from './checks.ts';
import { noDecision } from './decisions.ts';
import { failureLines } from './failure.ts';
import { findingSection } from './findings.ts';
import { gateSection } from './gate.ts';
import { groupHosts } from './groups.ts';
import type { Style } from './layout.ts';
import { blocks, code, fenced, folded, prose, table } from './markup.ts';
import { countsText } from './matrix.ts';
import { noteSection, problemsOf } from './notes.ts';
import { outcomeSentence } from './outcomes.ts';
import { proofSection } from './proof.ts';
import { reportedFields, shownDecisions, shownDrift, withReceipts } from './receipts.ts';
import { aloneSection, usualEntries } from './sides.ts';
import { type View, viewOf } from './view.ts';

/** Bytes for each part, so that none can crowd out another. Together they stay under a comment's 65,536 characters. */
const ROOM = { problems: 5000, receipts: 12_000, decisions: 7000, outcomes: 22_000, experiments: 10_000, aside: 2000 };

const MEANINGS: Record<Verdict, string> = {
  pass: 'passed',
  fail: 'failed',
  error: 'bad usage, configuration or input',
  diverge: 'outcomes differ',
  refused: 'refused, so outcomes are withheld',
  incomplete: 'no full answer',
  interrupted: 'interrupted',
};

/** A result for a pull request or a job summary: receipts, then decisions, then outcomes. That of a check folds the first two away. */
export function resultMarkdown(result: Result, verbose = false): string {
  const view = viewOf(result);
  const style = { width: 100, color: false, verbose };
  const section = (title: string, parts: string[]) => (parts.length > 0 ? [`### ${title}`, ...parts] : []);
  const problems = problemsOf(result).flatMap(({ message, hint }) => [message, hint.replace(/^/gm, '  ')]);
  const unlogged = { ...view, sides: view.sides.map(({ log: _, ...side }) => side) };
  const experiments = [...findingSection(view, style), ...proofSection(view, style)];
  const meaning = view.accepted === false ? 'the receipt is rejected' : MEANINGS[view.verdict];
  const runtime = [
    ...section('Receipts', [
      ...blocks(receipts(view, style), ROOM.receipts),
      ...fenced(changeSection(view, style), ROOM.aside),
    ]),
    ...section('Decisions', blocks(decisions(view, style), ROOM.decisions)),
  ];
  const ended = section('Outcomes', [
    ...blocks(outcomes(view, style), ROOM.outcomes),
    ...fenced(aloneSection(view, style), ROOM.outcomes),
  ]);
  const last = [
    ...section('Gate', fenced(gateSection(view, style), ROOM.aside)),
    ...fenced(noteSection(unlogged, style), ROOM.aside),
  ];
  const isGreen = view.check?.suite === 'pass';
  const parts = view.check
    ? [
        ...checkHead(view),
        ...fenced(problems, ROOM.problems),
        ...(isGreen ? concernParts(view, style) : ended),
        ...folded('Receipts', [...runtime, ...last]),
      ]
    : [
        `## twinrun ${prose(result.command)}: ${meaning} (exit code ${view.exitCode})`,
        ...fenced(problems, ROOM.problems),
        ...runtime,
        ...ended,
        ...section('Hosts', fenced(readinessSection(view, style), ROOM.experiments)),
        ...section(view.proof ? 'Proof' : 'Findings', fenced(experiments, ROOM.experiments)),
        ...last,
      ];
  return `${parts.join('\n\n')}\n`;
}

function receipts(view: View, style: Style): string[] {
  const { comparisons, sides } = view;
  const usual = (side: SideResult) => usualEntries(side).map((row) => row.map(code));
  if (comparisons.length === 0)
    return sides.flatMap((side) =>
      side.receipt ? table(['Field', code(side.name)], usual(side), ROOM.receipts / 2) : [],
    );
  return groupHosts(withReceipts(view), reportedFields).flatMap(({ comparison, label }) => {
    const shown = [...comparison.fields.filter(({ id }) => isCore(id)), ...shownDrift(comparison, style)];
    const rows = shown.map((row) => {
      const details = row.details?.length ? row.details : [row];
      const more = details.length > 3 ? [`and ${details.length - 3} more`] : [];
      const cell = (side: 'local' | 'remote') =>
        [...details.slice(0, 3).map((each) => code(each[side])), ...more].join(', ');
      const status = isDrift(row) ? `**${row.status}**` : row.status;
      return [code(row.id), cell('local'), cell('remote'), row.note ? `${status}: ${prose(row.note)}` : status];
    });
    const hidden = reportedFields(comparison).length - shown.length;
    return [
      table(['Field', code(sides[0]?.name ?? 'local'), code(label), 'Status'], rows, ROOM.receipts / 2),
      ...(hidden > 0 ? [`More fields that differ: ${hidden}. \`--verbose\` lists them.`] : []),
    ];
  });
}

function decisions(view: View, style: Style): string[] {
  const all = view.comparisons.flatMap((comparison) => shownDecisions(comparison, style));
  if (all.length === 0) return noDecision(view).map((text) => prose(text));
  const cells = ({ field, first, notYet }: Decision) => [code(field), prose(first), prose(notYet)];
  const rows = groupBy(all, ({ field }) => field).map(([decision]) => cells(decision));
  const commands = fenced([...new Set(all.flatMap(({ command }) => command ?? []))], ROOM.aside);
  return [table(['Field', 'Do this first', 'Not yet'], rows, ROOM.decisions - ROOM.aside), ...commands];
}

function outcomes(view: View, style: Style): string[] {
  const local = view.sides[0]?.name ?? 'local';
  const told = view.comparisons.filter(({ outcomes, verdict }) => !view.checks && (outcomes || verdict !== 'pass'));
  const groups = groupHosts(told, ({ verdict, error, outcomes }) => [verdict, error?.code, outcomes]);
  const room = Math.max(1500, ROOM.outcomes / 2.5 / groups.length);
  const parts = groups.flatMap(({ comparison, label }) => {
    const rows = [...(comparison.outcomes?.diverging ?? []), ...(comparison.outcomes?.failing ?? [])];
    const cells = rows.map((row) => [
      code(row.id),
      row.localRepeats ? countsText(row.localRepeats) : row.local,
      row.remoteRepeats ? countsText(row.remoteRepeats) : row.remote,
    ]);
    return [
      `Against ${code(label)}: ${prose(outcomeSentence(comparison, view, style))}`,
      ...(rows.length > 0 ? [table(['Test', code(local), code(label)], cells, room)] : []),
      ...fenced(failureList(rows, [local, comparison.host], style, room), room),
    ];
  });
  const next = parts.length > 0 && !view.experiments && !view.check && view.next;
  return [...parts, ...fenced(next ? [next] : [], ROOM.aside)];
}

/** One failure of many tests is given once. Laying one out is slow, so none is begun once there is no room. */
function failureList(rows: TestRow[], [local, host]: string[], style: Style, room: number): string[] {
  const failing = rows.filter((row) => row.localFailure || row.remoteFailure);
  const groups = groupBy(failing, (row) => [row.localFailure, row.remoteFailure]);
  const unwrapped = { ...style, width: style.verbose ? 10_000 : 250 };
  const lines: string[] = [];
  for (const [index, [row, ...alike]] of groups.entries()) {
    if (Buffer.byteLength(lines.join('\n')) > room / 2) return [...lines, `and ${groups.length - index} more failures`];
    lines.push(
      alike.length > 0 ? `${row.id} and ${alike.length} more` : row.id,
      ...(row.localFailure ? failureLines(row.localFailure, unwrapped, local) : []),
      ...(row.remoteFailure ? failureLines(row.remoteFailure, unwrapped, host) : []),
    );
  }
  return lines;
}

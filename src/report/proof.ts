import type { ProvedChange, ProvedTest, Result } from '../result/index.ts';
import { listed, plural } from '../text/words.ts';
import { headline } from './failure.ts';
import { clipped, type Ink, indented, labelled, paint, type Style } from './layout.ts';
import { countsText } from './matrix.ts';

type Word = ProvedTest['verdict'] | ProvedChange['status'];

/** From worst to best, which is the order on screen. */
const INKS: Record<Word, Ink> = {
  theater: 'red',
  unnoticed: 'red',
  reaches: 'yellow',
  unknown: 'yellow',
  bites: 'green',
  noticed: 'green',
};

const FLAGS: Record<ProvedTest['flags'][number], string> = {
  'constant-assert': 'has an assert that is always true',
  'swallowed-assert': 'catches and drops an assert',
  'no-check': 'has no check',
};

const ROWS_SHOWN = 10;

interface Row {
  word: Word;
  name: string;
  detail: string;
}

export function proofSection(result: Result, style: Style): string[] {
  const { proof, tests, changes, sides } = result;
  if (!proof) return [];
  const row = (label: string, text: string) => labelled(style, paint(style, 'bold', label), text);
  if (!proof.finished && tests.length + changes.length === 0)
    return result.verdict === 'fail' ? redRun(result, style) : [];
  const since = `since ${proof.base.slice(0, 12)}`;
  const testRows = tests.map(({ id, verdict, reason, flags }) => ({
    word: verdict,
    name: id,
    detail: [reason, ...(verdict === 'theater' ? [] : flags.map((flag) => FLAGS[flag]))].join('; '),
  }));
  const changeRows = changes.map(({ file, line, function: name, status, reason }) => ({
    word: status,
    name: `${file}:${line} ${name}`,
    detail: reason,
  }));
  return [
    ...row('Green run', countsText(sides[0]?.counts ?? {})),
    '',
    ...row('Tests', tests.length > 0 ? `${tests.length} new or changed: ${tally(testRows)}` : 'none new or changed'),
    ...rowLines(testRows, style),
    '',
    ...row('Changes', changes.length > 0 ? `${changes.length} ${since}: ${tally(changeRows)}` : `no function ${since}`),
    ...rowLines(changeRows, style),
    ...(proof.unproved.length > 0 ? row('Not proved', listed(proof.unproved, style.verbose ? 1000 : 5)) : []),
    '',
    ...row('Proof', `${conclusion(result, style)} (${plural(proof.runs, 'pytest run')})`),
  ];
}

function redRun({ sides: [side] }: Result, style: Style): string[] {
  const failures = side?.failures ?? [];
  const what = failures.length > 0 ? countsText(side?.counts ?? {}) : `the command exits with ${side?.exitCode}`;
  const text = `${paint(style, 'red', 'Not started')}: it needs a green run in a copy of the tree (${what})`;
  return [
    ...labelled(style, paint(style, 'bold', 'Proof'), text),
    ...failures
      .slice(0, style.verbose ? undefined : ROWS_SHOWN)
      .flatMap(({ id, failure }) => [
        `  ${id}`,
        ...(failure ? indented(style, 4, clipped(headline(failure), 200)) : []),
      ]),
  ];
}

function conclusion({ verdict, tests, changes }: Result, style: Style): string {
  if (verdict === 'pass')
    return changes.length > 0
      ? `${paint(style, 'green', 'Passed')}: the tests notice every change above`
      : 'Nothing to break';
  if (verdict !== 'fail') return paint(style, 'yellow', 'Unfinished');
  const theater = tests.filter((test) => test.verdict === 'theater').length;
  const unnoticed = changes.filter(({ status }) => status === 'unnoticed').length;
  const faults = [
    theater > 0 && plural(theater, 'test is theater', 'tests are theater'),
    unnoticed > 0 && plural(unnoticed, 'change goes unnoticed', 'changes go unnoticed'),
  ];
  return `${paint(style, 'red', 'Failed')}: ${faults.filter(Boolean).join(', ')}`;
}

function groups(rows: Row[]): [Word, Row[]][] {
  return (Object.keys(INKS) as Word[])
    .map((word): [Word, Row[]] => [word, rows.filter((row) => row.word === word)])
    .filter(([, group]) => group.length > 0);
}

function tally(rows: Row[]): string {
  return groups(rows)
    .map(([word, group]) => `${group.length} ${word}`)
    .join(', ');
}

/** Names are never wrapped, so that they can be pasted. */
function rowLines(rows: Row[], style: Style): string[] {
  return groups(rows).flatMap(([word, group]) => {
    const shown = style.verbose ? group : group.slice(0, ROWS_SHOWN);
    const rest = group.length - shown.length;
    return [
      ...shown.flatMap(({ name, detail }) => [
        `  ${paint(style, INKS[word], word.padEnd(13))}${name}`,
        ...labelled(style, '', detail, 17),
      ]),
      ...(rest > 0 ? labelled(style, '', paint(style, 'dim', `and ${rest} more (--verbose shows all)`)) : []),
    ];
  });
}

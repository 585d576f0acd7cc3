import { fileOfTest, isFailure, type TestResult } from '../outcomes/index.ts';
import type { Result } from '../result/index.ts';
import { plural } from '../text/words.ts';
import { sortConcerns } from './concerns.ts';
import { clipped } from './layout.ts';
import { concernCase, resultSuites } from './suites.ts';
import { speller } from './view.ts';

type Level = 'error' | 'warning';

/** GitHub shows this many errors of a step and as many warnings, and drops the rest. */
const MOST = 10;

/** Workflow commands that mark each failure of a result at its line, and each concern that does not block. */
export function annotations(result: Result): string {
  const failures = resultSuites(result, {}).flatMap(({ tests }) => tests.filter(({ outcome }) => isFailure(outcome)));
  const { accepted, notes } = sortConcerns(result.concerns ?? []);
  const { id } = speller(result, '.', 'root');
  const marks = (level: Level, cases: TestResult[], noun: string) => {
    const shown = cases.slice(0, cases.length > MOST ? MOST - 1 : MOST).map((test) => ({ ...test, id: id(test.id) }));
    const rest = cases.length - shown.length;
    return [
      ...shown.map((test) =>
        command(level, { ...placeOf(test), title: clipped(test.id, 250) }, test.failure?.text || test.outcome),
      ),
      ...(rest > 0 ? [command(level, { title: 'twinrun' }, `and ${plural(rest, noun)}; see the log`)] : []),
    ].join('');
  };
  return (
    marks('error', failures, 'more fault') + marks('warning', [...accepted, ...notes].map(concernCase), 'more note')
  );
}

/**
 * A filter for text that arrives in pieces. The runner obeys a line that begins with `::`, and `##[` anywhere, so each
 * gets a space. The start of a piece counts as that of a line, since the other stream may have ended one meanwhile.
 */
export function defuser(): (piece: string) => string {
  let held = '';
  return (piece) => {
    const text = (held + piece.replace(/^([\s\p{C}]*:):/u, '$1 :'))
      .replace(/^((?:(?![\n\r\u2028\u2029])[\s\p{C}])*:):/gmu, '$1 :')
      .replaceAll('##[', '## [');
    const fresh = text.slice(held.length);
    held = /(?:##?|:)$/.exec(text.slice(-2))?.[0] ?? '';
    return fresh;
  };
}

/** The place comes from a host, so only a plain path into the project is passed on. */
function placeOf({ id, failure }: TestResult): Record<string, string> {
  const [, file = fileOfTest(id), line] = /^(.+):(\d{1,9})$/.exec(failure?.place ?? '') ?? [];
  const isInside = /\.\w+$/.test(file) && !file.startsWith('/') && !file.split('/').includes('..');
  return isInside ? { file, ...(line && { line }) } : {};
}

function command(level: Level, properties: Record<string, string>, message: string): string {
  const encoded = (text: string, special: RegExp) =>
    text.replaceAll('##[', '## [').replace(special, (char) => encodeURIComponent(char));
  const pairs = Object.entries(properties).map(([name, value]) => `${name}=${encoded(value, /[%\r\n:,]/g)}`);
  return `::${level} ${pairs.join(',')}::${encoded(clipped(message, 4000), /[%\r\n]/g)}\n`;
}

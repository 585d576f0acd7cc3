import type { Failure } from '../outcomes/index.ts';
import type { Survey } from '../prove/index.ts';

const MOST_LINES = 12;

/** The statement of the base's test that fails. A long traceback marks it; others give only the deepest line. */
export async function failingStatement({ place, text }: Failure, { patch, halves }: Survey): Promise<string | undefined> {
  const shown = text?.split('\n') ?? [];
  const marked = shown.findIndex((each) => each.startsWith('> '));
  if (marked >= 0) return statementAt(shown.slice(marked).map((each) => each.replace(/^>/, ' ')));
  const [, file = '', line] = /^(.*):(\d+)$/.exec(place ?? '') ?? [];
  const isTestCode = halves.tests.has(file) || patch.testFolders.some((folder) => file.startsWith(folder));
  return isTestCode ? statementAt((await patch.baseText(file)).split(/\r?\n/).slice(Number(line) - 1)) : undefined;
}

/** Up to the line that closes the brackets of the first, with the block that it opens. */
function statementAt(lines: string[]): string | undefined {
  const indent = /^\s*/.exec(lines[0] ?? '')?.[0] ?? '';
  const isInner = (line: string) => line.startsWith(indent) && /^[\s)\]}]/.test(line.slice(indent.length));
  const end = lines.findIndex((line, index) => index >= MOST_LINES || (index > 0 && !isInner(line)));
  const own = lines.slice(0, end < 0 ? undefined : end).filter((line) => !/^[\s^~]*$/.test(line));
  return own.map((line) => line.slice(indent.length)).join('\n') || undefined;
}

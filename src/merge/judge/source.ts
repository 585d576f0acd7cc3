import { groupBy } from '../../group-by.ts';
import { isTakenFrom, type Patch } from '../patch/patch.ts';
import type { Survey } from '../survey/survey.ts';
import type { Raised } from './weigh.ts';

const PRAGMA = /#\s*pragma.*(?:no|\b)cover\b/i;

/** A question that the patch only moves from another file is not new. */
export function testAwareCode({ patch, halves }: Survey): Raised[] {
  const production = patch.edits.filter(({ file }) => halves.source.has(file));
  return production.flatMap(({ file, asksForRunner }) =>
    asksForRunner
      .filter(({ code }) => !isTakenFrom(patch, halves.source, code))
      .map(({ line, code }): Raised => ({ kind: 'test-aware', grounds: { is: 'test-aware' }, file, line, code })),
  );
}

/** What such a line marks needs no test, in this patch or the next. One that the patch only moves is not new. */
export function newPragmas({ patch }: Survey): Raised[] {
  const [before, after] = [countPragmas(patch, patch.baseText), countPragmas(patch, patch.text)];
  return patch.edits
    .filter(({ file }) => !patch.isTestCode(file))
    .flatMap(({ file, lines }) => lines.map((text, index) => ({ file, line: index + 1, code: text.trim() })))
    .filter(({ code }) => (after.get(code) ?? 0) > (before.get(code) ?? 0))
    .map((place): Raised => ({ kind: 'untested-line', grounds: { is: 'new-pragma' }, ...place }));
}

function countPragmas({ touched }: Patch, read: Patch['text']): Map<string, number> {
  const lines = touched.flatMap((file) => (file.endsWith('.py') ? read(file).split(/[\r\n]/) : []));
  const pragmas = lines.filter((line) => PRAGMA.test(line)).map((line) => line.trim());
  return new Map(groupBy(pragmas, String).map((same) => [same[0], same.length]));
}

import { expect, test } from 'vitest';
import type { Reaction } from '../../../src/merge/breaks/breaker.ts';
import { breakLines } from '../../../src/merge/breaks/lines.ts';
import type { Break, Statement } from '../../../src/merge/patch/edits.ts';
import { aBreak, aChange, aSurvey, aTest, breakAll } from '../plain.ts';

function statement(line: number, parts: Partial<Statement> = {}, kind: Break['kind'] = 'line'): Statement {
  return { first: line, last: line, end: line, defensive: false, excused: false, breaks: [aBreak(kind)], ...parts };
}

/** Every break survives. The one test reaches the first ten lines. */
async function broken(
  statements: Statement[],
  { everyLine = false, seconds = 0, reaction = 'caught' as Reaction } = {},
) {
  const lines = Array.from({ length: 10 }, (_, index): [string, number] => ['shop.py', index + 1]);
  const tests = [aTest('a', { seconds, trace: { lines } })];
  const survey = aSurvey(tests, [aChange(tests, { statements })]);
  let runs = 0;
  const { results } = await breakAll(survey, () => reaction);
  const { survivors, untried } = await breakLines(survey, results, { survives: async () => ++runs > 0 }, everyLine);
  return { lines: survivors.map((each) => each.statement.first), untried, runs };
}

test('guards and then edges come last, and one note speaks for a block', async () => {
  const statements = [
    statement(1, {}, 'bound'),
    statement(2, { defensive: true }),
    statement(3, { end: 4 }),
    statement(4),
  ];
  expect(await broken([...statements, statement(5, { excused: true })])).toEqual({
    lines: [3, 2, 1],
    untried: 0,
    runs: 3,
  });
});

test('the notes stop at five unless every line is asked for, and a line that no test reaches needs no run', async () => {
  const statements = [7, 8, 9, 10, 11, 12, 13].map((line) => statement(line));
  expect(await broken(statements)).toEqual({ lines: [7, 8, 9, 10, 11], untried: 2, runs: 4 });
  expect(await broken(statements, { everyLine: true })).toMatchObject({ untried: 0, runs: 4 });
});

test('a line whose tests are slow is left untried, and the lines of an unnoticed function are left alone', async () => {
  expect(await broken([statement(1)], { seconds: 30 })).toEqual({ lines: [], untried: 1, runs: 0 });
  expect(await broken([statement(1)], { reaction: 'survived' })).toEqual({ lines: [], untried: 0, runs: 0 });
});

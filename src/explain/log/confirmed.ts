import { combine, compareReceipts, isDrift } from '../../receipt/index.ts';
import { listed } from '../../text/words.ts';
import { type Bisected, type DescribedSides, describeVersions, factsOf, type Selections } from '../host/index.ts';
import { causeFields, describeCause, type Explanation, fieldsOf } from '../search/index.ts';
import type { LogQuestion } from './explain.ts';

/** The answer for causes that have each passed their confirmation. One that the log shows comes before a guess. */
export function confirmed(question: LogQuestion, { suite }: Selections, causes: Bisected[]): Explanation {
  const isGuess = ({ moves }: Bisected) => Number(moves.some(({ approximate }) => approximate));
  const [cause, ...others] = causes.toSorted((a, b) => isGuess(a) - isGuess(b)) as [Bisected, ...Bisected[]];
  const { base, mends } = cause.space;
  const moves = mends ? [] : cause.moves;
  return {
    kind: 'confirmed',
    ...partsOf(question, cause),
    alternatives: others.length > 0 ? others.map((each) => partsOf(question, each)) : undefined,
    recipe: {
      side: question.side,
      base: combine(base, ...moves.map(({ conditions }) => conditions)),
      select: mends && !cause.polluters ? base.select : cause.failing.conditions.select,
      suite,
      ordered: causeFields(cause).includes('order'),
      local: { base, moves },
    },
  };
}

export function sidesOf({ side, receipt, swaps, job, mends }: LogQuestion): DescribedSides {
  const [here, there] = [
    { side, receipt, swaps },
    { side: { name: job.ci.name }, receipt: job.receipt },
  ];
  return mends ? { failing: here, passing: there } : { failing: there, passing: here };
}

export function partsOf(question: LogQuestion, cause: Bisected) {
  const { ci, checkout } = question.job;
  const sides = sidesOf(question);
  const assumed = fieldsOf(cause.moves.filter(({ approximate }) => approximate));
  const rows = compareReceipts(sides.passing.receipt, sides.failing.receipt).fields.filter(
    (row) => isDrift(row) && !assumed.includes(row.id) && row.status !== 'unfrozen',
  );
  const { packages, ...told } = describeVersions(cause, sides);
  const notes = [
    causeFields(cause).includes('checkout') && `that is how it is in a fresh clone of ${checkout?.id.slice(0, 7)}`,
    assumed.length > 0 &&
      `${assumed.length < causeFields(cause).length ? `for ${listed(assumed)}, ` : ''}that is a guess: ${ci.name} does not show it`,
  ];
  const detail = describeCause(
    cause,
    rows,
    assumed.includes('packages') ? told : { ...told, packages: packages ?? '' },
  );
  return {
    ...factsOf(cause),
    detail: [detail, ...notes.filter(Boolean)].join('; '),
    releases: cause.releases,
    assumed: assumed.length > 0 ? assumed : undefined,
  };
}

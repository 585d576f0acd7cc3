import { countOutcomes } from '../../outcomes/index.ts';
import type { Finding, Rate } from '../../result/index.ts';
import { listed, plural } from '../../text/words.ts';
import type { Cause, Explanation } from '../search/index.ts';
import type { Arm, RateQuestion } from './explain.ts';
import type { Likelier } from './likelier.ts';
import type { Tally } from './pairs.ts';
import { interval, missedRate, percent, repeatsFor } from './statistics.ts';

/** With fewer, both sides together, nothing is said of whether they differ. */
const FEWEST_FAILURES = 8;

/** What the runs have shown so far. */
export interface Known {
  arms: [Arm, Arm];
  tallies?: [Tally, Tally];
  worse?: 0 | 1;
  sidesDiffer?: boolean;
  found?: { cause: Cause; rates: NonNullable<Finding['rates']> };
  leansTo?: 0 | 1;
  /** A cause that is yet to be confirmed, or else the differences that no experiment has cleared. */
  suspects?: string[];
  isSearched?: boolean;
  likelier?: Likelier;
  isUnfinished?: boolean;
}

/** `failing` is where it is best made to fail. */
export function flakyAnswer(question: RateQuestion, known: Known, failing: Arm & { rate: Rate }): Explanation {
  const { arms, tallies = [], found, likelier, worse = 0 } = known;
  if (tallies.length > 0 && !known.isUnfinished && tallies.every(({ failed, runs }) => failed === runs))
    return {
      kind: 'unexplained',
      causes: [],
      detail: 'it now fails every time on both sides, so something outside the project has changed since the first run',
    };
  const described = found && question.describe(found.cause, worse);
  const { experiment, rate } = likelier ?? failing;
  const labels = likelier?.moves.map(({ label }) => label);
  const sentences = [
    found && described
      ? `${described.detail}, though only sometimes: it fails ${rateText(found.rates.with)} with that, and ${rateText(found.rates.without)} without`
      : sidesText(known),
    likelier && labels && `likelier with ${listed(labels)}: it then fails ${rateText(likelier.rate)}`,
  ];
  return {
    kind: 'flaky',
    causes: [],
    ...described,
    detail: sentences.filter(Boolean).join('; '),
    rates: found?.rates,
    likelier: labels,
    suspects:
      !found && (known.sidesDiffer || known.isUnfinished) && known.suspects?.length ? known.suspects : undefined,
    counts: Object.fromEntries(tallies.map(({ outcomes }, index) => [arms[index]?.name, countOutcomes(outcomes)])),
    side: arms[worse].name,
    ...(known.isUnfinished && !found && { unfinished: true }),
    ...(experiment &&
      rate?.failed && {
        reproduceRate: rate,
        recipe: {
          side: experiment.side,
          base: experiment.conditions,
          select: experiment.conditions.select,
          suite: true,
          ordered: false,
          repeats: repeatsFor(rate),
        },
      }),
  };
}

function sidesText({ arms, tallies, sidesDiffer, worse = 0, leansTo, suspects = [], isSearched }: Known): string {
  if (!tallies?.[1].runs) return 'it varies, and the search was cut short before its rate was measured';
  const failures = tallies[0].failed + tallies[1].failed;
  const { runs } = tallies[0];
  if (failures === 0)
    return `it did not fail again in ${plural(runs, 'run')} on each side, which could miss a rate below ${percent(missedRate(runs))}`;
  const rates = `it fails ${tallies.map((tally, index) => `${rateText(tally)} on ${arms[index]?.name}`).join(', and ')}`;
  const left = suspects.length > 0 ? `; suspects: ${listed(suspects, 6)}` : '';
  if (!isSearched) return `${rates}; the search for a cause was cut short${left}`;
  if (sidesDiffer) return `${rates}; it is worse on ${arms[worse].name}, but the reason was not found${left}`;
  if (leansTo !== undefined)
    return `${rates}; it may be worse on ${arms[leansTo].name}, but these runs are too few to tell`;
  if (failures < FEWEST_FAILURES) return `${rates}; that is too rare for these runs to tell whether the sides differ`;
  return `${rates}; these runs show no difference between the sides, so look at the test, not the machines`;
}

function rateText(rate: Rate): string {
  const [low, high] = interval(rate).map(percent);
  return `${rate.failed} of ${rate.runs} (${low?.replace('%', '')} to ${high})`;
}

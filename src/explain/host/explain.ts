import { unlessStopped } from '../../experiment/index.ts';
import { listed } from '../../text/words.ts';
import {
  type Cause,
  causeFields,
  confirm,
  type Explanation,
  experimentOf,
  fieldsOf,
  isRandom,
  type Search,
  search,
  type Target,
  unlessItVaries,
} from '../search/index.ts';
import { type Baselines, type Question, showAgain, showWithSeeds, withNeeds } from './baselines.ts';
import { confirmed } from './confirmed.ts';
import { explainFlaky } from './flaky.ts';
import { sharpened, spaceOf } from './moves.ts';
import { narrowed } from './narrowed.ts';
import { findOtherCauses } from './other-causes.ts';
import { type Bisected, spanOnFailingSide, withRelease } from './releases.ts';
import { trySlowing } from './speed.ts';

/** Why one test has another outcome on the other side. `tell` gets what is known so far, for when that is cut short. */
export async function explain(given: Question, hasVaried = false, tell = (_: string) => {}): Promise<Explanation> {
  // Under one seed, a test that varied may be steady.
  const mayBeSteady = !hasVaried || [given.failing, given.passing].some(({ receipt }) => isRandom(receipt));
  const steadily = (question: Question) => (mayBeSteady ? unlessItVaries(explainSteady(question, tell)) : undefined);
  const question = await withNeeds(given);
  const steady = await steadily(question);
  if (steady) return steady;
  const flaky = await explainFlaky(question, findCause);
  // Where no rerun varied, it may be the sandbox that made the sides agree.
  if (hasVaried || flaky.reproduceRate || flaky.unfinished) return flaky;
  const wider = (await unlessStopped(withNeeds(question, true))) ?? question;
  const openings = ({ failing, passing }: Question) => `${failing.needs?.open} ${passing.needs?.open}`;
  if (openings(wider) === openings(question)) return flaky;
  return (await steadily(wider)) ?? explainFlaky(wider, findCause);
}

/** The steps of docs/why.md. Nothing, if the test turns out to vary. */
async function explainSteady(question: Question, tell: (news: string) => void): Promise<Explanation | undefined> {
  const { target } = question;
  // 1. Show it again.  2. Failing that, look for seeds that do.
  const baselines = (await showAgain(question)) ?? (await showWithSeeds(question));
  if (!baselines) return undefined;
  tell('it differed again on a rerun');

  const { cause, broken, mended, slowed } = await findCause(target, baselines, tell);

  // 7. Confirm, once, so that chance gets one try. With no cause, that every move together changes nothing.
  const failing = cause?.failing ?? experimentOf(baselines.failing, mended?.made ?? []);
  const passing = cause?.passing ?? experimentOf(baselines.passing, broken.made);
  if (!(await confirm(target, failing, passing, cause?.lackingOne))) return undefined;

  if (!cause) return narrowed(target, baselines, broken, mended, slowed);

  // 8. Look for further causes, and rule out the rest.  9. Find the release. The cause stands if these are cut short.
  const others = await unlessStopped(unlessItVaries(findOtherCauses(target, baselines, cause)));
  const span = spanOnFailingSide(baselines, others?.alternatives.length ? undefined : others?.mended);
  const bisect = async (each: Cause) => (await unlessStopped(withRelease(target, baselines, each, span))) ?? each;
  const first = await bisect(cause);
  const alternatives: Bisected[] = [];
  for (const each of others?.alternatives ?? []) alternatives.push(await bisect(each));
  return confirmed(target, baselines, first, broken, { cleared: [], hasMore: false, ...others, alternatives }, slowed);
}

async function findCause(target: Target, baselines: Baselines, tell = (_: string) => {}) {
  // 3. Break the passing side.  4. Failing that, mend the failing side.
  const broken = await search(target, spaceOf(target, baselines, false));
  const mended = broken.cause ? undefined : await mendFailingSide(target, baselines, broken);
  // 5. Failing that, slow the passing side.  6. Go from PATH to a program, and from HOME to an entry.
  const slowed = mended && !mended.cause ? await trySlowing(target, baselines, broken.made) : undefined;
  const found = broken.cause ?? mended?.cause ?? slowed?.cause;
  if (found) tell(`${listed(causeFields(found))} is suspected, and not confirmed`);
  return { cause: found && (await sharpened(target, baselines, found)), broken, mended, slowed };
}

/** Some values can only be taken away where they are. Not so one that the passing side was seen to need. */
function mendFailingSide(target: Target, baselines: Baselines, broken: Search): Promise<Search> {
  const space = spaceOf(target, baselines, true);
  const needed = fieldsOf(broken.setAside);
  const moves = space.moves.filter(({ approximate, field }) => !(approximate && needed.includes(field)));
  return search(target, { ...space, moves });
}

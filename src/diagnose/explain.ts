import { countOutcomes, type Outcome } from '../outcomes/index.ts';
import type { Finding } from '../result/index.ts';
import { listed } from '../text/words.ts';
import { arenasOf } from './arenas.ts';
import { confirmed } from './confirmed.ts';
import type { Context } from './contexts.ts';
import { causeFields, fieldsOf } from './describe.ts';
import type { Explanation } from './findings.ts';
import { narrowed } from './narrowed.ts';
import { establish, firstSeed, isRandom, type Party, type Premise, unchanged } from './premise.ts';
import { isSeen, type Search, search, setupOf } from './search.ts';
import { confirm, type Subject, sample } from './subject.ts';

export interface Inquiry {
  subject: Subject;
  failing: Party;
  passing: Party;
  contexts: Context[];
  /** What the first runs showed, by side. */
  counts: NonNullable<Finding['counts']>;
  /** What is known so far, for when the experiments are cut short. */
  progress: string;
}

/** Why one test has another outcome on the other side. It gets one confirmation, so chance gets one try. */
export async function explain(inquiry: Inquiry): Promise<Explanation> {
  const { subject } = inquiry;
  const premise = await establish(subject, inquiry.failing, inquiry.passing, inquiry.contexts);
  if (!premise) return flaky(inquiry, undefined);
  inquiry.progress = 'it differed again on a rerun';
  const searches: Search[] = [];
  let mended = false;
  for (const arena of arenasOf(premise)) {
    if (arena.mends && mended) break;
    // A copy is only evidence if it behaves like the original.
    if (arena.base.copy && !(await isSeen(subject, arena, arena.mends ? 'bad' : 'good'))) continue;
    mended = arena.mends;
    // Taking away what the passing side cannot do without would hide a mend on this one.
    const needed = fieldsOf(searches.flatMap(({ setAside }) => setAside));
    const moves = arena.moves.filter(({ approximate, field }) => !(approximate && needed.includes(field)));
    const found = await search(subject, { ...arena, moves });
    if (found.cause) {
      inquiry.progress = `${listed(causeFields(found.cause))} is suspected, and not confirmed`;
      const holds = await confirm(subject, found.cause.failing, found.cause.passing);
      return holds ? confirmed(subject, premise, found.cause, searches) : flaky(inquiry, premise);
    }
    searches.push(found);
  }
  const holds = await confirm(subject, setupOf(premise.failing, []), setupOf(premise.passing, []));
  return holds ? narrowed(subject, premise, searches) : flaky(inquiry, premise);
}

async function flaky(inquiry: Inquiry, premise: Premise | undefined): Promise<Explanation> {
  const { subject, failing, passing, contexts } = inquiry;
  const setups = premise
    ? [premise.failing, premise.passing].map((footing) => setupOf(footing, []))
    : [failing, passing].map((party) => unchanged(party, contexts[0] as Context, firstSeed(failing, passing)));
  const counts = { ...inquiry.counts };
  for (const setup of setups) {
    const { name } = setup.side;
    const before = Object.entries(counts[name] ?? {}).flatMap(([outcome, times]) =>
      Array<Outcome>(times).fill(outcome as Outcome),
    );
    counts[name] = countOutcomes([...before, ...(await sample(subject, setup))]);
  }
  const varied = Object.values(counts).some((side) => Object.keys(side).length > 1);
  const notes = [varied ? 'it varies with nothing changed' : 'it varied between runs of one experiment'];
  if (!premise && [failing, passing].some(({ receipt }) => isRandom(receipt)))
    notes.push('no hash seed that was tried settles it');
  return { kind: 'flaky', causes: [], detail: notes.join('; '), counts };
}

import { posix } from 'node:path';
import type { Trial } from '../../experiment/index.ts';
import { entryOfHome, type Move } from '../../receipt/index.ts';
import type { Uses } from '../../side/index.ts';
import { listed } from '../../text/words.ts';
import { type Cause, causeFields, type Target } from '../search/index.ts';
import type { Baseline, Baselines } from './baselines.ts';
import { canBeProved, isWithin, type Lead, leadsOf } from './leads.ts';

/** A lead, with the side that has it. */
export type PlacedLead = Lead & { has: Baseline; lacks: Baseline };

export function usesOf({ test }: Target, { trace, results }: Trial): Uses | undefined {
  return trace?.uses.get(results.get(test.id)?.id ?? test.id);
}

/** The variables that a test, its fixtures or an import asked for by name. */
export function variablesRead(target: Target, trial: Trial): string[] {
  return [...(usesOf(target, trial)?.variables ?? []), ...(trial.trace?.uses.get('')?.variables ?? [])];
}

export function leadMoves(own: Baseline, other: Baseline): Move[] {
  return leadsOf(own.trial.trace, other.trial.trace).flatMap((lead) => (canBeProved(lead) ? lead.move : []));
}

/**
 * The leads that no experiment has cleared. Those of other tests are left out, unless the test has none of its own and
 * nothing else is suspected: a cache or an earlier test may have touched it first.
 */
export function openLeads(target: Target, baselines: Baselines, made: Move[], isLastHope: boolean): PlacedLead[] {
  const open = placedLeads(baselines).filter(
    ({ move, own, isDeleted }) => (own.passedOn && !isDeleted) || !made.includes(move),
  );
  const own = open.filter((lead) => isTouched(target, baselines, lead));
  const leads = own.length === 0 && isLastHope ? open : own;
  return leads.filter(({ move }, index) => leads.findIndex((each) => each.move.label === move.label) === index);
}

function isTouched(target: Target, { selection }: Baselines, { key, has: { trial } }: PlacedLead): boolean {
  const touched = [usesOf(target, trial), trial.trace?.uses.get('')].flatMap((uses) => uses?.touched ?? []);
  return selection.suite || touched.some((each) => isWithin(each, key) || each === posix.dirname(key));
}

export function describeLead({ key, own, other, has, lacks, move }: PlacedLead): string {
  const [here, there] = [has.side.name, lacks.side.name];
  const name = move.label.slice('no '.length);
  if (other.found !== 'none') {
    const places = own.at === other.at ? '' : `: ${own.at} on ${here}, ${other.at} on ${there}`;
    return move.program ? `${name} is another build on each side${places}` : `${name} has other content on each side`;
  }
  if (own.at) {
    const folder = posix.dirname(own.at);
    const isOnPath = lacks.receipt.env?.PATH?.value?.split(':').includes(folder) ?? true;
    return `${here} has ${name} in ${folder}, ${isOnPath ? `and ${there} has none` : `which is not on the PATH of ${there}`}`;
  }
  const above = other.lacks && other.lacks !== key && isWithin(key, other.lacks) ? other.lacks : undefined;
  return `${here} has ${name}, and ${there} has ${above ? `no ${above}` : 'not'}`;
}

/** What the traces add to a confirmed cause: where the thing is, and which plugin is behind it. */
export function notesOn(target: Target, cause: Cause, baselines: Baselines): string[] {
  const fields = causeFields(cause);
  const leads = placedLeads(baselines);
  const proved = leads.filter(({ move }) => cause.moves.includes(move));
  const isAllOf = (field: string) => cause.moves.some((move) => move.field === field && !move.file);
  const isReached = ({ key, own, other, has }: PlacedLead) =>
    own.at
      ? isAllOf('env:PATH') && own.at !== other.at
      : isAllOf('env:HOME') && entryOfHome(key, has.trial.trace?.home);
  const reached = leads.filter(
    (lead) => lead.has === baselines.passing && isReached(lead) && isTouched(target, baselines, lead),
  );
  const notes = [...new Set([...proved, ...reached.slice(0, 3)])].map(describeLead);
  return [
    ...notes,
    ...pluginNotes(
      fields,
      baselines,
      cause.moves.flatMap(({ part }) => part ?? []),
    ),
  ];
}

/** `packages` are those that are named already, of which it is told what they set. */
export function pluginNotes(fields: string[], { failing, passing }: Baselines, packages: string[] = []): string[] {
  const deedsOf = ({ trial: { trace } }: Baseline) => [
    ...(trace?.reorderedBy ?? []).map((plugin) => ({ plugin, field: 'order', what: 'the order' })),
    ...Object.entries(trace?.setBy ?? {}).map(([what, plugin]) => ({ plugin, field: `env:${what}`, what })),
  ];
  return [failing, passing].flatMap((own) => {
    const deeds = deedsOf(own).filter(({ plugin, field }) => fields.includes(field) || packages.includes(plugin));
    return [...new Set(deeds.map(({ plugin }) => plugin))].map((name) => {
      const all = deeds.flatMap(({ plugin, what }) => (plugin === name ? what : []));
      return `the plugin ${name} sets ${listed(all)} on ${own.side.name}`;
    });
  });
}

function placedLeads({ failing, passing }: Baselines): PlacedLead[] {
  const of = (has: Baseline, lacks: Baseline) =>
    leadsOf(has.trial.trace, lacks.trial.trace).map((lead) => ({ ...lead, has, lacks }));
  return [...of(passing, failing), ...of(failing, passing)];
}

import { existsSync } from 'node:fs';
import type { Experiment, Runner, Trial } from '../../experiment/index.ts';
import { type BriefFailure, stableText } from '../../outcomes/index.ts';
import { type Conditions, combine, seedMove } from '../../receipt/index.ts';
import { CUT, type VaryingPart, varyingParts, withNamesOfJob, withoutDates, withoutParts } from './varying-parts.ts';

/** Those of an absolute path, up to its last name or to a cut. Between quotes they may hold spaces. */
const FOLDERS =
  /(?:(?<=['"])(?:[A-Z]:\\|\/)[^'"]{1,1000}[\\/]|(?<![\w.:/\\])(?:[A-Z]:)?(?:[\\/]{1,2}[^\\/\s'"]{1,255}){1,64}[\\/]{1,2})(?:[^\\/\s'"]{0,255}(?=\.\.\.))?/g;
/** Two runs may agree by chance, or within one second. */
const MESSAGES_COMPARED = 3;
const MAX_RERUNS = 3;
/** A status that varies may take some turns to be the log's, and a test that varies some runs to fail again. */
const TO_BE_SURE = { messages: 10, reruns: 30 };

/** A test, its failure in a log, and when that job ran. */
interface Logged {
  runner: Runner;
  test: { id: string };
  bad: { failure?: BriefFailure };
  loggedAt?: number;
}

/** A failure that was seen here more than once. */
interface Repeated {
  varying: VaryingPart[];
  /** Its message without those parts. */
  rest: string;
  isLogged: boolean;
}

/** By the log's failure that they were compared with. */
const repeatedFailures = new WeakMap<BriefFailure, Repeated[]>();

/** The same exception with the same message. Only where the log has no message does its line stand in. */
export function isLoggedFailure(logged: BriefFailure | undefined, seen: BriefFailure | undefined): boolean {
  if (!logged?.type || logged.type !== seen?.type) return false;
  if (logged.message) return isLoggedMessage(logged, seen.message);
  const [there, here] = [logged, seen].map(({ place }) => place?.split(/[\\/]/).at(-1));
  return !there || there === here;
}

/** For a failure that is not rerun, and is blamed on nothing. */
export function resemblesLoggedFailure(logged: BriefFailure, seen: BriefFailure | undefined): boolean {
  const stable = (failure: BriefFailure) => ({ ...failure, message: stableText(failure.message) });
  return isLoggedFailure(logged, seen) || isLoggedFailure(stable(logged), seen && stable(seen));
}

/** Apart from what was seen to vary between reruns. */
export function isLoggedMessage(logged: BriefFailure, seen: string): boolean {
  return isAlike(logged.message, seen, []) || repeatedAs(logged, seen).some(({ isLogged }) => isLogged);
}

/** Where a trial has the log's exception with another message, reruns show which parts of that say nothing of the failure. */
export async function learnFromReruns(target: Logged, experiment: Experiment, first: Trial): Promise<void> {
  const [logged, seen] = [target.bad.failure, first.results.get(target.test.id)?.failure?.message];
  if (!logged?.message || !seen || isLoggedMessage(logged, seen) || repeatedAs(logged, seen).length > 0) return;
  remember(logged, await compareByReruns(target, experiment, first, false));
}

/** `messages` are from runs of one experiment, and all of the log's exception. */
export function learnFrom(logged: BriefFailure, messages: string[]): void {
  if (messages.length > 1) remember(logged, compareMessages(logged, messages, false));
}

/**
 * Whether the match rests on no word or short number which only the log has, as its 404 against 500, 502 and 503 here.
 * Only this experiment's own reruns count: another that gave the 404 may fail for another reason.
 */
export async function isSurelyLogged(target: Logged, experiment: Experiment, first: Trial): Promise<boolean> {
  return !!(await compareByReruns(target, experiment, first, true))?.isLogged;
}

/** What the messages of one experiment show. If `isStrict`, only an id stands for a value that none of them has. */
export function compareMessages(logged: BriefFailure, messages: string[], isStrict: boolean): Repeated {
  const [first = ''] = messages;
  const varying = varyingParts(messages.map((each) => restOf(each, [])));
  return { varying, rest: restOf(first, varying), isLogged: isAlike(logged.message, first, varying, isStrict) };
}

/** Undefined if nothing is learnt, because the failure did not come again. */
async function compareByReruns(target: Logged, experiment: Experiment, first: Trial, isStrict: boolean) {
  const { runner, test, bad, loggedAt } = target;
  const [logged, seen] = [bad.failure, first.results.get(test.id)?.failure];
  if (!logged || !seen || seen.type !== logged.type) return undefined;
  const rerun = async (draw: string, ...changes: Conditions[]) => {
    const conditions = combine(experiment.conditions, ...changes);
    const step = 'learning which parts of the message vary';
    const { results } = await runner.trial({ ...experiment, conditions, step, expects: undefined }, draw);
    const failure = results.get(test.id)?.failure;
    return failure?.type === seen.type && failure.place === seen.place ? failure.message : undefined;
  };
  // Reruns get other seeds while the failure stays, or a seed would be blamed for what it only does to the message.
  const repeat = async (message: string, change: Conditions) => {
    const messages = [message];
    for (let round = 1; round <= (isStrict ? TO_BE_SURE.reruns : MAX_RERUNS); round += 1) {
      const { isLogged, varying } = compareMessages(logged, messages, isStrict);
      const most = isStrict && varying.length > 0 ? TO_BE_SURE.messages : MESSAGES_COMPARED;
      if (isLogged || messages.length >= most) break;
      const seed = 1000 + round;
      const shuffled = experiment.conditions.shuffleSeed === undefined ? {} : { shuffleSeed: seed };
      const seeds = messages.length === round ? [seedMove(seed).conditions, shuffled] : [];
      const next = await rerun(`message ${round}`, change, ...seeds);
      if (next) messages.push(next);
    }
    return { ...compareMessages(logged, messages, isStrict), cameAgain: messages.length > 1 };
  };
  const own = await repeat(seen.message, {});
  if (own.isLogged) return own;

  // Nor may the clock or the zone be blamed for today's date in a message. With `local`, any zone shows a runner's date.
  const undated = withoutDates(own.rest);
  const clocks = loggedAt && undated !== own.rest ? [{ at: loggedAt }, { at: loggedAt, local: true }] : [];
  for (const clock of clocks) {
    const then = await rerun('message 0', { clock });
    if (!then || withoutDates(restOf(then, own.varying)) !== undated) continue;
    if ((await repeat(then, { clock })).isLogged) return { ...own, isLogged: true };
  }
  return own.cameAgain ? own : undefined;
}

function remember(logged: BriefFailure, repeated: Repeated | undefined): void {
  if (repeated) repeatedFailures.set(logged, [...(repeatedFailures.get(logged) ?? []), repeated]);
}

function repeatedAs(logged: BriefFailure, seen: string): Repeated[] {
  return (repeatedFailures.get(logged) ?? []).filter(({ varying, rest }) => restOf(seen, varying) === rest);
}

function isAlike(logged: string, seen: string, varying: VaryingPart[], isStrict = false): boolean {
  return withNamesOfJob(firstLine(seen), firstLine(logged)).some((each) => readsAlike(logged, each, varying, isStrict));
}

/** Either may be cut short, or hide a secret. */
function readsAlike(logged: string, seen: string, varying: VaryingPart[], isStrict: boolean): boolean {
  // Where this message has a folder of this machine, the log has one of the job's.
  const folders = firstLine(seen).match(FOLDERS) ?? ([] as string[]);
  const isJobs = (folder: string) =>
    folders.some(isOnThisMachine) && (isOnThisMachine(folder) || !folders.includes(folder));
  const [there, here] = [plain(logged, isJobs), plain(seen, isOnThisMachine)];
  const rest = (message: string) => withoutParts(message, varying, isStrict);
  if (rest(withSortedSets(there)) === rest(withSortedSets(here))) return true;
  return fits(rest(there), rest(here)) || fits(rest(here), rest(there));
}

function restOf(message: string, varying: VaryingPart[]): string {
  return withoutParts(withSortedSets(plain(message, isOnThisMachine)), varying);
}

function plain(message: string, isOfMachine: (folder: string) => boolean): string {
  return firstLine(message)
    .replace(FOLDERS, (folder) => (isOfMachine(folder) ? '/' : folder))
    .replaceAll('***', CUT)
    .replace(/\s+/g, ' ');
}

/** pytest explains more of an assertion in CI, in the lines below. */
function firstLine(message: string): string {
  return message.trim().split('\n', 1)[0] ?? '';
}

/** A route such as /api/v1/ is not. */
function isOnThisMachine(folder: string): boolean {
  return existsSync(/^\/[^/]+/.exec(folder)?.[0] ?? '');
}

function withSortedSets(message: string): string {
  return message.replace(/(?<=\{)[^{}]*(?=\})/g, (items) => items.split(', ').sort().join(', '));
}

/** Whether the pieces between the cuts of one message stand in the other, in order. */
function fits(cut: string, whole: string): boolean {
  const [head = '', ...pieces] = cut.split(CUT);
  const tail = pieces.pop();
  if (tail === undefined || !(head + tail).trim() || !whole.startsWith(head)) return false;
  let from = head.length;
  for (const piece of pieces) {
    const at = whole.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return whole.slice(from).endsWith(tail);
}

import { posix } from 'node:path';
import type { TestResult } from '../../outcomes/index.ts';
import { type Move, slowMove } from '../../receipt/index.ts';
import type { Trace } from '../../side/index.ts';
import { isWithin, moveToHide, usesOf, variablesRead } from '../host/index.ts';
import { experimentOf, type SearchSpace } from '../search/index.ts';
import type { LogQuestion } from './explain.ts';
import { asGuesses } from './guesses.ts';

const MOST_GUESSES = 30;
const MUCH_SLOWER = 3;
const SHORTEST_SECONDS = 0.1;
/** Nearly every job has what lies here. */
const BASE_SYSTEM = /^\/(?:etc|usr(?!\/local)|s?bin|lib\w*|dev|proc|sys|System)(?:\/|$)/;
const NOT_FOUND = /\b127\b|FileNotFoundError|No such file|not found|\bNone = .*\bwhich\b/i;

/** What a watched run here suggests about the job. */
export interface LogLeads {
  /** Each round is one guess: that the job lacked some of these, or was slower. */
  rounds: Move[][];
  variables: string[];
}

export async function watchHere({ target, job, suite, mends }: LogQuestion, space: SearchSpace): Promise<LogLeads> {
  const experiment = { ...experimentOf(space, []), label: 'watching what the tests touch' };
  const trial = await target.runner.trial({ ...experiment, probe: { trace: 'touches' } });
  const { trace } = trial;
  const keys = [usesOf(target, trial), trace?.uses.get('')].flatMap((uses) => uses?.touched ?? []);
  const [here, there] = [suite.find(({ id }) => id === target.test.id), job.tests.tests.get(target.test.id)];
  const failed = mends ? trial.results.get(target.test.id) : there;
  const hidden = trace && failed ? absences(trace, [...new Set(keys)], failed) : [];

  const factor = here?.seconds && there && there.seconds >= SHORTEST_SECONDS ? there.seconds / here.seconds : 0;
  const slowed = !mends && factor >= MUCH_SLOWER ? [slowMove(factor)] : [];
  return {
    rounds: [hidden, slowed].filter((round) => round.length > 0).map(asGuesses),
    variables: variablesRead(target, trial),
  };
}

/** The failure only chooses among what was touched here: what it names, and if it missed something, what a bare system lacks. */
function absences({ touches, home, inOverlay }: Trace, keys: string[], { failure, output }: TestResult): Move[] {
  // The source lines of a traceback name whatever the test uses, missing or not.
  const said = [failure?.type, failure?.message, ...(failure?.text?.match(/^E .*/gm) ?? [])].join('\n');
  const printed = `${said}\n${failure?.output ?? output ?? ''}`;
  const missedSomething = NOT_FOUND.test(printed);
  const [saidWords, printedWords] = [said, printed].map((text) => new Set(text.split(/[\s'"`:,()[\]/]+/)));
  // A program that is there prints its own name too.
  const isNamed = (key: string) =>
    !!(touches.get(key)?.program && !missedSomething ? saidWords : printedWords)?.has(posix.basename(key));
  const found = keys.filter((key) => {
    const touch = touches.get(key);
    // Resolving a path tests each folder on the way to it.
    const isOnTheWay = !touch?.names && keys.some((each) => each !== key && isWithin(each, key));
    if (!touch || !(touch.direct || inOverlay) || touch.found === 'none' || isOnTheWay) return false;
    return isNamed(key) || (missedSomething && !BASE_SYSTEM.test(touch.at ?? key));
  });
  return found
    .sort((a, b) => Number(isNamed(b)) - Number(isNamed(a)) || a.length - b.length)
    .slice(0, MOST_GUESSES)
    .map((key) => moveToHide(key, touches.get(key) ?? { found: 'other' }, home));
}

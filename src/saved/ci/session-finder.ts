import { crashReader } from './crash.ts';
import type { MemoryBudget } from './memory-budget.ts';
import { readDots, readEnd, readSummary, readVerbose, titleOf } from './pytest-lines.ts';
import { Session } from './session.ts';

interface Open<About> {
  session: Session;
  /** What stands before each of its lines in an indented or quoted paste. */
  margin: string;
  about: About;
  /** Runs that began while its tests ran. They were its tests' own, unless it never ends. */
  within: Open<About>[];
  isCaptured: boolean;
}

const START = /={3} test session starts =/;
const CONFTEST = /^ImportError while loading conftest '(.{1,1000})'\.$/;
const DEEPEST = 20;

/** Finds the runs of pytest in the lines of one process. `describe` is asked as each begins. */
export function sessionFinder<About>(
  memory: MemoryBudget,
  describe: () => About,
  onSession: (session: Session, about: About) => void,
) {
  const stack: Open<About>[] = [];
  let lastHadEnd = false;
  const readCrash = crashReader(memory);

  const push = (margin: string, hasStart: boolean) => {
    const session = new Session(memory, hasStart);
    const isCaptured = !!stack.at(-1)?.session.part;
    stack.push({ session, margin, about: describe(), within: [], isCaptured });
    return session;
  };
  const pop = () => {
    const open = stack.pop();
    if (!open) return;
    open.session.endSection();
    const runs = open.isCaptured ? [] : [open, ...(open.session.finished ? [] : open.within)];
    const parent = stack.at(-1);
    if (parent) parent.within.push(...runs.slice(0, DEEPEST * 10 - parent.within.length));
    else for (const { session, about } of runs) onSession(session, about);
    lastHadEnd = !!open.session.counts;
  };
  const end = () => {
    while (stack.length > 0) pop();
    lastHadEnd = false;
  };

  /** Whether the line is surely pytest's or a test's, so that it says nothing about the job. */
  const addLine = (text: string, bare: string): boolean => {
    const top = stack.at(-1);
    const margin = text.slice(0, text.length - bare.length);
    // What a test printed last may stand before the banner, but a quoted banner is a part of a message.
    if (bare.endsWith('=') && bare.includes('starts =') && START.test(bare) && !/^E |['"]/.test(bare)) {
      // Within a traceback, it is source code or a message.
      const isInReport = top?.session.part && top.session.part !== 'short test summary info';
      if (isInReport && top.session.hasStart && !top.session.inCapture) {
        top.session.add(bare);
        return true;
      }
      if (stack.length >= DEEPEST || (top?.session.finished && !top.session.inCapture)) end();
      // Under -s a test's id stands before the run that it starts.
      if (!top?.session.part) stack.at(-1)?.session.add(bare.slice(0, bare.indexOf('===')).trim());
      push(margin, true);
      return true;
    }
    const crash = top?.session.part ? undefined : readCrash(bare);
    if (crash) {
      // Under -q a run may die before it has printed a whole line.
      const session = top?.session ?? push(margin, false);
      if (!top) session.add(crash.progress);
      session.crash = crash;
      return true;
    }
    if (!top) return begin(margin, bare) && addLine(text, bare);
    const { session } = top;
    const line = text.startsWith(top.margin) ? text.slice(top.margin.length) : bare;
    const last = readEnd(line);
    if (last && isOwnEnd(session, last)) {
      session.counts = last.counts;
      session.finished = true;
      pop();
      return true;
    }
    const title = titleOf(line, '=');
    if (session.inCapture && title && session.isPast(title) && stack.length < DEEPEST)
      push(top.margin, false).add(line);
    else if (!session.hasStart && session.finished && !session.inCapture && isQuietStart(line) && session.part) {
      // Under -qq a run has no last line.
      end();
      push(margin, false).add(line);
    } else session.add(line);
    if (session.hasBrokenConftest && line.startsWith('E   ') && !/^E {4}/.test(line)) end();
    if (!session.part && session.running && line.startsWith(session.running)) return true;
    return session.hasStart
      ? !!session.part || stack.length > 1
      : session.inCapture || /^(?:FAILURES|ERRORS)$/.test(session.part ?? '');
  };

  /** A run under -q has no header, and a paste may begin anywhere. */
  const begin = (margin: string, line: string): boolean => {
    const conftest = CONFTEST.exec(line)?.[1];
    const title = titleOf(line, '=') ?? '';
    if (conftest) push(margin, false).beginConftest(conftest);
    else if (/^(?:FAILURES|ERRORS|short test summary info)$/.test(title) || isQuietStart(line) || readEnd(line))
      push(margin, false);
    // Some plugins and CI steps repeat the failures after the run.
    else if (lastHadEnd) return false;
    else if (/^(?:FAILED|ERROR) \S+\.py\b/.test(line) && readSummary(line, () => false))
      push(margin, false).begin('short test summary info');
    else if (/^\S+\.py::|^\[gw\d/.test(line) && readVerbose(line)?.outcome) push(margin, false);
    else if (/^(?:\w+\.)*test\w*(?:\[.*\])?$/.test(titleOf(line, '_') ?? '')) push(margin, false).begin('FAILURES');
    else return false;
    return true;
  };

  /** A command that the job runs ends a run that was killed, or that has no last line. */
  const interrupt = () => {
    if (stack.length === 1 && !stack[0]?.session.inCapture) end();
  };
  return {
    addLine,
    interrupt,
    end,
    isOpen: () => stack.length > 0,
    isInCapture: () => stack.some(({ session }) => session.inCapture && session.hasStart),
  };
}

function isQuietStart(line: string): boolean {
  return line.endsWith('%]') && !!readDots(line);
}

/** A test may print the last line of a run of its own that had no header. */
function isOwnEnd(session: Session, { counts, bordered }: NonNullable<ReturnType<typeof readEnd>>): boolean {
  if (session.hasStart && !bordered) return false;
  const hasFailed = session.sections.length > 0 && session.inCapture;
  return !hasFailed || !!counts.failed || !!counts.error;
}

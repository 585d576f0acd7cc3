import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, orNothing } from '../error.ts';
import { isOwnState, type Project, replaceFile, STATE_FOLDER, STATE_NAMES, stateFolder } from '../project/index.ts';
import { RESULT_FORMAT } from '../result/index.ts';
import type { CommandProgress, MaskedOutput } from './context.ts';

export const RUNS_KEPT = 20;
const RUN_NAME = /T[\d.]+-\d+$/;

/** Names sort by age, and end in the process that is at work in them. */
export function newRunName(): string {
  return `${new Date().toISOString().replace(/[-:]|Z/g, '')}-${process.pid}`;
}

/** The folder under .twinrun/runs that keeps one command's logs and result. It is made when first needed. */
export class RunFolder {
  private isMade = false;
  private readonly folder: string;
  private readonly logs = new Map<string, string>();

  constructor(
    private readonly project: Project,
    name: string,
  ) {
    this.folder = join(runsFolder(project), name);
  }

  get exists(): boolean {
    return existsSync(this.folder);
  }

  file(name: string): string {
    if (!this.isMade) {
      stateFolder(this.project);
      mkdirSync(this.folder, { recursive: true });
      for (const old of allRuns(this.project).slice(0, -RUNS_KEPT)) if (!inProgress(old)) remove(old);
      this.isMade = true;
    }
    return join(this.folder, name);
  }

  /** A host's name may hold anything, and two may differ only in what a file name cannot. */
  logFor = (side: string, round = 1): string => {
    const plain = side.replace(/[^\w@.-]+|^\./g, '_').slice(0, 80);
    const name =
      this.logs.get(side) ?? ([...this.logs.values()].includes(plain) ? `${plain}_${this.logs.size}` : plain);
    this.logs.set(side, name);
    return this.file(round > 1 ? `${name}+${round}.log` : `${name}.log`);
  };

  remove(): void {
    orNothing(() => remove(this.folder));
  }

  save({ result, tests = {} }: MaskedOutput, progress: CommandProgress): void {
    try {
      replaceFile(this.file('tests.json'), JSON.stringify({ format: RESULT_FORMAT, sides: tests }));
      replaceFile(this.file('result.json'), `${JSON.stringify(result, null, 2)}\n`);
    } catch (error) {
      progress.notice(`Not kept for show: ${messageOf(error)}`);
    }
  }
}

/** The folders of the runs that are no longer at work, oldest first. */
export function endedRuns(project: Project): string[] {
  return allRuns(project).filter((run) => !inProgress(run));
}

/** Removes twinrun's files from .twinrun, or while another twinrun is at work in it, only the runs that have ended. */
export function removeState(project: Project): { removed: number; running: number; left: string[] } {
  const state = stateFolder(project);
  const runs = allRuns(project);
  const ended = runs.filter((run) => !inProgress(run));
  const running = runs.length - ended.length;
  for (const run of ended) remove(run);
  if (running > 0) return { removed: ended.length, running, left: [] };
  // It stays if it holds anything but runs.
  orNothing(() => rmdirSync(runsFolder(project)));
  for (const name of readdirSync(state)) if (name !== STATE_NAMES.runs && isOwnState(name)) remove(join(state, name));
  const left = readdirSync(state).filter((name) => name !== '.gitignore');
  if (left.length === 0) remove(state);
  return { removed: ended.length, running, left: left.map((name) => join(state, name)) };
}

function runsFolder({ root }: Project): string {
  return join(root, STATE_FOLDER, STATE_NAMES.runs);
}

/** Oldest first. A link is not followed, as it may lead to files that are not twinrun's. */
function allRuns(project: Project): string[] {
  const folder = runsFolder(project);
  const names = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names
    .filter((name) => RUN_NAME.test(name))
    .sort()
    .map((name) => join(folder, name));
}

function inProgress(run: string): boolean {
  const pid = Number(/-(\d+)$/.exec(run)?.[1]);
  return pid > 0 && !existsSync(join(run, 'result.json')) && !!orNothing(() => process.kill(pid, 0));
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

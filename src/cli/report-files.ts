import { accessSync, constants, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { badInput, messageOf, type TwinrunError } from '../error.ts';
import { readSmallFile } from '../project/index.ts';
import { resultJunit, resultMarkdown } from '../report/index.ts';
import { asProblem, makeResult, type Problem, type Result } from '../result/index.ts';
import type { Answer } from './invocation.ts';
import { type Line, valuesOf } from './parse.ts';
import { COMMANDS, type CommandSpec, type OptionName } from './table.ts';

const KINDS = ['markdown', 'junit'] as const;
/** No report has such a name, so the word was meant for pytest or for another option. */
const SOURCE_NAME = /\.(?:py|toml|ini|cfg|lock)$/;
const OWN_START = /^(?:## twinrun |<\?xml[^>]*>\n<testsuites name="twinrun")/;

interface Target {
  kind: (typeof KINDS)[number];
  file: string;
}

/** The files of --markdown and --junit. */
export class ReportFiles {
  private targets: Target[];
  private prepared = false;

  constructor(private readonly line: Line) {
    const { options }: CommandSpec = COMMANDS[line.command];
    this.targets = KINDS.filter((kind) => options.includes(kind)).flatMap((kind) =>
      this.paths(kind).map((file) => ({ kind, file })),
    );
  }

  /** Finds a bad path before any test runs. An old report is emptied, so that it cannot pass for this run's. */
  prepare(): void {
    this.prepared = true;
    const faults = this.targets.map((target) => this.clash(target) ?? attempt(target, () => clear(target.file)));
    this.targets = this.targets.filter((_, index) => !faults[index]);
    const fault = faults.find(Boolean);
    if (fault) throw fault;
  }

  /** A pass whose report could not be written becomes an error. Any other verdict says more, and stays. */
  write({ result, tests = {} }: Answer, verbose: boolean): { result: Result; unwritten: Problem[] } {
    // After a usage error, the word behind the option may not have been meant as a report at all.
    const targets = this.prepared ? this.targets : this.targets.filter(({ file }) => !holdsOtherText(file));
    const writeAll = (told: Result) =>
      targets.flatMap((target) => {
        const render = () => (target.kind === 'junit' ? resultJunit(told, tests) : resultMarkdown(told, verbose));
        return asProblem(attempt(target, () => save(target.file, render()))) ?? [];
      });
    const unwritten = writeAll(result);
    const [error] = unwritten;
    if (!error || result.verdict !== 'pass') return { result, unwritten };
    const failed = makeResult(result.command, 'error', { ...result, error });
    writeAll(failed);
    return { result: failed, unwritten };
  }

  private clash({ kind, file }: Target): TwinrunError | undefined {
    const { command, words } = this.line;
    const others = [...KINDS, 'config', 'receipt', 'replay'] as const;
    const taken = [
      ...others.flatMap((name) => (name === kind ? [] : this.paths(name))),
      ...(command === 'show' ? [] : words),
    ];
    const isTaken = taken.map(real).includes(real(file)) || /^(?:hosts|test-receipt)\.json$/.test(basename(file));
    const hint = `--${kind} names a file to write. Give it another path.`;
    if (isTaken && statOf(file)?.isFile() !== false)
      return badInput('report-in-the-way', `--${kind} ${file}: twinrun needs that file for something else.`, hint);
    // diff reads JUnit files too, and it is an easy slip to name one of them with the option.
    if (((command === 'diff' && kind === 'junit') || SOURCE_NAME.test(file)) && holdsOtherText(file))
      return badInput('report-in-the-way', `${file} is not a report of twinrun's, so it was left alone.`, hint);
    return undefined;
  }

  private paths(name: OptionName): string[] {
    const given = valuesOf(this.line, name).at(-1);
    return given && typeof given === 'string' ? [resolve(given)] : [];
  }
}

function attempt({ kind, file }: Target, work: () => void): TwinrunError | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    const hint = `Give --${kind} a file that you can write to. For a run that has ended: twinrun show --${kind} FILE`;
    return badInput('report-unwritable', `Cannot write ${file}: ${messageOf(error)}.`, hint, error);
  }
}

/** Leaves no new file for the tests to see, and does not open a pipe, whose reader would take that for the end. */
function clear(file: string): void {
  const stats = statOf(file);
  if (stats?.isDirectory()) throw new Error('it is a folder');
  if (stats && !stats.isFile()) accessSync(file, constants.W_OK);
  else save(file, '');
  if (!stats) rmSync(real(file));
}

function save(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function holdsOtherText(file: string): boolean {
  const stats = statOf(file);
  return !!stats?.isFile() && stats.size > 0 && !OWN_START.test(readSmallFile(file, 1 << 28) ?? '');
}

function statOf(file: string) {
  try {
    return statSync(file);
  } catch {
    return undefined;
  }
}

function real(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return resolve(file);
  }
}

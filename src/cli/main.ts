import manifest from '../../package.json' with { type: 'json' };
import { logComesOnStdin, type MaskedOutput, runCommand, type Screen } from '../commands/index.ts';
import { badInput } from '../error.ts';
import { closingText, problemsOf, problemText, resultText, shownProblems } from '../report/index.ts';
import { EXIT_CODES } from '../result/index.ts';
import { Secrets } from '../text/secrets.ts';
import { callersOpenFiles } from './open-files.ts';
import { optionsOf, type ParsedArgv, parseArgv, valuesOf } from './parse.ts';
import { program } from './program.ts';
import { ReportFiles } from './report-files.ts';
import { guardOutput } from './streams.ts';
import { Terminal } from './terminal.ts';

/** From the words of the command line to the exit code. */
export async function main(argv: string[], folderIsGone = false): Promise<number> {
  const openFiles = callersOpenFiles();
  const line = parseArgv(argv);
  const isSet = (flag: 'json' | 'verbose' | 'watch') => valuesOf(line, flag).at(-1) === true;
  const watching = isSet('watch');
  const secrets = new Secrets();
  const terminal = new Terminal(secrets, isSet('json'), isSet('verbose'), logComesOnStdin(line.values));
  const plain = await plainText(argv, line, terminal);
  if (plain !== undefined) {
    terminal.printResult(plain);
    return exitCode(0, terminal);
  }
  const annotate = guardOutput(line.command, terminal.json, secrets);
  // Node's own report of a crash would pass by the filter, and its exit code would say that a test failed.
  process.on('uncaughtException', (error) => {
    terminal.notice(`This is a fault in twinrun: ${error?.stack ?? error}`);
    process.exit(EXIT_CODES.incomplete);
  });
  // Without a folder to start from, the paths of reports mean nothing.
  const reports = new ReportFiles(folderIsGone ? { ...line, values: {} } : line, secrets);
  const prepare = async () => {
    const options = optionsOf(line);
    if (folderIsGone)
      throw badInput('no-project', 'The current folder no longer exists.', 'Change to the folder of your project.');
    await reports.prepare();
    return options;
  };
  const present = (output: MaskedOutput) => {
    const { result, unwritten } = reports.write(output, terminal.verbose);
    const text = output.text ?? ((style) => resultText(output.result, style));
    const printed = terminal.json ? `${JSON.stringify(result, null, watching ? 0 : 2)}\n` : text(terminal.style());
    terminal.printResult(printed);
    const problems = terminal.json ? problemsOf(output.result) : shownProblems(output.result, terminal.style());
    terminal.printError(problemText([...problems, ...unwritten], terminal.style(process.stderr)));
    if (!terminal.json) terminal.printResult(closingText(output.result, terminal.style()));
    annotate(result);
    return { result, printed };
  };
  const screen: Screen = { clearReports: () => reports.prepare(), show: (output) => present(output).printed };
  const signal = interruption(terminal, watching);
  const caller = { cwd: process.cwd(), env: process.env, openFiles, program, progress: terminal, screen, signal };
  const output = await runCommand(line.command, prepare(), caller, secrets);
  // A watch has shown each of its rounds, and the reports are those of the last.
  const { result } = watching && output.result.verdict === 'interrupted' ? output : present(output);
  return exitCode(result.exitCode, terminal);
}

/** A pass that could not be printed becomes an error. Any other code says more, and stays. */
async function exitCode(code: number, terminal: Terminal): Promise<number> {
  const failure = await terminal.outputFailure();
  if (!failure) return code;
  const message = `Cannot write to stdout: ${failure.message}.`;
  const hint = 'The output is incomplete. Free some space, or send it elsewhere.';
  terminal.printError(problemText([{ code: 'output-unwritable', message, hint }], terminal.style(process.stderr)));
  return code || EXIT_CODES.error;
}

/** What is no result: help, the version, and the words that a shell asks for on Tab. */
async function plainText(argv: string[], line: ParsedArgv, terminal: Terminal): Promise<string | undefined> {
  if (argv[0] === '__complete') return (await import('./complete.ts')).complete(argv.slice(1));
  if (line.asks === 'version') return `${manifest.version}\n`;
  if (line.asks !== 'help') return undefined;
  return (await import('./help.ts')).helpText(line.named ? line.command : undefined, terminal.style());
}

/** The first signal stops every side in good order. A second leaves at once: agents stop when their stream closes. */
function interruption(terminal: Terminal, watching: boolean): AbortSignal {
  const controller = new AbortController();
  // A watch has no end of its own, so it ends when its rounds can no longer be read.
  if (watching) process.stdout.on('error', () => controller.abort());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (controller.signal.aborted) process.exit(EXIT_CODES.interrupted);
      terminal.printError('\nStopping every side…\n');
      controller.abort();
    });
  }
  return controller.signal;
}

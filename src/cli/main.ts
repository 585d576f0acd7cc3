import { incomplete, messageOf, TwinrunError } from '../error.ts';
import { problemText, resultText } from '../report/index.ts';
import { EXIT_CODES, errorResult } from '../result/index.ts';
import { printable } from '../text/printable.ts';
import { Secrets, secretsIn } from '../text/secrets.ts';
import type { Answer, Command } from './invocation.ts';
import { callersOpenFiles } from './open-files.ts';
import { parseArguments } from './parse.ts';
import { Terminal } from './terminal.ts';

/** From the words of the command line to the exit code. */
export async function main(argv: string[]): Promise<number> {
  const openFiles = callersOpenFiles();
  const terminal = new Terminal();
  const secrets = new Secrets();
  secrets.add(secretsIn(process.env));
  // Known before parsing, so that a usage error is JSON too.
  terminal.json = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined).includes('--json');
  let name = 'compare';
  let answer: Answer;
  try {
    const parsed = await parseArguments(argv);
    if ('help' in parsed) {
      terminal.printResult(`${parsed.help}\n`);
      return 0;
    }
    name = parsed.command;
    terminal.json = parsed.options.json;
    terminal.verbose = parsed.options.verbose;
    const command: { default: Command } = await import(`./commands/${name}.ts`);
    answer = await command.default({ ...parsed, terminal, secrets, openFiles, signal: interruption(terminal) });
    answer.folder?.save(maskProblems(answer, secrets).result, answer.tests ?? {});
  } catch (error) {
    answer = { result: errorResult(name, error instanceof TwinrunError ? error : unexpected(error, terminal)) };
  }
  const { result, text } = maskProblems(answer, secrets);
  terminal.printResult(
    terminal.json ? `${JSON.stringify(result, null, 2)}\n` : (text ?? resultText(result, terminal.style())),
  );
  terminal.printError(problemText(result, terminal.style(process.stderr)));
  return result.exitCode;
}

/** The first signal stops every side in good order. A second leaves at once: agents stop when their stream closes. */
function interruption(terminal: Terminal): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (controller.signal.aborted) process.exit(EXIT_CODES.interrupted);
      terminal.printError('\nStopping every side…\n');
      controller.abort();
    });
  }
  return controller.signal;
}

/** An error may quote what a host, ssh or the user's own settings said. */
function maskProblems(answer: Answer, secrets: Secrets): Answer {
  const { result } = answer;
  for (const { error } of [result, ...result.comparisons, ...result.sides]) {
    if (error)
      Object.assign(error, {
        message: secrets.mask(printable(error.message)),
        hint: secrets.mask(printable(error.hint)),
      });
  }
  return answer;
}

function unexpected(error: unknown, terminal: Terminal): TwinrunError {
  if (terminal.verbose && error instanceof Error) terminal.notice(error.stack ?? '');
  const hint =
    'If the message names a file, check its permissions and the free space. Otherwise this is a fault in twinrun: --verbose shows where.';
  return incomplete('unexpected', messageOf(error), hint, error);
}

import { incomplete, messageOf } from '../error.ts';
import { shellLine } from '../text/quote.ts';
import { runAttempt } from './attempt.ts';
import { startChild } from './child.ts';
import { saying } from './far-text.ts';
import { awaitGreeting, MARKER } from './greeting.ts';
import type { ConnectOptions, Link } from './link.ts';

/** Long enough to pull an image. */
const EXEC_SECONDS = 300;

export function connectProcess({ name, script, onStep }: ConnectOptions): Promise<Link> {
  onStep('starting a local process');
  return startChild('/bin/sh', ['-c', script]).catch((error) => {
    const message = `Could not start /bin/sh for "${name}": ${messageOf(error)}`;
    throw incomplete('connection-failed', message, 'twinrun needs a POSIX system; on Windows, use WSL.', error);
  });
}

/** The script travels over stdin, because some commands pass their arguments on and others join them for a shell. */
export function connectExec(argv: string[], options: ConnectOptions): Promise<Link> {
  const { name, script } = options;
  const [program = 'sh', ...args] = [...argv, 'sh'];
  const command = shellLine([program, ...args]);
  const check = `The command must pass stdin and stdout on (docker and kubectl need -i). This should print ok: echo 'echo ok' | ${command}`;
  return runAttempt(options, { seconds: EXEC_SECONDS, check }, async (attempt) => {
    options.onStep(`starting ${program}`);
    const link = await startChild(program, args).catch((error: NodeJS.ErrnoException) => {
      const reason =
        error.code === 'ENOENT' ? 'was not found' : `could not be started (${error.code ?? error.message})`;
      const hint = 'Install it, or correct the first word of "exec" in hosts.json.';
      throw incomplete('exec-failed', `The program "${program}" for host "${name}" ${reason}.`, hint, error);
    });
    // `exec` keeps this shell from reading what the script leaves on stdin as commands.
    link.input.write(`echo ${MARKER}; exec sh -c '${script}'\n`);
    return awaitGreeting(link, attempt, ({ exitCode, stdout, stderr }) => {
      const how = exitCode === null ? 'was killed' : `exited with code ${exitCode}`;
      const message = `The command for host "${name}" ${how} before a shell answered${saying(`${stdout}\n${stderr}`)}`;
      return incomplete('exec-failed', message, check);
    });
  });
}

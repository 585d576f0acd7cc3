import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isPlainSetting } from '../receipt/index.ts';
import { shellLine } from '../text/quote.ts';
import { askedEnv } from './settings.ts';
import { COMMANDS, type CommandName, type CommandSpec, type OptionName, type Options } from './table.ts';

/** The options that say what to run and where. Those about output or a single command's work are not repeated. */
const CARRIED = [
  'config',
  'host',
  'command',
  'env',
  'freeze',
  'require-frozen',
  'strict',
  'allow',
  'serial',
  'parallel',
  'timeout',
  'replay',
] satisfies OptionName[];

/** A twinrun command that works when pasted into the shell that started this one. */
export function commandLine(command: CommandName, options: Options, changes: Partial<Options> = {}): string {
  const merged = { ...options, ...changes };
  const spec: CommandSpec = COMMANDS[command];
  // A value that may be secret is never printed; without one, --env takes it from the shell.
  const env = Object.entries(askedEnv(merged)).map(([name, value]) =>
    isPlainSetting(name, value) ? `${name}=${value}` : name,
  );
  const words = CARRIED.filter((name) => spec.options.includes(name)).flatMap((name) => {
    const flag = name === 'host' ? '-H' : `--${name}`;
    const value = name === 'env' ? env : merged[name];
    return value === true ? [flag] : [value || []].flat().flatMap((each) => [flag, String(each)]);
  });
  const args = spec.args && merged.args.length > 0 ? ['--', ...merged.args] : [];
  return shellLine([program(), ...(command === 'compare' ? [] : [command]), ...words, ...args]);
}

/** `twinrun` if the user's PATH has it, else the path that it was started by. npx adds to PATH only for its own child. */
function program(): string {
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !(process.env.npm_execpath && folder.includes('node_modules')));
  return folders.some((folder) => existsSync(join(folder, 'twinrun')))
    ? 'twinrun'
    : realpathSync(process.argv[1] ?? '');
}

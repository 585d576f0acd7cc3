import { shellLine } from '../text/quote.ts';
import type { Context } from './context.ts';
import { envWithoutSecrets } from './settings.ts';
import { CARRIED, COMMANDS, type CommandName, type Options } from './table.ts';

/** A twinrun command that works when pasted into the shell that started this one. */
export function commandLine(command: CommandName, context: Context, changes: Partial<Options>): string {
  const merged = { ...context.options, ...changes };
  // Without a host, `run` works here.
  merged.mirror &&= command !== 'run' || merged.host.length > 0;
  const spec = COMMANDS[command];
  // Without a value, --env takes the shell's.
  const env = envWithoutSecrets(
    { ...context, options: merged },
    (name, value) => (context.env[name] ?? value) !== value,
  );
  // A test that diverges only now and then is lost to a why with fewer runs. Other commands run once unless told to.
  const repeats = merged.repeat > 1 && (command === 'why' || !!changes.repeat);
  const words = CARRIED.filter((name) => spec.options.includes(name) && (name !== 'repeat' || repeats)).flatMap(
    (name) => {
      const flag = name === 'host' ? '-H' : `--${name}`;
      const value = name === 'env' ? env : merged[name];
      if (value === true || (name === 'changed' && value === '')) return [flag];
      return [value || []].flat().flatMap((each) => (/^-./.test(`${each}`) ? `--${name}=${each}` : [flag, `${each}`]));
    },
  );
  const args = spec.args && merged.args.length > 0 ? ['--', ...merged.args] : [];
  return shellLine([...context.program(), ...(command === 'compare' ? [] : [command]), ...words, ...args]);
}

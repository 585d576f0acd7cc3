import { closest, distance } from 'fastest-levenshtein';
import yargs, { type Argv } from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import { badInput } from '../error.ts';
import {
  COMMANDS,
  type CommandName,
  type CommandSpec,
  OPTIONS,
  type OptionName,
  type OptionSpec,
  type Options,
} from './table.ts';

export type Parsed = { command: CommandName; options: Options } | { help: string };

export async function parseArguments(argv: string[]): Promise<Parsed> {
  // pytest's arguments are cut off first, so that nothing can reinterpret them.
  const cut = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [own, args] = [argv.slice(0, cut), argv.slice(cut + 1)];
  let chosen: CommandName = 'compare';
  const parser = yargs()
    .scriptName('twinrun')
    .locale('en')
    .version(manifest.version)
    .alias('help', 'h')
    .usage('twinrun [COMMAND] [OPTIONS] [-- PYTEST_ARGS]')
    .wrap(Math.min(process.stdout.columns || 80, 110))
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-positional-numbers': false,
      'boolean-negation': false,
      'unknown-options-as-args': true,
    })
    .fail((message, error) => {
      throw usageError(
        `${message ?? error.message}.`
          .replace('Not enough arguments following: ', 'A value is missing after --')
          .replace(/--H\./, '-H.'),
        chosen,
      );
    });
  for (const [name, spec] of Object.entries(COMMANDS) as [CommandName, CommandSpec][]) {
    parser.command(name === 'compare' ? [name, '$0'] : name, spec.describe, (command) => {
      chosen = name;
      return describeCommand(command, name, spec, own.includes(name));
    });
  }
  let help = '';
  const parsed = await parser.parseAsync(own, {}, (_error, _argv, output) => {
    help = output;
  });
  if (help) return { help };
  const command: CommandName = chosen;
  const words = parsed._.map(String).slice(parsed._[0] === command ? 1 : 0);
  checkWords(command, words, args);
  const values = (Object.keys(OPTIONS) as OptionName[]).map((name) => [name, optionValue(name, parsed[name], command)]);
  return { command, options: { ...Object.fromEntries(values), words, args } };
}

export function usageLine(name: CommandName): string {
  const spec: CommandSpec = COMMANDS[name];
  const words = spec.words?.toUpperCase().replace(/[<>]/g, '').replace('..', '…');
  return ['twinrun', name === 'compare' ? '[compare]' : name, words, '[OPTIONS]', spec.args && '[-- PYTEST_ARGS]']
    .filter(Boolean)
    .join(' ');
}

function describeCommand(command: Argv, name: CommandName, spec: CommandSpec, named: boolean): Argv {
  if (named) command.usage(`${usageLine(name)}\n\n${spec.describe}`);
  for (const option of spec.options) {
    const { value, alias, bare, repeatable, describe }: OptionSpec = OPTIONS[option];
    const help = `${value ? `${value}: ` : ''}${describe}${repeatable ? ' (repeatable)' : ''}`;
    command.option(option, {
      type: value ? 'string' : 'boolean',
      ...(alias && { alias }),
      describe: help,
      ...(value && !bare && { nargs: 1 }),
    });
  }
  return command.example(spec.examples);
}

function checkWords(command: CommandName, words: string[], args: string[]): void {
  const spec: CommandSpec = COMMANDS[command];
  const option = words.find((word) => /^-./.test(word))?.replace(/=.*/s, '');
  const afterDashes = spec.args
    ? ` Arguments for pytest go after --, as in: twinrun ${command} -- ${option ?? words[0]}`
    : '';
  if (option) {
    const owners = Object.entries(COMMANDS).filter(([, { options }]) => options.some((name) => `--${name}` === option));
    const meant =
      owners.length > 0
        ? ` It belongs to: ${owners.map(([name]) => name).join(', ')}.`
        : didYouMean(
            option,
            spec.options.map((name) => `--${name}`),
          );
    throw usageError(`${command} has no option ${option}.${meant}`, command, afterDashes);
  }
  const slots = spec.words?.split(' ') ?? [];
  if (words.length > slots.length && !spec.words?.includes('..')) {
    const word = words[slots.length] ?? '';
    const meant = command === 'compare' ? didYouMean(word, Object.keys(COMMANDS)) : '';
    throw usageError(
      `"${word}" is ${command === 'compare' ? 'not a command' : `more than ${command} takes`}.${meant}`,
      command,
      afterDashes,
    );
  }
  if (words.length < slots.filter((slot) => slot.startsWith('<')).length)
    throw usageError(`Too few arguments: ${usageLine(command)}`, command);
  if (args.length > 0 && !spec.args) throw usageError(`${command} takes no arguments for pytest.`, command);
}

function optionValue(name: OptionName, raw: unknown, command: CommandName): unknown {
  const { schema, repeatable }: OptionSpec = OPTIONS[name];
  const given = [raw ?? []].flat();
  const result = schema.safeParse(repeatable ? given : given.at(-1));
  if (result.success) return result.data;
  throw usageError(`--${name} ${result.error.issues[0]?.message}, not "${given.at(-1)}".`, command);
}

export function didYouMean(word: string, known: string[]): string {
  const nearest = closest(word, known);
  return distance(word, nearest) <= Math.min(2, word.length / 3) ? ` Did you mean ${nearest}?` : '';
}

function usageError(message: string, command: CommandName, advice = '') {
  return badInput('bad-usage', message, `See twinrun ${command === 'compare' ? '' : `${command} `}--help.${advice}`);
}

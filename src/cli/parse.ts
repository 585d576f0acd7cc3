import yargs, { type Options as YargsOption } from 'yargs';
import {
  COMMANDS,
  type CommandName,
  didYouMean,
  OPTIONS,
  type OptionName,
  type OptionSpec,
  type Options,
  usageLine,
} from '../commands/index.ts';
import { badInput, type TwinrunError } from '../error.ts';

/** What a command line says, even a wrong one, so that a usage error too goes where the user asked. */
export interface ParsedArgv {
  command: CommandName;
  /** The command was written out. */
  named: boolean;
  asks?: 'help' | 'version';
  /** By option, as yargs read them. */
  values: Record<string, unknown>;
  words: string[];
  args: string[];
  /** The first usage error that yargs found. */
  error?: string;
}

const NAMES = Object.keys(COMMANDS) as CommandName[];
const SPECS = Object.entries(OPTIONS) as [OptionName, OptionSpec][];

const PARSING = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-positional-numbers': false,
  'short-option-groups': false,
  // So a value may begin with a dash, as a nonce may, unless it is one of twinrun's options.
  'unknown-options-as-args': true,
};

export function parseArgv(argv: string[]): ParsedArgv {
  // pytest's arguments are cut off first: yargs would take the `--` of `--nonce -- -q` for a value.
  const cut = argv.includes('--') ? argv.indexOf('--') : argv.length;
  let error: string | undefined;
  const { _, help, version, ...values } = yargs(argv.slice(0, cut).map(respelled))
    .help(false)
    .version(false)
    .parserConfiguration(PARSING)
    .updateStrings({ 'Not enough arguments following: %s': 'A value is missing after --%s.' })
    .options(Object.fromEntries(SPECS.map(([name, spec]) => [name, declaration(spec)])))
    .options({ help: { type: 'count', alias: 'h' }, version: { type: 'count' } })
    .fail((message) => {
      error ??= message;
    })
    .parseSync();
  const isHelpCommand = _[0] === 'help';
  const typed = _.slice(isHelpCommand ? 1 : 0).map(String);
  const named = NAMES.find((name) => name === typed[0]);
  const asks = help || isHelpCommand ? 'help' : version ? 'version' : undefined;
  const words = typed.slice(named ? 1 : 0);
  return { command: named ?? 'compare', named: !!named, asks, values, words, args: argv.slice(cut + 1), error };
}

/** Throws on a usage error. */
export function optionsOf(line: ParsedArgv): Options {
  const { command, words, args, error } = line;
  const spec = COMMANDS[command];
  const given = SPECS.flatMap(([name]) => (name in line.values && !spec.options.includes(name) ? `--${name}` : []));
  const [foreign] = [...words.filter((word) => /^-./.test(word)), ...given];
  if (foreign) throw foreignOption(foreign, command);
  if (error) throw usageError(error, command);
  const slots = spec.words?.split(' ') ?? [];
  if (slots[words.length]?.startsWith('<')) throw usageError(`Too few arguments: ${usageLine(command)}`, command);
  const extra = spec.words?.includes('..') ? undefined : words[slots.length];
  if (extra !== undefined) {
    const why = line.named ? `more than ${command} takes.` : `not a command.${didYouMean(extra, NAMES)}`;
    throw usageError(`"${extra}" is ${why}`, command, extra);
  }
  if (args.length > 0 && !spec.args) throw usageError(`${command} takes no arguments for pytest.`, command);
  return { ...Object.fromEntries(SPECS.map(([name]) => [name, checkedValue(line, name)])), words, args } as Options;
}

/** What was given for an option, in order. A flag gives `true`. */
export function valuesOf({ values }: ParsedArgv, name: OptionName): unknown[] {
  return [values[name] ?? []].flat();
}

/** The option that `word` names, if the word after it is that option's value. */
export function awaitsValue(word: string | undefined): OptionName | undefined {
  return SPECS.find(
    ([name, { alias, value, bare }]) => value && !bare && (word === `--${name}` || (alias && word === `-${alias}`)),
  )?.[0];
}

function declaration({ value, alias, bare }: OptionSpec): YargsOption {
  return value ? { type: 'string', alias, nargs: bare ? undefined : 1 } : { type: 'boolean', alias };
}

/** What yargs misreads: it does not know `-Hbox`, takes `--strict=yes` for false, and accepts `-json` and `--h`. */
function respelled(word: string, index: number, words: string[]): string {
  if (awaitsValue(words[index - 1])) return word;
  if (/^(?:-[a-z][a-z-]+|--[hH])(?:=|$)/.test(word)) return `${word} =`;
  for (const [name, { alias, value }] of SPECS) {
    if (alias && word.startsWith(`-${alias}`)) return `--${name}${word.slice(2).replace(/^=|^(?=.)/, '=')}`;
    // With the space it is no option to yargs, and comes back among the words to be refused.
    if (!value && word.startsWith(`--${name}=`) && !/^[^=]+=(true|false)$/.test(word)) return word.replace('=', ' =');
  }
  return word;
}

function foreignOption(word: string, command: CommandName): TwinrunError {
  const spelling = word.replace(/ ?=.*/s, '');
  const optionsIn = (owner: CommandName) => COMMANDS[owner].options.map((name) => `--${name}`);
  const own = optionsIn(command);
  if (own.includes(spelling)) return usageError(`${spelling} takes no value.`, command);
  const owners = NAMES.filter((name) => optionsIn(name).includes(spelling));
  const meant = owners.length > 0 ? ` It belongs to: ${owners.join(', ')}.` : didYouMean(spelling, own);
  return usageError(`${command} has no option ${spelling}.${meant}`, command, spelling);
}

function checkedValue(line: ParsedArgv, name: OptionName): unknown {
  const { schema, repeatable }: OptionSpec = OPTIONS[name];
  const given = valuesOf(line, name);
  const result = schema.safeParse(repeatable ? given : given.at(-1));
  if (result.success) return result.data;
  throw usageError(`--${name} ${result.error.issues[0]?.message}, not "${given.at(-1)}".`, line.command);
}

/** `stray` is a word that may have been meant for pytest. */
function usageError(message: string, command: CommandName, stray?: string): TwinrunError {
  const { args } = COMMANDS[command];
  const advice = args && stray ? ` Arguments for pytest go after --, as in: twinrun ${command} -- ${stray}` : '';
  return badInput('bad-usage', message, `See twinrun ${command === 'compare' ? '' : `${command} `}--help.${advice}`);
}

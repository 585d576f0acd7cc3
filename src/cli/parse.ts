import yargs from 'yargs';
import { nearest } from '../config/index.ts';
import { badInput } from '../error.ts';
import {
  COMMANDS,
  type CommandName,
  type CommandSpec,
  isCommand,
  isOption,
  OPTIONS,
  type OptionName,
  type OptionSpec,
  type Options,
  usageLine,
} from './table.ts';

/** A command line taken apart but not yet judged, so that even a usage error can go where the user asked. */
export interface Line {
  command: CommandName;
  /** The command was written out. */
  named: boolean;
  asks?: 'help' | 'version';
  given: Given[];
  words: string[];
  args: string[];
}

interface Given {
  name: string;
  /** As it was typed, without its value. */
  spelling: string;
  value: string | undefined;
}

const PARSING = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-positional-numbers': false,
  // A value may begin with a dash, as a nonce or a negative number does.
  'nargs-eats-options': true,
  'unknown-options-as-args': true,
};

export function splitLine(argv: string[]): Line {
  // pytest's arguments are cut off first, so that nothing can reinterpret them.
  const cut = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const { given, words } = readWords(argv.slice(0, cut));
  const helpWord = words[0] === 'help' && !!words.shift();
  const [first = ''] = words;
  const named = isCommand(first);
  const has = (...spellings: string[]) => given.some(({ spelling }) => spellings.includes(spelling));
  return {
    command: named ? first : 'compare',
    named,
    asks: helpWord || has('--help', '-h') ? 'help' : has('--version') ? 'version' : undefined,
    given,
    words: words.slice(named ? 1 : 0),
    args: argv.slice(cut + 1),
  };
}

export function optionsOf(line: Line): Options {
  checkOptions(line);
  checkWords(line);
  const values = (Object.keys(OPTIONS) as OptionName[]).map((name) => [name, optionValue(name, line)]);
  return { ...Object.fromEntries(values), words: line.words, args: line.args };
}

/** What was given for an option, in order. A flag gives `true`. */
export function valuesOf({ given }: Line, name: OptionName): (string | boolean | undefined)[] {
  const { value: takesValue }: OptionSpec = OPTIONS[name];
  const asFlag = (value = 'true') => (value === 'true' || value === 'false' ? value === 'true' : value);
  return given.filter((option) => option.name === name).map(({ value }) => (takesValue ? value : asFlag(value)));
}

export function didYouMean(word: string, known: string[]): string {
  const meant = nearest(word, known);
  return meant ? ` Did you mean ${meant}?` : '';
}

/** yargs reads the options of every command; which of them this command takes is judged later. */
function readWords(own: string[]): Pick<Line, 'given' | 'words'> {
  const specs = Object.entries<OptionSpec>(OPTIONS);
  const parser = yargs(own.map(withLongName))
    .help(false)
    .version(false)
    .detectLocale(false)
    .parserConfiguration(PARSING);
  for (const [name, { value, bare }] of specs) {
    parser.option(name, value ? { type: 'string', nargs: bare ? undefined : 1 } : { type: 'boolean' });
  }
  const parsed = parser.fail(() => {}).parseSync();
  const given = specs.flatMap(([name, { value, alias }]) => {
    const spelling = alias && own.includes(`-${alias}`) ? `-${alias}` : `--${name}`;
    // yargs would read `--flag=maybe` as false.
    const typed = own.findLast((word) => word.startsWith(`--${name}=`))?.slice(name.length + 3);
    const values = [parsed[name] ?? []].flat().map((each) => (value ? String(each) : (typed ?? String(each))));
    const isMissing = value && values.length === 0 && own.includes(spelling);
    return (isMissing ? [undefined] : values).flatMap((each): Given[] =>
      isOwnOption(each) ? [{ name, spelling, value: undefined }, unread(each)] : [{ name, spelling, value: each }],
    );
  });
  const rest = parsed._.map(String);
  const isUnknown = (word: string) => /^-./.test(word);
  const position = ({ spelling }: Given) => own.findLastIndex((word) => word.split('=', 1)[0] === spelling);
  return {
    given: [...given, ...rest.filter(isUnknown).map(unread)].sort((a, b) => position(a) - position(b)),
    words: rest.filter((word) => !isUnknown(word)),
  };
}

/** yargs would read `-Hbox` as four flags. */
function withLongName(word: string): string {
  const name = Object.entries<OptionSpec>(OPTIONS).find(([, { alias }]) => alias && word.startsWith(`-${alias}`))?.[0];
  return name ? `--${name}${word.slice(2).replace(/^=?(?=.)/, '=')}` : word;
}

function isOwnOption(word: string | undefined): word is string {
  return word === '--help' || (!!word?.startsWith('--') && isOption(word.slice(2)));
}

function unread(word: string): Given {
  const spelling = word.replace(/=.*/s, '');
  return { name: spelling.replace(/^--/, ''), spelling, value: undefined };
}

function checkOptions({ command, given }: Line): void {
  const spec: CommandSpec = COMMANDS[command];
  for (const { name, spelling, value } of given) {
    if (!isOption(name) || !spec.options.includes(name)) {
      const owners = Object.entries<CommandSpec>(COMMANDS).flatMap(([owner, { options }]) =>
        isOption(name) && options.includes(name) ? owner : [],
      );
      const own = spec.options.map((option) => `--${option}`);
      const meant = owners.length > 0 ? ` It belongs to: ${owners.join(', ')}.` : didYouMean(spelling, own);
      throw usageError(`${command} has no option ${spelling}.${meant}`, command, spelling);
    }
    if ('value' in OPTIONS[name] && value === undefined)
      throw usageError(`A value is missing after ${spelling}.`, command);
  }
}

function checkWords({ command, words, args }: Line): void {
  const spec: CommandSpec = COMMANDS[command];
  const slots = spec.words?.split(' ') ?? [];
  if (words.length > slots.length && !spec.words?.includes('..')) {
    const word = words[slots.length] ?? '';
    const fault =
      command === 'compare'
        ? `not a command.${didYouMean(word, Object.keys(COMMANDS))}`
        : `more than ${command} takes.`;
    throw usageError(`"${word}" is ${fault}`, command, word);
  }
  if (words.length < slots.filter((slot) => slot.startsWith('<')).length)
    throw usageError(`Too few arguments: ${usageLine(command)}`, command);
  if (args.length > 0 && !spec.args) throw usageError(`${command} takes no arguments for pytest.`, command);
}

function optionValue(name: OptionName, line: Line): unknown {
  const { schema, repeatable }: OptionSpec = OPTIONS[name];
  const given = valuesOf(line, name);
  const result = schema.safeParse(repeatable ? given : given.at(-1));
  if (result.success) return result.data;
  throw usageError(`--${name} ${result.error.issues[0]?.message}, not "${given.at(-1)}".`, line.command);
}

/** `stray` is a word that may have been meant for pytest. */
function usageError(message: string, command: CommandName, stray?: string) {
  const { args }: CommandSpec = COMMANDS[command];
  const advice = args && stray ? ` Arguments for pytest go after --, as in: twinrun ${command} -- ${stray}` : '';
  return badInput('bad-usage', message, `See twinrun ${command === 'compare' ? '' : `${command} `}--help.${advice}`);
}

import { COMMANDS, type OptionName, SCRIPTS } from '../commands/index.ts';
import { awaitsValue, type ParsedArgv, parseArgv, valuesOf } from './parse.ts';

/** hosts.json may come with a checkout, and bash puts a candidate on the line unquoted. */
const SAFE_WORD = /^[\p{L}\p{N}_@.+:-]+$/u;

/** The candidates for the last of `words`, one a line. Given none, the shell offers files. */
export async function complete(words: string[]): Promise<string> {
  // bash makes three words of --allow=lock, and two of --allow=.
  const typed = words.at(-1) === '=' ? '' : (words.at(-1) ?? '');
  const before = words.slice(0, -1).filter((word) => word !== '=');
  if (before.includes('--')) return '';
  const [, option, start = typed] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const line = parseArgv(before);
  const open = awaitsValue(option ?? before.at(-1));
  const found = await (open ? valuesFor(open, line) : candidates(line, start)).catch(() => []);
  return [...new Set(found)]
    .filter((word) => word.startsWith(start) && SAFE_WORD.test(word))
    .map((word) => `${option ? `${option}=` : ''}${word}\n`)
    .join('');
}

async function candidates(line: ParsedArgv, start: string): Promise<string[]> {
  const { options, words } = COMMANDS[line.command];
  if (!start.startsWith('-')) {
    if (!line.named) return Object.keys(COMMANDS);
    if (line.command === 'completion') return Object.keys(SCRIPTS);
    if (words) return [];
  }
  return [...options, 'help'].map((name) => `--${name}`);
}

async function valuesFor(option: OptionName, line: ParsedArgv): Promise<string[]> {
  if (option === 'allow') return (await import('../receipt/index.ts')).FIELDS.map(({ id }) => id);
  if (option === 'only' || option === 'skip') return (await import('../explain/index.ts')).SHAKEN_FIELDS;
  if (option !== 'host') return [];
  const { loadConfig, SECOND } = await import('../config/index.ts');
  const { root } = await (await import('../project/index.ts')).findProject('.');
  const file = valuesOf(line, 'config').findLast((value) => typeof value === 'string');
  return [...loadConfig({ file, root }).hosts.map(({ name }) => name), SECOND];
}

import { badInput } from '../error.ts';
import { FIELDS, FROZEN_ENV, type Rules } from '../receipt/index.ts';
import { commandWords, type Settings } from '../side/index.ts';
import { didYouMean } from './parse.ts';
import type { Options } from './table.ts';

const DEFAULT_PATIENCE = 30;

export function settingsOf(options: Options): Settings {
  const env = askedEnv(options);
  if (options.serial && options.parallel)
    throw badInput('bad-usage', '--serial and --parallel contradict each other.', 'Give one.');
  const clash = options.freeze && Object.entries(FROZEN_ENV).find(([name, value]) => (env[name] ?? value) !== value);
  if (clash)
    throw badInput(
      'bad-usage',
      `--env ${clash[0]} contradicts --freeze, which sets ${clash.join('=')}.`,
      'Drop one of them.',
    );
  if (options.command !== undefined) commandWords(options.command);
  return {
    args: options.args,
    command: options.command,
    timeout: options.timeout,
    env: { ...env, ...(options.freeze && FROZEN_ENV) },
  };
}

export function askedEnv(options: Options): Record<string, string> {
  const pairs = options.env.map((setting) => {
    const [, name, given] = /^([^\s=]+)(?:=(.*))?$/s.exec(setting) ?? [];
    const value = name && (given ?? process.env[name]);
    if (name && value !== undefined) return [name, value];
    const message = name
      ? `--env ${name} has no value, and ${name} is not set in this shell.`
      : '--env needs the name of a variable.';
    throw badInput('bad-usage', message, `Write --env ${name ?? 'NAME'}=VALUE, or export it first.`);
  });
  return Object.fromEntries(pairs);
}

export function rulesOf(options: Options): Rules {
  const allow = fieldNames('--allow', options.allow);
  return { freeze: options.freeze, requireFrozen: options['require-frozen'], strict: options.strict, allow };
}

/** Field ids from a repeatable option, which may also hold several with commas. */
export function fieldNames(option: string, given: string[], known: string[] = FIELDS.map(({ id }) => id)): string[] {
  const names = given.flatMap((value) => value.split(',')).map((name) => name.trim());
  const unknown = names.find((name) => !known.includes(name) && !/^env:./.test(name));
  if (unknown === undefined) return names;
  const message = `${option} ${unknown}: that is not a field that it takes.${didYouMean(unknown, known)}`;
  throw badInput('bad-usage', message, `It takes ${known.join(', ')} and env:NAME.`);
}

export function patience(): number {
  const given = process.env.TWINRUN_PATIENCE;
  const seconds = given ? Number(given) : DEFAULT_PATIENCE;
  if (seconds >= 2) return seconds;
  throw badInput(
    'bad-usage',
    `TWINRUN_PATIENCE is "${given}".`,
    'Set it to a number of seconds, 2 or more, or unset it.',
  );
}

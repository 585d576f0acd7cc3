import { falls, type Rejection } from './rejection.ts';
import type { StampedReceipt } from './schema.ts';

/** `python -O` drops every assert but those that pytest rewrites, and with --assert=plain it rewrites none. */
export function checkAsserts({ command, receipt }: StampedReceipt): { notes: string[]; rejection?: Rejection } {
  const line = command.join(' ');
  const level = receipt?.env?.PYTHONOPTIMIZE;
  const isSet = (level && level.value !== '' && level.value !== '0') || /\bPYTHONOPTIMIZE=[1-9]/.test(line);
  if (!isSet && !/\b(?:python|pypy)[\d.]*(?: -\w+)* -[a-zA-Z]*O+ /.test(line)) return { notes: [] };
  if (!/--assert[= ]plain\b/.test(line))
    return { notes: ['Python was optimised (-O), so only the asserts that pytest rewrites were run.'] };
  const message = 'No assert was run: Python was optimised (-O), and pytest had --assert=plain.';
  const hint = 'Run the tests again without -O and PYTHONOPTIMIZE.';
  return { notes: [message], rejection: falls('asserts-off', message, hint) };
}

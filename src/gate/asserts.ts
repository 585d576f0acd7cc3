import type { StampedReceipt } from './schema.ts';

/** `python -O` drops every assert but those that pytest rewrites. */
export function assertNotes({ command, receipt }: StampedReceipt): string[] {
  const level = receipt?.env?.PYTHONOPTIMIZE;
  const isSet = level && level.value !== '' && level.value !== '0';
  const optimised = isSet || /\b(?:python|pypy)[\d.]*(?: -\w+)* -[a-zA-Z]*O+ /.test(command.join(' '));
  return optimised ? ['Python was optimised (-O), so no asserts were run but those that pytest rewrites.'] : [];
}

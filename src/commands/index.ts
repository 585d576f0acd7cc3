export { SCRIPTS } from './completion.ts';
export type { Caller, CommandProgress, MaskedOutput, Screen } from './context.ts';
export { runCommand } from './run-command.ts';
export { readResult, readTests } from './stored-run.ts';
export {
  COMMANDS,
  type CommandName,
  didYouMean,
  logComesOnStdin,
  OPTIONS,
  type OptionName,
  type OptionSpec,
  type Options,
  usageLine,
} from './table.ts';

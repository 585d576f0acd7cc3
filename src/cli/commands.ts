import type { Command } from './invocation.ts';
import type { CommandName } from './table.ts';

/** A command's code is loaded only when it runs. */
export const LOADERS: Record<CommandName, () => Promise<{ default: Command }>> = {
  compare: () => import('./commands/compare.ts'),
  why: () => import('./commands/why.ts'),
  shake: () => import('./commands/shake.ts'),
  doctor: () => import('./commands/doctor.ts'),
  run: () => import('./commands/run.ts'),
  verify: () => import('./commands/verify.ts'),
  prove: () => import('./commands/prove.ts'),
  receipt: () => import('./commands/receipt.ts'),
  diff: () => import('./commands/diff.ts'),
  show: () => import('./commands/show.ts'),
  init: () => import('./commands/init.ts'),
  clean: () => import('./commands/clean.ts'),
  completion: () => import('./commands/completion.ts'),
};

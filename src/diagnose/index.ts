export { SHAKEN_FIELDS } from './plan.ts';
export type { Printer } from './reproduce.ts';
export { shake } from './shake.ts';
export { why } from './why.ts';

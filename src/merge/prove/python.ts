import { pythonSource } from '../../side/index.ts';

/** What each entry module needs, in import order. */
const NEEDS = {
  edits: ['syntax', 'breaks', 'checks', 'version', 'moves', 'excuses', 'lines'],
  observe: ['syntax', 'cases', 'checks', 'layout', 'uses', 'tracer'],
  cases: [],
  trial: [],
};

/** A Python program that loads one module of twinrun_prove from memory, and binds one of its names. */
export function program(entry: keyof typeof NEEDS, name: string): string {
  const source = (module: string) => pythonSource(`twinrun_prove/${module}.py`);
  const sources = Object.fromEntries([...NEEDS[entry], entry].map((module) => [module, source(module)]));
  // JSON of strings is a Python literal too.
  return `${source('__init__')}\n${name} = load(${JSON.stringify(sources)}).${name}\n`;
}

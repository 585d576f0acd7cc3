import type { Runner } from '../../experiment/index.ts';
import type { Side } from '../../side/index.ts';
import type { Test } from './inventory.ts';
import type { Patch } from './patch.ts';
import { program } from './python.ts';

/** Where only the list of a test's cases changed, those that the base has too are not new. */
export async function forgetOldCases(tests: Test[], patch: Patch, side: Side, runner: Runner): Promise<void> {
  const cases = tests.filter(({ newness, trace }) => newness === 'cases' && trace?.case);
  const files = patch.changed.filter(({ path }) => cases.some(({ trace }) => trace?.file === path));
  if (cases.length === 0) return;
  const texts: Record<string, string> = {};
  for (const { path, oldPath = path } of files) texts[path] = await patch.baseText(oldPath);
  const names = [...new Set(cases.map(({ id }) => functionOf(id).split('::').at(-1)))];
  const digests = new Map<string, unknown>();
  const step = "listing the base's cases";
  const conditions = { patch: texts, select: { tests: [], ordered: true } };
  const probe = { plugin: { source: program('cases', 'Plugin'), names } };
  await runner.run({ side, conditions, probe, step, label: step, readNote: String }, digests);
  const known = new Set([...digests].map(([id, digest]) => `${functionOf(id)} ${digest}`));
  for (const test of cases) if (known.has(`${functionOf(test.id)} ${test.trace?.case}`)) test.newness = undefined;
}

/** An id without its parameters. */
export function functionOf(id: string): string {
  return id.replace(/(::.*?)\[.*$/s, '$1');
}

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';

/** What the built JSON Schema of that name finds wrong with `value`. */
export function schemaFaults(name: string, value: unknown): string[] {
  const file = resolve(import.meta.dirname, `../../dist/schemas/${name}.schema.json`);
  const { error } = z.fromJSONSchema(JSON.parse(readFileSync(file, 'utf8'))).safeParse(value);
  return error?.issues.map(({ path, message }) => `${path.join('.')}: ${message}`) ?? [];
}

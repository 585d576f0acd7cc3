// Writes a JSON Schema for each file format into dist/schemas.
import { mkdirSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { hostsFileSchema } from '../src/config/schema.ts';
import { replaySchema } from '../src/experiment/replay.ts';
import { stampedSchema } from '../src/merge/gate/schema.ts';
import { receiptSchema } from '../src/receipt/schema.ts';
import { resultSchema, storedTestsSchema } from '../src/result/schema.ts';

const stamp = z
  .string()
  .regex(/^sha256:[0-9a-f]{64}$/)
  .describe('A digest of all the other keys');

const SCHEMAS: Record<string, [title: string, schema: z.ZodType]> = {
  hosts: ['hosts.json', hostsFileSchema],
  result: ['result', resultSchema],
  tests: ['tests.json', storedTestsSchema],
  'runtime-receipt': ['runtime receipt', receiptSchema],
  'stamped-receipt': ['stamped receipt', stampedSchema.extend({ stamp })],
  replay: ['replay file', replaySchema],
};

mkdirSync('dist/schemas', { recursive: true });
for (const [name, [title, schema]] of Object.entries(SCHEMAS)) {
  // The input side allows further keys, which a later release may add within one format.
  const { $schema, ...body } = z.toJSONSchema(schema, {
    io: 'input',
    // Python's validators reject a whole schema over one Unicode property class.
    override: ({ jsonSchema }) => {
      if (jsonSchema.pattern?.includes('\\p{')) delete jsonSchema.pattern;
    },
  });
  const document = { $schema, title: `twinrun ${title}`, ...body };
  writeFileSync(`dist/schemas/${name}.schema.json`, `${JSON.stringify(document, null, 2)}\n`);
}

import * as z from 'zod';
import { testEventSchemas } from '../outcomes/index.ts';
import { foreignModuleSchema, line, receiptSchema } from '../receipt/index.ts';

/** How much a side may ask to have masked in its output. Each line of it costs memory and time. */
export const SECRET_CHARS = 65_536;

const lines = (most: number) => z.array(line).max(most);

export const messageSchema = z.union([
  z.object({ error: z.object({ code: z.string().regex(/^[a-z-]{1,40}$/), detail: line }) }),
  z.object({ waiting: z.literal(true) }),
  z.object({ reply: z.looseObject({}) }),
]);

const pythonSchema = z.object({
  executable: line,
  version: z.tuple([z.number(), z.number()]),
  hasPytest: z.boolean(),
  /** The virtual environment's folder. */
  environment: line.nullable(),
  /** Where its editable installs point, from the project root. */
  editable: z.object({ roots: lines(1000), renamed: z.record(line, line) }),
});
export type Python = z.infer<typeof pythonSchema>;

/** The agent's requests, each with the shape of its reply. */
export const REPLIES = {
  // Python counts as one character what may be two here.
  hello: z.object({
    time: z.number(),
    secrets: z
      .array(z.string())
      .max(1000)
      .refine((all) => all.join('').length <= 2 * SECRET_CHARS),
  }),
  enter: z.object({ root: line, differing: lines(1000), extra: lines(2000) }),
  open: z.object({
    root: line,
    digest: z.string().nullish(),
    buckets: z.record(z.string(), z.string().nullable()).nullable(),
    setup: z.string().nullable(),
  }),
  plan: z.object({ wanted: z.array(z.number().int()) }),
  receive: z.object({}),
  survey: z.object({ python: pythonSchema.nullable(), extra: lines(2000) }),
  setup: z.object({ code: z.number().int().nullable(), timedOut: z.boolean() }),
  run: z.object({
    ended: z.enum(['exited', 'timeout', 'lingered', 'stopped']),
    code: z.number().int().nullable(),
    leftovers: z.number().int(),
  }),
  clean: z.object({ root: line, removed: z.boolean() }),
};
export type Operation = keyof typeof REPLIES;
export type Reply<Op extends Operation> = z.infer<(typeof REPLIES)[Op]>;

const session = z.string().max(64);
const changesSchema = z.array(z.object({ field: line, to: line, by: line.nullable() })).max(200);
const importsShape = { imported: lines(20_000), foreign: z.array(foreignModuleSchema).max(20) };

/** A line of the probe's event file. */
export const eventSchema = z.discriminatedUnion('kind', [
  ...testEventSchemas,
  z.object({ kind: z.literal('receipt'), session, receipt: receiptSchema }),
  z.object({
    kind: z.literal('collected'),
    session,
    rootdir: line,
    narrowed: lines(40),
    assertsOff: z.boolean().optional(),
    changes: changesSchema,
    ...importsShape,
  }),
  // An xdist worker ends with no status of its own.
  z.object({
    kind: z.literal('end'),
    session,
    status: z.number().int().nullable(),
    changes: changesSchema,
    ...importsShape,
  }),
  z.object({ kind: z.literal('listing'), key: z.string().max(12), order: z.array(z.number().int()).max(2000) }),
  z.object({ kind: z.literal('note'), id: z.string().optional(), data: z.unknown() }),
]);
export type ProbeEvent = z.infer<typeof eventSchema>;
export type Note = Extract<ProbeEvent, { kind: 'note' }>;

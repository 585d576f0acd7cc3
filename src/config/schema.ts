import * as z from 'zod';

export const FORMAT = 1;

const NO_NUL = /^[^\0]*$/;
const word = z
  .string()
  .regex(NO_NUL, 'must not hold a NUL character')
  .refine((value) => !value.includes('\uFFFD'), 'holds a byte that is not UTF-8, so save the file as UTF-8');
const text = word.min(1, 'must not be empty');

const env = z.record(
  z.string().regex(/^[^\s=\0]+$/, 'has a variable name that is empty or holds a space or "="'),
  z.union([word, z.number(), z.boolean()], 'must be a string, a number or a boolean'),
);

const patterns = z.array(
  text.refine((pattern) => !pattern.split('/').includes('..'), 'must stay inside the project, so it cannot hold ".."'),
);

const allowSideEffects = z
  .boolean()
  .optional()
  .describe('true allows experiments that the sandbox cannot hold, as --allow-side-effects does.');

export const localSchema = z.strictObject({
  python: text.optional().describe('The interpreter on this machine: a command, or a path from the project root.'),
  env: env.optional().describe('Variables to set for the tests on this machine.'),
  allowSideEffects,
});

export const hostSchema = z.strictObject({
  ssh: text.optional().describe('user@host[:port], or an alias from your ssh config.'),
  client: z
    .enum(['ssh2', 'openssh'])
    .optional()
    .describe("The SSH client. Default: the built-in ssh2 for user@host, the system's ssh for an alias."),
  identityFile: text.optional().describe("The private key. A relative path starts at this file's folder."),
  knownHostsFile: text.optional().describe("The trusted host keys. A relative path starts at this file's folder."),
  exec: z
    .array(word)
    .min(1, 'must name a command')
    .optional()
    .describe('A command that passes stdin and stdout on, one word an item, such as docker run --rm -i IMAGE.'),
  dir: text.optional().describe("The workspace on the host. Default: a folder under the host's cache."),
  sync: z.boolean().optional().describe('false uses the checkout that is already in dir, and sends no files.'),
  setup: text.optional().describe('A shell line run in the workspace, again when it or the lock files change.'),
  setupTimeout: z
    .number()
    .positive('must be above 0')
    .optional()
    .describe('Seconds that setup may take. Default: 3600.'),
  python: text.optional().describe('The interpreter on the host: a command, or a path from the workspace.'),
  env: env.optional().describe('Variables to set for the tests on this host.'),
  swapPackages: z.boolean().optional().describe('true lets why copy and install packages, as --swap-packages does.'),
  allowSideEffects,
  mirror: z.boolean().optional().describe("true gives it an environment of twinrun's own, as --mirror does."),
  cleanEnv: z.boolean().optional().describe("true starts a second process without this machine's variables."),
});

const hostName = z
  .string()
  .regex(
    /^[^\s/\\._-][^\s/\\]{0,63}$/,
    'has a host name that is empty, over 64 characters, holds a space or a slash, or starts with ".", "_" or "-"',
  );

export const hostsFileSchema = z
  .strictObject({
    $schema: z.string().optional().describe('The JSON Schema of this file, for editors.'),
    format: z.literal(FORMAT).optional().describe('The version of this file format.'),
    local: localSchema.optional().describe('This machine.'),
    hosts: z
      .record(hostName, hostSchema)
      .optional()
      .describe('The other sides, by name. One with neither ssh nor exec is a second process on this machine.'),
    include: patterns.optional().describe('Ignored or withheld files to send as well, as .gitignore patterns.'),
    exclude: patterns.optional().describe('Files not to send, as .gitignore patterns.'),
    notProved: patterns.optional().describe('Code that check and prove expect no test for, as .gitignore patterns.'),
  })
  .meta({ title: 'twinrun hosts.json', description: 'The hosts that twinrun compares this machine with.' });

export type HostsFile = z.infer<typeof hostsFileSchema>;
export type HostSettings = z.infer<typeof hostSchema>;

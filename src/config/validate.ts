import type * as z from 'zod';
import { badInput, type TwinrunError } from '../error.ts';
import { checkDestination } from '../transport/index.ts';
import type { JsonDocument, KeyPath } from './jsonc.ts';
import { nearest } from './nearest.ts';
import { FORMAT, type HostSettings, type HostsFile, hostSchema, hostsFileSchema, localSchema } from './schema.ts';

const KINDS: Record<string, string> = {
  string: 'a string in double quotes',
  boolean: 'true or false, without quotes',
  array: 'a list of strings, as in ["a", "b"]',
  object: 'an object, as in { "key": … }',
  record: 'an object, as in { "name": … }',
};

/** The settings in a hosts.json, or an error for its first fault. No error quotes a value. */
export function validate(document: JsonDocument): HostsFile {
  const format = (document.value as { format?: unknown } | null)?.format;
  if (typeof format === 'number' && format > FORMAT) {
    const message = `${document.place(['format'])}: this file has format ${format}; this twinrun reads format ${FORMAT}.`;
    throw badInput('config-too-new', message, 'Upgrade twinrun.');
  }
  const { data, error } = hostsFileSchema.safeParse(document.value);
  if (error) throw explain(error.issues[0] as z.core.$ZodIssue, document);
  for (const [name, host] of Object.entries(data.hosts ?? {})) {
    const fault = contradiction(name, host);
    if (!fault) continue;
    const message = `${document.place(['hosts', name])}: host ${JSON.stringify(name)} ${fault.cause}.`;
    throw badInput('config-invalid', message, fault.hint);
  }
  return data;
}

function explain(issue: z.core.$ZodIssue, document: JsonDocument): TwinrunError {
  if (issue.code === 'unrecognized_keys') return unknownKey(issue.path, issue.keys[0] ?? '', document);
  // A malformed variable name may be a whole NAME=secret, so it is located and not shown.
  const subject = dotted(issue.code === 'invalid_key' ? issue.path.slice(0, -1) : issue.path);
  const message = `${document.place(issue.path)}: ${subject} ${complaint(issue)}.`;
  return badInput('config-invalid', message, 'Correct it; hosts.example.json shows the form of each setting.');
}

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return `must be ${issue.values.map((one) => JSON.stringify(one)).join(' or ')}`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
  return issue.message;
}

function unknownKey(path: KeyPath, key: string, document: JsonDocument): TwinrunError {
  const where = path.length > 0 ? ` in ${dotted(path)}` : '';
  const message = `${document.place([...path, key])}: unknown key ${JSON.stringify(key)}${where}.`;
  return badInput('config-unknown-key', message, adviceOn(key, path));
}

function adviceOn(key: string, path: KeyPath): string {
  const inHost = path[0] === 'hosts';
  const known = Object.keys((inHost ? hostSchema : path[0] === 'local' ? localSchema : hostsFileSchema).shape);
  if (inHost && /^(host|user)(_?name)?$|^(port|address)$/i.test(key))
    return 'The user, host and port go in one key: "ssh": "user@host:port".';
  const meant = nearest(key, known);
  if (meant) return `Did you mean "${meant}"?`;
  if (inHost && /^pass(word|phrase)$/i.test(key)) return 'Remove it: twinrun asks for passwords at the terminal.';
  if (Object.hasOwn(hostsFileSchema.shape, key)) return 'Move it to the top level of the file.';
  if (Object.hasOwn(hostSchema.shape, key)) return `It belongs to a host: "hosts": { "NAME": { "${key}": … } }.`;
  return `The keys allowed there are ${known.filter((name) => name !== '$schema').join(', ')}.`;
}

function dotted(path: KeyPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1) || 'the file';
}

function contradiction(name: string, host: HostSettings): { cause: string; hint: string } | undefined {
  if (name.toLowerCase() === 'local') {
    return {
      cause: 'has the name of this machine',
      hint: 'Rename it. Settings for this machine go under "local" at the top level.',
    };
  }
  if (host.ssh && host.exec) return { cause: 'has both "ssh" and "exec"', hint: 'Keep one, or make two hosts.' };
  const fault = host.ssh && checkDestination(host.ssh);
  if (fault) return { cause: `has an unusable "ssh": ${fault}`, hint: 'Write user@host[:port], or an ssh alias.' };
  const stray = (['client', 'identityFile', 'knownHostsFile'] as const).find((key) => host[key]);
  if (stray && !host.ssh) {
    return { cause: `has "${stray}" but no "ssh"`, hint: `Add "ssh": "user@host", or remove "${stray}".` };
  }
  if (host.exec?.[0] === '') return { cause: 'has an empty command in "exec"', hint: 'Start the list with a program.' };
  if (host.sync === false && !host.dir) {
    return { cause: 'has "sync": false but no "dir"', hint: 'Set "dir" to the checkout that is already on the host.' };
  }
  return undefined;
}

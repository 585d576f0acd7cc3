import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { hostsFileSchema, loadConfig } from '../../src/config/index.ts';
import { TwinrunError } from '../../src/error.ts';
import { makeFolder, writeFiles } from '../support/folder.ts';

afterEach(() => void vi.unstubAllEnvs());

const load = (content: string | Buffer) => loadConfig({ root: makeFolder({ 'hosts.json': content }) });

function faultOf(content: string | Buffer): string {
  try {
    load(content);
  } catch (error) {
    if (!(error instanceof TwinrunError) || error.verdict !== 'error') throw error;
    return `${error.code} ${error.message.replace(/^\S*hosts\.json/, '')} ${error.hint}`;
  }
  throw new Error('The file was accepted.');
}

test("takes --config, then the project's file, then the user's, then none", () => {
  const home = makeFolder();
  const root = makeFolder({ 'other.json': '{}' });
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_CONFIG_HOME', '');
  expect(loadConfig({ root })).toEqual({ local: { env: {} }, hosts: [], include: [], exclude: [] });
  writeFiles(home, { '.config/twinrun/hosts.json': '{}', 'xdg/twinrun/hosts.json': '{}' });
  expect(loadConfig({ root }).file).toBe(join(home, '.config/twinrun/hosts.json'));
  vi.stubEnv('XDG_CONFIG_HOME', join(home, 'xdg'));
  expect(loadConfig({ root }).file).toBe(join(home, 'xdg/twinrun/hosts.json'));
  writeFiles(root, { 'hosts.json': '{}' });
  expect(loadConfig({ root }).file).toBe(join(root, 'hosts.json'));
  expect(loadConfig({ root, file: join(root, 'other.json') }).file).toBe(join(root, 'other.json'));
});

test('a missing file, a folder or a dangling link is an error', () => {
  const root = makeFolder();
  expect(() => loadConfig({ root, file: join(root, 'no.json') })).toThrow('no.json does not exist');
  expect(() => loadConfig({ root, file: root })).toThrow('it is a folder');
  symlinkSync('gone', join(root, 'hosts.json'));
  expect(() => loadConfig({ root })).toThrow('hosts.json does not exist');
});

test('resolves key files here, and leaves paths on the host as written', () => {
  vi.stubEnv('HOME', '/home/a$&b');
  const box = { ssh: 'u@box:2', identityFile: '~/key', knownHostsFile: 'ssh/known', dir: '~/w', python: 'v/python' };
  const root = makeFolder({ 'conf/h.json': JSON.stringify({ hosts: { box, image: { exec: ['sh', '-c', ''] } } }) });
  const defaults = { file: join(root, 'conf/h.json'), sync: true, env: {}, cleanEnv: false };
  const keys = { identityFile: '/home/a$&b/key', knownHostsFile: join(root, 'conf/ssh/known') };
  expect(loadConfig({ root, file: join(root, 'conf/h.json') }).hosts).toEqual([
    {
      name: 'box',
      route: { kind: 'ssh', destination: 'u@box:2', ...keys },
      dir: '~/w',
      python: 'v/python',
      ...defaults,
    },
    { name: 'image', route: { kind: 'exec', argv: ['sh', '-c', ''] }, ...defaults },
  ]);
});

test("a second process has a server's zone and locale unless its env says otherwise", () => {
  const { hosts } = load('{"hosts": {"a": {}, "b": {"env": {"TZ": "JST-9"}}, "c": {"env": {"LANG": "C"}}}}');
  expect(hosts.map((host) => host.env)).toEqual([
    { TZ: 'UTC', LC_ALL: 'C.UTF-8' },
    { TZ: 'JST-9', LC_ALL: 'C.UTF-8' },
    { TZ: 'UTC', LC_ALL: '', LANG: 'C' },
  ]);
});

test('takes the file as people type and save it', () => {
  const text = `\uFEFF// a "note\r\n{ "$schema": "x", "format": 1, /* " */\u00a0
    "local": { "env": { "V": 3.10, "ON": true, "S": "a\u00a0b // c", }, }, }`;
  for (const encoding of ['utf8', 'utf16le'] as const) {
    expect(load(Buffer.from(text, encoding)).local.env).toEqual({ V: '3.10', ON: 'true', S: 'a\u00a0b // c' });
  }
});

const host = (settings: string) => `{"hosts": {"a": {${settings}}}}`;

test.each([
  ['', /^config-syntax {2}is empty/],
  ['{\n  "local": {}\n  "hosts": {}\n}', /^config-syntax :3:3: a comma is missing/],
  ['{"local": {"env": {"T": hunter2}}}', /^config-syntax :1:25: this is not JSON/],
  ['{"local": {"env": {"T": "hunter2}}}', /^config-syntax :1:25: this string has no closing quote/],
  ['['.repeat(100_000), /^config-unreadable /],
  ['```json\n{}\n```', /:1:1: a Markdown/],
  [Buffer.from(host('"setup": "hunter2 é"'), 'latin1'), /setup holds a byte that is not UTF-8/],
  ['{"local": {}', /:1:13: close brace expected/],
  ['[]', /the file must be an object/],
  ['{"hosts": {"a": {},\n"a": {}}}', /^config-duplicate-key :2:1: "a" appears twice/],
  ['{"format": 2, "novel": 1}', /^config-too-new .*format 2.*Upgrade/],
  ['{"format": 0}', /format must be 1/],
  ['{"host": {}}', /^config-unknown-key :1:2: unknown key "host"\. Did you mean "hosts"\?/],
  ['{"ssh": "u@h"}', /It belongs to a host/],
  ['{"local": {"pyhton": "p"}}', /in local\. Did you mean "python"/],
  ['{"hosts": {"local": {}}}', /the name of this machine/],
  ['{"hosts": {"../x": {}}}', /hosts has a host name that/],
  ['{"hosts": {"__proto__": {}}}', /cannot be a key/],
  ['{"hosts": [{"ssh": "u@h"}]}', /hosts must be an object/],
  ['{"include": ["a", "../b"]}', /:1:19: include\[1\] must stay inside the project/],
  [host('"identity_file": "k"'), /Did you mean "identityFile"/],
  [host('"port": 22'), /"ssh": "user@host:port"/],
  [host('"password": "hunter2"'), /asks for passwords/],
  [host('"exclude": []'), /Move it to the top level/],
  [host('"exec": "docker run hunter2"'), /hosts\.a\.exec must be a list of strings/],
  [host('"exec": []'), /must name a command/],
  [host('"client": "hunter2"'), /must be "ssh2" or "openssh"/],
  [host('"sync": "false"'), /must be true or false/],
  [host('"env": {"T": ["hunter2"]}'), /env\.T must be a string, a number or a boolean/],
  [host('"env": {"T=hunter2": ""}'), /env has a variable name that/],
  [host('"env": {"T": "hunter2\\u0000"}'), /env\.T must not hold a NUL/],
  [host('"ssh": "u:hunter2@h"'), /unusable "ssh": it holds a password/],
  [host('"ssh": "h", "exec": ["sh"]'), /both "ssh" and "exec"/],
  [host('"identityFile": "k"'), /"identityFile" but no "ssh"/],
  [host('"ssh": "h", "sync": false'), /"sync": false but no "dir"/],
])('explains fault %# without quoting a value', (content, expected) => {
  expect(faultOf(content)).toMatch(expected);
  expect(faultOf(content)).not.toContain('hunter2');
});

test('the schema turns into JSON Schema with every setting described', () => {
  const { properties } = JSON.parse(JSON.stringify(z.toJSONSchema(hostsFileSchema, { io: 'input' })));
  const settings = { ...properties, ...properties.hosts.additionalProperties.properties };
  expect(Object.keys(settings)).toContain('cleanEnv');
  expect(Object.keys(settings).filter((key) => !settings[key].description)).toEqual([]);
});

test('the example loads', () => {
  const { hosts } = loadConfig({ file: resolve(import.meta.dirname, '../../hosts.example.json') });
  expect(hosts.map((host) => host.route.kind)).toEqual(['ssh', 'ssh', 'exec', 'process']);
});

import { expect, test } from 'vitest';
import { checkDestination } from '../../../src/transport/index.ts';
import { parseDestination } from '../../../src/transport/ssh/destination.ts';

test.each([
  ['box', { host: 'box' }],
  ['box:2222', { host: 'box', port: 2222 }],
  ['me@box.example.org', { user: 'me', host: 'box.example.org' }],
  ['me@corp.example@box:22', { user: 'me@corp.example', host: 'box', port: 22 }],
  ['CORP\\me@box', { user: 'CORP\\me', host: 'box' }],
  ['ssh://me@box:2222/', { user: 'me', host: 'box', port: 2222 }],
  ['me@::1', { user: 'me', host: '::1' }],
  ['me@2001:db8::22', { user: 'me', host: '2001:db8::22' }],
  ['me@[2001:db8::1]', { user: 'me', host: '2001:db8::1' }],
  ['me@[fe80::1%eth0]:65535', { user: 'me', host: 'fe80::1%eth0', port: 65535 }],
])('%s is read', (text, destination) => {
  expect(parseDestination(text)).toEqual(destination);
  expect(checkDestination(text)).toBeUndefined();
});

test.each([
  ['', 'empty'],
  ['-oProxyCommand=x', '"-"'],
  ['me@-box', '"-"'],
  ['ssh://-me@box', '"-"'],
  ['ssh me@box', 'space'],
  ['box\n', 'control'],
  ['@box', 'user name'],
  ['$(id)@box', 'shell character'],
  ['me:secret@box', 'password'],
  ['me@', 'host name'],
  ['me@`id`', 'not a name'],
  ['me@[::1', 'not a name'],
  ...['', '0', '65536', '22x', '-1', '/srv'].map((port) => [`me@box:${port}`, 'port']),
])('%j is refused', (text, reason) => {
  expect(checkDestination(text)).toContain(reason);
});

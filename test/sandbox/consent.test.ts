import { expect, test } from 'vitest';
import type { Conditions } from '../../src/receipt/index.ts';
import { Sandbox } from '../../src/side/sandbox.ts';

/** Of a user who gives no consent. */
function sandbox(kind = 'overlay'): Sandbox {
  const agent = { request: async () => ({ kind }) };
  const job = { sideEffects: { areAllowedOn: () => false, ask: async () => false } };
  return new Sandbox({ name: 'box' } as never, agent as never, job as never);
}

test.for<[string, Conditions, boolean]>([
  ['overlay', { patch: {} }, true],
  ['read-only', { patch: {} }, true],
  ['none', { patch: {} }, false],
  ['overlay', { patch: {}, open: ['network'] }, false],
  ['overlay', { env: { DATABASE_URL: null }, open: ['files'] }, false],
  ['overlay', { env: { TZ: 'JST-9' }, open: ['network'] }, true],
])('whether %s permits %j without consent: %s', async ([kind, conditions, wanted]) => {
  expect(await sandbox(kind).permits(conditions)).toBe(wanted);
});

test('a run needs what it was refused, and all that the sandbox refuses without seeing', () => {
  expect(sandbox().refusedIn(['/run/nscd/socket', '/dev/log'], [])).toBeUndefined();
  expect(sandbox().refusedIn(['127.0.0.1:5432'], ['network'])).toBeUndefined();
  expect(sandbox().refusedIn(['192.0.2.53:53'], [])).toEqual({ open: ['network'], seen: '192.0.2.53:53' });
  expect(sandbox().refusedIn(['127.0.0.1:5432', 'file:/a'], ['network'])).toEqual({
    open: ['network', 'files'],
    seen: '/a',
  });
  expect(sandbox().refusedIn(['unseen:network', 'unseen:files'], [])).toEqual({ open: ['network', 'files'], seen: '' });
});

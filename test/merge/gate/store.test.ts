import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepJunit, updateLedger } from '../../../src/merge/gate/store.ts';
import { makeFolder } from '../../support/folder.ts';

test('the JUnit file of a receipt that is still in place outlives any number of later ones', () => {
  const project = { root: makeFolder({ 'kept.json': '' }), subfolder: '', git: false };
  const kept = keepJunit(project, 'first').path;
  utimesSync(join(project.root, kept), 1, 1);
  updateLedger(project, { receipts: { [join(project.root, 'kept.json')]: [kept] } });
  for (let n = 0; n < 60; n += 1)
    updateLedger(project, { receipts: { [join(project.root, 'gone.json')]: [keepJunit(project, `${n}`).path] } });
  expect(existsSync(join(project.root, kept))).toBe(true);
  expect(readdirSync(join(project.root, '.twinrun/receipts')).filter((name) => name.endsWith('.xml'))).toHaveLength(51);
});

import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { badInput } from '../../error.ts';
import { readJsonFile, statsOf } from '../../files.ts';
import { type Project, replaceFile, STATE_FOLDER, STATE_NAMES, stateFolder } from '../../project/index.ts';
import { sha256 } from '../../text/sha256.ts';

/** Apart from the run folders, which are pruned while a test record may still need its files. */
const FOLDER = `${STATE_FOLDER}/${STATE_NAMES.records}`;
const LEDGER = `${FOLDER}/ledger.json`;
const LARGEST = 256 * 1024 * 1024;
/** Beyond those that a record still in its place refers to. They serve records that were copied or moved. */
const SPARE_JUNIT_FILES = 50;

const ledgerSchema = z.object({
  /** The records that were written here, each with the stored files that it needs. */
  receipts: z.record(z.string(), z.array(z.string())),
  /** The untracked data that runs changed in this checkout, as they left it. */
  created: z.array(z.tuple([z.string(), z.string()])),
});
type Ledger = z.infer<typeof ledgerSchema>;

/** A damaged one is as good as none: at worst a record is called stale. */
export function readLedger(project: Project): Ledger {
  return readJsonFile(join(project.root, LEDGER), ledgerSchema, LARGEST) ?? { receipts: {}, created: [] };
}

export function updateLedger(project: Project, changes: Partial<Ledger>): void {
  const old = readLedger(project);
  const receipts = Object.entries({ ...old.receipts, ...changes.receipts }).filter(([file]) => existsSync(file));
  const ledger = { receipts: Object.fromEntries(receipts), created: changes.created ?? old.created };
  keep(project, LEDGER, JSON.stringify(ledger));
  prune(project, new Set(receipts.flatMap(([, needed]) => needed)));
}

/** Its name comes from its content, so a rerun with the same outcomes puts back the file whose hash is `claimed`. */
export function keepJunit(project: Project, made: string, claimed?: string): { path: string; sha256: string } {
  // Older records hashed a root that had its suite's `skipped` too.
  const older = made.replace(/(<testsuites .*)( tests=.*\n.*( skipped="\d+"))/, '$1$3$2');
  const xml = sha256(older) === claimed ? older : made;
  const digest = sha256(xml);
  return { path: keep(project, `${FOLDER}/${digest.slice(0, 16)}.xml`, xml), sha256: digest };
}

function keep(project: Project, path: string, content: string): string {
  stateFolder(project);
  const folder = join(project.root, FOLDER);
  if (statsOf(folder)?.isDirectory() === false)
    throw badInput('state-folder', `${folder} is not a folder.`, 'Remove it: twinrun keeps its JUnit files there.');
  mkdirSync(folder, { recursive: true });
  replaceFile(join(project.root, path), content);
  return path;
}

function prune({ root }: Project, needed: Set<string>): void {
  const spare = readdirSync(join(root, FOLDER))
    .map((name) => `${FOLDER}/${name}`)
    .filter((path) => path.endsWith('.xml') && !needed.has(path))
    .map((path) => ({ file: join(root, path), time: statsOf(join(root, path))?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time);
  for (const { file } of spare.slice(SPARE_JUNIT_FILES)) rmSync(file, { force: true });
}

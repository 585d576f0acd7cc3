import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { findPython } from '../python.ts';
import { startSsh2Server } from '../ssh/index.ts';

/** In this order under seed 0, with both of the string hashes that CPython has used. */
const GOLDEN = 'grey,green,gold';
const TAGS = 'tests/test_shop.py::test_label';
const DAY = 'tests/test_shop.py::test_order_day';

const python = await findPython();
const folder = mkdtempSync(join(tmpdir(), 'twinrun-demo-'));
const project = join(folder, 'shop');
const { HOME, TERM, NO_COLOR } = process.env;
const colour = process.stdout.isTTY ? { FORCE_COLOR: '1' } : {};
const shared = { PATH: `${folder}/bin:${process.env.PATH}`, HOME, TERM, NO_COLOR, ...colour, LC_ALL: 'C.UTF-8' };
// POSIX zone strings, so that the demo needs no tzdata.
const laptop = { ...shared, TZ: 'UTC', PYTHONHASHSEED: '0' };
const server = await startSsh2Server({
  env: { ...shared, TZ: 'JST-9', PYTHONHASHSEED: await seedThatReorders() },
});
try {
  setUp();
  await step('A laptop and a server disagree.', [], 3, [
    /hashseed .* differs[\s\S]*timezone .* differs[\s\S]*Decision[\s\S]*PYTHONHASHSEED=0[\s\S]*TZ=UTC[\s\S]*Outcomes/,
    new RegExp(`${TAGS} +passed +failed[\\s\\S]*${DAY} +passed +failed`),
  ]);
  await step('With seed, zone and locale frozen, they agree.', ['--freeze'], 0, [/The same on both sides: 3 passed/]);
  await step('Which difference breaks which test?', ['why'], 3, [
    new RegExp(`hashseed +confirmed\\n(?:.*\\n){2} +${TAGS}`),
    new RegExp(`timezone +confirmed\\n(?:.*\\n){2} +${DAY}`),
  ]);
} catch (error) {
  console.error(`\nThe demo did not go as it should: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}

function setUp(): void {
  cpSync(join(import.meta.dirname, 'project'), project, { recursive: true });
  mkdirSync(join(folder, 'bin'));
  symlinkSync(resolve(import.meta.dirname, '../../dist/cli/twinrun.js'), join(folder, 'bin/twinrun'));
  const hosts = { server: { ...server.host, python, dir: join(folder, 'server/shop') } };
  writeFileSync(join(project, 'hosts.json'), JSON.stringify({ local: { python }, hosts }));
  console.log(`The example project is in ${project}, and a throwaway SSH server listens on 127.0.0.1:${server.port}.`);
}

/** Runs the real CLI, and checks both its exit code and what it printed. */
async function step(title: string, args: string[], code: number, expected: RegExp[]): Promise<void> {
  console.log(`\n# ${title}\n$ ${['twinrun', ...args].join(' ')}`);
  const options = { cwd: project, env: laptop, extendEnv: false, reject: false };
  const { exitCode, stdout } = await execa(join(folder, 'bin/twinrun'), args, {
    ...options,
    stdout: ['pipe', 'inherit'],
    stderr: 'inherit',
  });
  if (exitCode !== code) throw new Error(`the exit code is ${exitCode}, not ${code}`);
  const missing = expected.find((pattern) => !pattern.test(stripVTControlCharacters(stdout)));
  if (missing) throw new Error(`the output does not match ${missing}`);
}

/** Each version of Python hashes in its own way, so the server's seed is looked for, not fixed. */
async function seedThatReorders(): Promise<string> {
  for (let seed = 1; ; seed += 1) {
    const { stdout } = await execa(python, ['-c', `print(",".join(set("${GOLDEN}".split(","))))`], {
      env: { PYTHONHASHSEED: String(seed) },
    });
    if (stdout !== GOLDEN) return String(seed);
  }
}

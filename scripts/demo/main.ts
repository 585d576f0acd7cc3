import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { makeEnvironment, moduleOf, serveIndex } from '../packages/index.ts';
import { findPython } from '../python.ts';
import { startSsh2Server } from '../ssh/index.ts';

/** In this order under seed 0, with both of the string hashes that CPython has used. */
const GOLDEN = 'grey,green,gold';
const TAGS = 'tests/test_shop.py::test_label';
const DAY = 'tests/test_shop.py::test_order_day';
const VAT = 'tests/test_shop.py::test_vat';
/** A made-up package whose rounding changed in 1.10.0. */
const RELEASES = ['1.8.2', '1.9.0', '1.9.1', '1.10.0', '1.11.0', '2.0.0'].map((version, index) =>
  moduleOf('roundel', version, `def nearest(x): return ${index < 3 ? 'int(x + 0.5)' : 'round(x)'}\n`),
);

const python = await findPython();
const folder = mkdtempSync(join(tmpdir(), 'twinrun-demo-'));
const project = join(folder, 'shop');
const { TERM, NO_COLOR } = process.env;
// Its pip and uv are set for an index in a folder, so the demo needs no network.
const HOME = join(folder, 'home');
const colour = process.stdout.isTTY ? { FORCE_COLOR: '1' } : {};
const shared = { PATH: `${folder}/bin:${process.env.PATH}`, HOME, TERM, NO_COLOR, ...colour, LC_ALL: 'C.UTF-8' };
// POSIX zone strings, so that the demo needs no tzdata.
const laptop = { ...shared, TZ: 'UTC', PYTHONHASHSEED: '0' };
const server = await startSsh2Server({
  env: { ...shared, TZ: 'JST-9', PYTHONHASHSEED: await seedThatReorders() },
});
try {
  await setUp();
  await step('A laptop and a server disagree.', [], 3, [
    /hashseed .* differs[\s\S]*timezone .* differs[\s\S]*Decision[\s\S]*PYTHONHASHSEED=0[\s\S]*TZ=UTC[\s\S]*Outcomes/,
    new RegExp(`${TAGS} +passed +failed[\\s\\S]*${DAY} +passed +failed`),
  ]);
  await step('With seed, zone and locale frozen, they agree.', ['--freeze'], 0, [/The same on both sides: 4 passed/]);
  await step('Which difference breaks which test?', ['why'], 3, [
    new RegExp(`hashseed +confirmed\\n.*\\n +${TAGS}`),
    new RegExp(`timezone +confirmed\\n.*\\n +${DAY}`),
  ]);
  await giveServer('2.0.0');
  await step('The server has since upgraded a package.', ['why', '--freeze', '--swap-packages'], 3, [
    new RegExp(`roundel +confirmed\\n[\\s\\S]*first bad release: roundel 1.10.0[\\s\\S]*${VAT}`),
  ]);
  await saveJobLog();
  await step(
    'A CI job has that upgrade too, and its log is all there is.',
    ['why', '--from', 'ci.log', '--swap-packages'],
    3,
    [/timezone +UTC +unknown +unknown/, new RegExp(`roundel +confirmed\\n.*\\(ci.log\\)[\\s\\S]*${VAT}`)],
  );
} catch (error) {
  console.error(`\nThe demo did not go as it should: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}

async function setUp(): Promise<void> {
  cpSync(join(import.meta.dirname, 'project'), project, { recursive: true });
  mkdirSync(join(folder, 'bin'));
  symlinkSync(resolve(import.meta.dirname, '../../dist/cli/twinrun.js'), join(folder, 'bin/twinrun'));
  for (const tool of ['pip', 'uv'] as const) await serveIndex(python, HOME, tool, RELEASES);
  await giveServer('1.8.2');
  console.log(`The example project is in ${project}, and a throwaway SSH server listens on 127.0.0.1:${server.port}.`);
}

/** Each side has an environment of its own, and the laptop's has roundel 1.8.2. */
async function giveServer(version: string): Promise<void> {
  const having = async (side: string, wanted: string) => {
    const packages = RELEASES.filter((each) => each.version === wanted);
    return (await makeEnvironment(python, join(folder, `${side}-${wanted}`), packages)).python;
  };
  const host = { ...server.host, python: await having('server', version), dir: join(folder, 'server/shop') };
  const config = { local: { python: await having('laptop', '1.8.2') }, hosts: { server: host } };
  writeFileSync(join(project, 'hosts.json'), JSON.stringify(config));
}

/** What a job would print that installs the newest roundel, and then runs pytest. */
async function saveJobLog(): Promise<void> {
  const options = { cwd: project, env: { ...laptop, CI: 'true' }, extendEnv: false, reject: false };
  const { stdout } = await execa(join(folder, 'server-2.0.0/bin/python'), ['-m', 'pytest'], options);
  const lines = ['$ pip install roundel', 'Successfully installed roundel-2.0.0', '$ pytest', stdout, ''];
  writeFileSync(join(project, 'ci.log'), lines.join('\n'));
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

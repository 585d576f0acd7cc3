import {
  chmodSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { findPython, makeMinimalPython } from '../../scripts/python.ts';
import { findProgram, pathFolders } from '../../src/programs.ts';

const NEWEST = resolve(import.meta.dirname, '../../.cache/environments/newest/bin/python');
/** The CLI uses the first, and a command that runs in the tests' own process the second. */
const OWN_PYTHON = ['dist', 'src'].map((folder) => resolve(import.meta.dirname, '../..', folder, 'python'));
const SYSTEM_PYTHON = '/usr/bin/python3';

/** The machine's programs that a scene can start by name. A test that needs another adds it here. */
const PROGRAMS = `
  awk base64 basename bash cat chmod chown cmp cp cut date dd diff dirname du echo env expr false find fish getconf
  getent git grep gzip head hostname id kill ln locale ls make mkdir mkfifo mktemp mount mv nice nohup nproc nsenter
  printenv printf ps pwd readlink realpath rev rm rmdir sed seq setpriv setsid sh sha256sum sleep sort ssh ssh-add
  ssh-agent ssh-keygen stat stty tail tar taskset tee test timeout touch tr true tty umount uname uniq unshare wc
  which whoami xargs yes zsh`;

/** Gives the tests a Python and a PATH of their own, so that they behave the same on every machine. */
export default async function setup() {
  const found = await findPython();
  const interpreter = process.env.TWINRUN_TEST_PYTHON ? found : await optimisedBuildOf(found);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'twinrun-machine-')));
  // A test may run a side as another user.
  chmodSync(folder, 0o755);
  const hasNewest = !process.env.TWINRUN_TEST_PYTHON && existsSync(NEWEST);
  const [python, newest, programs] = await Promise.all([
    makeQuickPython(interpreter, join(folder, 'python'), found),
    hasNewest && makeQuickPython(NEWEST, join(folder, 'newest')),
    makePrograms(interpreter, join(folder, 'system')),
  ]);
  for (const name of Object.keys(process.env))
    if (/^(PYTHON|PYTEST_|VIRTUAL_ENV$)/.test(name)) delete process.env[name];
  process.env.TWINRUN_TEST_PYTHON = python;
  process.env.TWINRUN_TEST_NEWEST = newest || python;
  process.env.TWINRUN_TEST_PATH = programs;
  // For the tests that pass this process's PATH on.
  process.env.PATH = `${programs}:${process.env.PATH}`;
  return () => rmSync(folder, { recursive: true, force: true });
}

/** pyenv does not optimise what it builds. The system's Python of the same version starts pytest a quarter sooner. */
async function optimisedBuildOf(python: string): Promise<string> {
  const ask = async (which: string, code: string) => (await execa(which, ['-c', code], { reject: false })).stdout;
  // Some tests need the pip that Python brings, which Debian packs apart.
  const version = 'import ensurepip, sys; print(sys.implementation.cache_tag, sys.abiflags)';
  const [options, own, system] = await Promise.all([
    ask(python, 'import sysconfig; print(sysconfig.get_config_var("CONFIG_ARGS"))'),
    ask(python, version),
    ask(SYSTEM_PYTHON, version),
  ]);
  return !options.includes('--enable-optimizations') && system && system === own ? SYSTEM_PYTHON : python;
}

/** A folder for PATH, with those programs and a `python3` that has no pytest, as on a new server. */
async function makePrograms(python: string, folder: string): Promise<string> {
  await execa(python, ['-m', 'venv', '--without-pip', folder]);
  const bin = join(folder, 'bin');
  for (const name of PROGRAMS.trim().split(/\s+/)) {
    const program = findProgram(name, ['/usr/bin', '/bin', ...pathFolders()]);
    if (program) symlinkSync(program, join(bin, name));
  }
  return bin;
}

async function makeQuickPython(original: string, folder: string, lender = original): Promise<string> {
  const python = await makeMinimalPython(original, folder, lender);
  // Collecting no garbage while pytest starts saves a twentieth of a short run.
  const { stdout: file } = await execa(python, ['-c', 'import pytest; print(pytest.__file__)']);
  const rarely = '__import__("gc").set_threshold(200_000)\n';
  writeFileSync(file, readFileSync(file, 'utf8').replace(/^(?=from _pytest)/m, rarely));
  // An experiment writes no bytecode, so each would compile its part of the probe again.
  await execa(python, ['-m', 'compileall', '-q', file, ...OWN_PYTHON]);
  return python;
}

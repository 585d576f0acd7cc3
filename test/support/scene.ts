import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa, execaSync } from 'execa';
import { onTestFinished } from 'vitest';
import { type Result, resultSchema } from '../../src/result/index.ts';
import { type Files, makeFolder, writeFiles } from './folder.ts';
import { hideOwnSettings } from './own-settings.ts';
import { forTest, type ServerOptions, type SshServer, startSsh2Server } from './ssh-servers.ts';

const CLI = resolve(import.meta.dirname, '../../dist/cli/twinrun.js');
export const PYTHON = process.env.TWINRUN_TEST_PYTHON ?? '';
/** For the tests of how twinrun gets into pytest and what it sees there. It is `PYTHON` if no newer one is installed. */
export const NEWEST_PYTHON = process.env.TWINRUN_TEST_NEWEST ?? '';
/** Stands in for /usr/bin: the usual programs, and a `python3` without pytest. */
export const SYSTEM_PATH = process.env.TWINRUN_TEST_PATH ?? '';

export const PASSING = { 'test_ok.py': 'def test_ok():\n    assert 1 + 1 == 2\n' };

/** The last spares each commit a process. */
const GIT_SETTINGS = ['user.name=twinrun tests', 'user.email=tests@example.org', 'maintenance.auto=false'];

type Env = Record<string, string | undefined>;

export interface Ran {
  code: number;
  out: string;
  err: string;
}

export interface CallOptions {
  env?: Env;
  /** From the project root. */
  cwd?: string;
  input?: string | Buffer;
}

/**
 * A git project, and a user with a private HOME who has the built twinrun on PATH.
 * The user's zone and locale are those of a second process, so nothing differs until a test makes it.
 */
export class Scene {
  readonly base = makeFolder();
  readonly root: string;
  readonly home = join(this.base, 'home');
  /** In the user's config folder, so that it is no part of the project. */
  readonly configFile = join(this.home, '.config/twinrun/hosts.json');
  readonly env: Env;

  constructor(files: Files, { name = 'shop', git = true, python = PYTHON } = {}) {
    // A command may run in the test's own process.
    hideOwnSettings();
    this.root = join(this.base, name);
    for (const folder of ['bin', 'tmp', 'home', name]) mkdirSync(join(this.base, folder), { recursive: true });
    symlinkSync(CLI, join(this.base, 'bin/twinrun'));
    symlinkSync(process.execPath, join(this.base, 'bin/node'));
    this.env = {
      HOME: this.home,
      TMPDIR: join(this.base, 'tmp'),
      PATH: `${this.base}/bin:${SYSTEM_PATH}`,
      TZ: 'UTC',
      LC_ALL: 'C.UTF-8',
    };
    this.config = { local: { python }, hosts: {} };
    this.configure({});
    this.write(files);
    if (!git) return;
    this.git('init', '-q', '-b', 'main');
    this.commit();
  }

  config: { local: { python?: string; env?: Env }; hosts: Record<string, object>; [key: string]: unknown };

  write(files: Files): void {
    writeFiles(this.root, files);
  }

  read(path: string): string {
    return readFileSync(resolve(this.root, path), 'utf8');
  }

  git(...args: string[]): string {
    const settings = GIT_SETTINGS.flatMap((setting) => ['-c', setting]);
    return execaSync('git', [...settings, ...args], { cwd: this.root, env: this.env, extendEnv: false }).stdout;
  }

  commit(message = 'Change'): void {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', message);
  }

  /** Merges into hosts.json; `hosts` by name. */
  configure({ hosts, ...rest }: Partial<Scene['config']>): void {
    this.config = { ...this.config, ...rest, hosts: { ...this.config.hosts, ...hosts } };
    writeFiles('/', { [this.configFile]: JSON.stringify(this.config) });
  }

  /** Starts an SSH server whose logins get `env`, and configures it as a host. Its workspace is `dir`. */
  async addHost(
    name = 'box',
    { env = {}, entry = {}, start = startSsh2Server, shell }: HostOptions = {},
  ): Promise<SshServer & { dir: string }> {
    const login = { PATH: SYSTEM_PATH, TZ: 'UTC', LC_ALL: 'C.UTF-8', TMPDIR: this.env.TMPDIR };
    const server = await forTest(start({ env: { ...login, ...env }, shell }));
    const dir = join(server.home, name, 'shop');
    this.configure({ hosts: { [name]: { ...server.host, python: this.config.local.python, dir, ...entry } } });
    return { ...server, dir };
  }

  /** The running process, for tests that signal it or watch its output. */
  start(args: string[], options: CallOptions = {}) {
    return this.spawn(CLI, args, options);
  }

  async twinrun(args: string[] = [], options: CallOptions = {}): Promise<Ran> {
    return ran(await this.start(args, options));
  }

  /** With --json. The document is checked against the schema, and against the exit code. */
  async json(args: string[] = [], options: CallOptions = {}): Promise<Result> {
    const cut = args.includes('--') ? args.indexOf('--') : args.length;
    const { code, out, err } = await this.twinrun(args.toSpliced(cut, 0, '--json'), options);
    if (!out.startsWith('{')) throw new Error(`exit ${code}, and no JSON:\n${out}${err}`);
    const result = JSON.parse(out);
    resultSchema.parse(result);
    if (result.exitCode !== code) throw new Error(`exit ${code}, but the document says ${result.exitCode}`);
    return result;
  }

  /** A line as the user would paste it. */
  async shell(line: string, options: CallOptions = {}): Promise<Ran> {
    return ran(await this.spawn('sh', ['-c', line], options));
  }

  spawn(program: string, args: string[], { env, cwd = '.', input = '' }: CallOptions) {
    const child = execa(program, args, {
      cwd: resolve(this.root, cwd),
      env: { ...this.env, ...env },
      extendEnv: false,
      input,
      reject: false,
      stripFinalNewline: false,
    });
    onTestFinished(() => void child.kill());
    return child;
  }
}

interface HostOptions extends ServerOptions {
  /** More keys for its hosts.json entry. */
  entry?: object;
  start?(options: ServerOptions): Promise<SshServer>;
}

/** The first comparison's diverging tests, as `id: [local, remote]`. */
export function diverging(result: Result): Record<string, [string, string]> {
  const rows = result.comparisons[0]?.outcomes?.diverging ?? [];
  return Object.fromEntries(rows.map(({ id, local, remote }) => [id, [local, remote]]));
}

export function field(result: Result, id: string) {
  return result.comparisons[0]?.fields.find((row) => row.id === id);
}

export function decisions(result: Result): string[] {
  return result.comparisons[0]?.decisions.map((decision) => decision.field) ?? [];
}

function ran({ exitCode, stdout, stderr }: { exitCode?: number; stdout: string; stderr: string }): Ran {
  return { code: exitCode ?? -1, out: stdout, err: stderr };
}

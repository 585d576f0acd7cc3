import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test, vi } from 'vitest';
import { REMOTE, SIGNATURE, type StandInRun, TOKEN } from '../../scripts/github.ts';
import { optionsOf, parseArgv } from '../../src/cli/parse.ts';
import { COMMANDS } from '../../src/commands/index.ts';
import { readLogs } from '../../src/commands/logs.ts';
import type { Session } from '../../src/commands/session.ts';
import { EXIT_CODES, type Verdict } from '../../src/result/index.ts';
import { Secrets } from '../../src/text/secrets.ts';
import { session } from '../saved/ci/read.ts';
import { startGitHub } from '../support/github.ts';
import { Scene } from '../support/scene.ts';
import { call, progress, resultOf } from './call.ts';

const FILES = { 'tests/test_cart.py': 'open("ran", "w")\n' };
const READ = ['why', '--budget', '0'];

const job = (levy: string, failing?: string) => `Successfully installed levy-${levy}\n${session(failing)}`;
const NO_TESTS = `${session().split('collected')[0]}collected 0 items\n\n=== no tests ran in 0.01s ===
##[error]Process completed with exit code 5.`;
const green = (id: number, more?: Partial<StandInRun>): StandInRun => ({
  id,
  conclusion: 'success',
  jobs: { test: job(`${id}.0`) },
  ...more,
});
const red = (id: number, more?: Partial<StandInRun>) =>
  green(id, { conclusion: 'failure', jobs: { test: job(`${id}.0`, 'test_a') }, ...more });

async function withRuns(runs: StandInRun[], context: TestContext): Promise<Scene> {
  const scene = new Scene(FILES);
  await startGitHub(scene, context, { runs });
  return scene;
}

/** The logs that `why` would get, with no side started. */
function logsOf(scene: Scene, args: string[], env = {}) {
  vi.stubEnv('PATH', scene.env.PATH);
  const session = {
    options: optionsOf(parseArgv(['why', ...args])),
    job: { project: { root: scene.root, subfolder: '', git: true } },
    cwd: scene.root,
    env: { ...scene.env, ...env },
    secrets: new Secrets(),
    signal: new AbortController().signal,
    progress,
  };
  return readLogs(session as unknown as Session, {});
}

test("--ci takes this branch's failed tests and the green run before them, and --budget 0 runs nothing", async (context) => {
  const withoutTests = { jobs: { lint: 'All checks done' } };
  // A push that was not fetched counts, in the repository itself or in a fork that is a remote.
  const fromColleague = { event: 'pull_request', commit: 'c'.repeat(40) };
  const fromOwnFork = { ...fromColleague, fork: 'Me/shop' };
  const fromStranger = { event: 'pull_request', commit: 'b'.repeat(40), fork: 'stranger/shop' };
  const scene = await withRuns(
    [
      green(1),
      green(2, fromColleague),
      green(3, withoutTests),
      green(4, { workflow: 'Nightly' }),
      green(5, fromStranger),
      red(6, fromOwnFork),
      red(7, { ...fromOwnFork, workflow: 'Lint', ...withoutTests }),
      red(8, { ...fromOwnFork, workflow: 'Slow', jobs: { test: NO_TESTS } }),
      red(9, { branch: 'other' }),
      red(10, fromStranger),
      green(11),
    ],
    context,
  );
  scene.git('remote', 'add', 'mine', REMOTE.replace('acme', 'me'));

  const result = await resultOf(scene, [...READ, '--ci'], { env: { GH_FORCE_TTY: '80', CLICOLOR_FORCE: '1' } });

  expect(result).toMatchObject({ exitCode: 5, error: { code: 'nothing-run' }, next: 'twinrun why --ci' });
  expect(result.sides).toMatchObject([{ name: 'Tests #6', failures: [{ id: 'tests/test_cart.py::test_a' }] }]);
  expect(result.log).toMatchObject({
    url: `${REMOTE}/actions/runs/6`,
    sinceGreen: { name: 'Tests #2', packages: [{ name: 'levy', green: '2.0', red: '6.0' }] },
    notes: ['Tests #6 is the last run that failed, but Tests #11 has passed since.'],
    read: { unlikeHere: expect.arrayContaining([{ name: 'levy', local: null, logged: '6.0' }]) },
  });
  expect(existsSync(join(scene.root, 'ran'))).toBe(false);
});

test('--budget 0 says when a job ran no tests', async () => {
  const scene = new Scene({ ...FILES, 'empty.log': NO_TESTS });
  const { result } = await call(scene, [...READ, '--from', 'empty.log']);
  expect(result.log?.notes).toContainEqual(expect.stringContaining('pytest ran no test'));
});

test('a pull request that never passed is compared with the default branch', async (context) => {
  const runs = [green(1), green(2, { branch: 'other' })];
  const scene = await withRuns(runs, context);
  scene.git('checkout', '-q', '-b', 'mine');
  runs.push(red(3, { branch: 'mine', event: 'pull_request', commit: scene.git('rev-parse', 'HEAD'), fork: 'me/shop' }));

  expect(await logsOf(scene, ['--ci'])).toMatchObject({ red: { name: 'Tests #3' }, green: { name: 'Tests #1' } });
});

test.for([1, 26])('a run is read whole though %i jobs were cancelled before they had a log', async (count, context) => {
  const unstarted = Object.fromEntries(Array.from({ length: count }, (_, index) => [`queued ${index}`, '']));
  const jobs = { first: job('1.0'), ...unstarted, last: job('2.0', 'test_a') };
  const scene = await withRuns([red(1, { jobs, unarchived: [...Object.keys(unstarted), 'last'] })], context);
  scene.write({ 'green.log': job('1.0') });

  expect((await logsOf(scene, ['--ci', '--green', 'green.log'])).red.jobs).toMatchObject([
    { job: 'first', failed: 0 },
    { job: 'last', failed: 1 },
  ]);
});

test('Ctrl-C while the green log is fetched ends gh and the command', async (context) => {
  const scene = new Scene(FILES);
  const answer = ({ pathname }: URL) => {
    if (!pathname.endsWith('/runs/1/logs')) return undefined;
    running.kill('SIGINT');
    return new Promise<never>(() => {});
  };
  await startGitHub(scene, context, { runs: [green(1), red(2)], answer });
  const running = scene.start(['why', '--ci']);

  expect((await running).exitCode).toBe(130);
  expect(existsSync(join(scene.root, 'ran'))).toBe(false);
});

test("an address cannot choose the host that gets gh's token", async () => {
  // No gh is on this PATH, so `gh-missing` shows that it would have been started.
  const scene = new Scene(FILES);
  scene.git('remote', 'add', 'origin', 'git@work.localhost:acme/shop.git');
  const codeAt = (host: string) =>
    logsOf(scene, ['--from', `https://${host}/acme/shop/actions/runs/1`]).catch(({ code }) => code);

  expect([await codeAt('work.localhost'), await codeAt('ork.localhost')]).toEqual(['gh-missing', 'unknown-host']);
});

test("a job's address gives that job in its own attempt, and a green log that has expired is done without", async (context) => {
  const firstAttempt = { one: job('2.0', 'test_a'), two: job('2.0', 'test_b') };
  const scene = await withRuns([green(1, { logStatus: 410 }), green(2, { firstAttempt })], context);

  const logs = await logsOf(scene, ['--from', `${REMOTE}/actions/runs/2/job/211?pr=7#step:4:1`]);

  expect(logs.red).toMatchObject({ job: 'two', jobs: [{ failed: 1 }, { failed: 1 }] });
  expect(logs.green).toBeUndefined();
  expect(logs.red.notes).toEqual([expect.stringMatching(/^Tests #2 is not compared with a green run\. .* expired/)]);
});

test('the gh lines of the help and the manual give a log that twinrun reads', async (context) => {
  const scene = await withRuns([red(4711)], context);
  const guide = readFileSync(new URL('../../docs/guide-ci.md', import.meta.url));
  const text = [...COMMANDS.why.examples.map(([line]) => line), guide].join('\n');
  const lines = new Set(text.match(/^gh run view .*\| twinrun .*/gm));

  expect(lines.size).toBeGreaterThan(0);
  for (const line of lines) expect((await scene.shell(`${line} --budget 0`)).out).toContain('test_cart.py::test_a');
});

test('what keeps gh from a log is told with the next step, and no login or signed address is shown', async (context) => {
  const scene = await withRuns(
    [red(1, { branch: 'old', logStatus: 410 }), red(2, { branch: 'old', logStatus: 503 })],
    context,
  );
  const run = (id: number) => ['--from', `${REMOTE}/actions/runs/${id}`];
  const problem = async (args: string[], env = {}) => {
    const { verdict, message, hint } = await logsOf(scene, args, env).catch((error) => error);
    expect(message + hint).not.toMatch(new RegExp(`${TOKEN}|${SIGNATURE}`));
    return `${EXIT_CODES[verdict as Verdict]} ${message}\n${hint}`;
  };

  expect(await problem(['--ci'])).toMatch(/^2 .*no failed run of the branch main.*\n.*--from URL/);
  expect(await problem(run(1))).toMatch(/^2 .*has expired.*\n.*Run the workflow again/);
  expect(await problem(run(2), { GH_DEBUG: 'api' })).toMatch(/^5 .*HTTP 503.*store\.localhost/);
  expect(await problem(run(3))).toMatch(/^5 .*HTTP 404.*\n.*Check the address/);
  expect(await problem(['--from', `${REMOTE}/pull/7`])).toMatch(/^2 .*not that of a run.*\n.*actions\/runs\/123/);
  for (const GH_TOKEN of [undefined, 'outdated'])
    expect(await problem(['--ci'], { GH_TOKEN })).toMatch(/^2 .*not logged in.*\n.*gh auth login/);
});

test('a secret that only one of two logs gives away is masked in both', async () => {
  const scene = new Scene({
    ...FILES,
    'green.log': `$ export DB_PASSWORD=hunter-two\n$ pytest -k hunter-one\n${job('1.0')}`,
    'red.log': `$ export API_SECRET=hunter-one\n$ pytest\n${job('2.0', 'test_a').replaceAll('assert 2', 'assert hunter-two')}`,
  });

  const { out } = await scene.twinrun([...READ, '--from', 'red.log', '--green', 'green.log']);

  expect(out).toMatch(/command +pytest -k .*\*{3}.* → pytest[\s\S]*assert \*{3} == 3/);
  expect(out).not.toContain('hunter');
});

test('without gh, with a green log that is red, or with no log for --budget 0, the error says so', async () => {
  const junit = '<testsuite><testcase classname="tests.test_cart" name="test_a"><failure/></testcase></testsuite>';
  const scene = new Scene({ ...FILES, 'ci.log': job('2.0', 'test_a'), 'junit.xml': junit });

  expect((await resultOf(scene, ['why', '--ci'])).error).toMatchObject({
    code: 'gh-missing',
    hint: expect.stringContaining('Install'),
  });
  for (const file of ['ci.log', 'junit.xml'])
    await expect(logsOf(scene, ['--from', 'ci.log', '--green', file])).rejects.toMatchObject({ code: 'not-green' });
  expect((await scene.json(['check', '--budget', '0'])).error).toMatchObject({
    message: expect.stringContaining('only reads a log'),
  });
});

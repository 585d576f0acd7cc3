import { expect, test } from 'vitest';
import { explainSides, simulatedSide, TEST, target } from '../../scripts/simulation/sides.ts';
import { needsOfEach, Runner } from '../../src/experiment/index.ts';
import type { Opening } from '../../src/receipt/index.ts';

type Fails = (open: Opening[], run: number) => boolean | string;

/** A simulated side, and what each of its runs had open. */
function sideWith(fails: Fails, { reached = [] as string[], seed = 0 as number | null } = {}) {
  const runs: Opening[][] = [];
  const own = simulatedSide('remote', { seed }, () => fails(runs.at(-1) ?? [], runs.length));
  const { run } = own.side;
  own.side.run = async (options) => {
    runs.push(options?.conditions?.open ?? []);
    return { ...(await run(options)), reached };
  };
  return { ...own, runs };
}

/** What is opened for a test that had passed, and how many runs had real files meanwhile. */
async function opening(...given: Parameters<typeof sideWith>) {
  const { side, runs } = sideWith(...given);
  const runner = new Runner({ progress: { stage() {} }, timeout: 1 });
  const disturbed = [{ test: { ...TEST, outcome: 'failed' as const }, wanted: 'passed' as const }];
  const needs = await needsOfEach(runner, side, [{ copy: {} }], disturbed, {});
  return { ...needs.get(TEST.id), outside: runs.filter((open) => open.includes('files')).length };
}

test.for(['network', 'files', 'network files'])('a test that needs %s gets that and no more', async (words) => {
  const needed = words.split(' ') as Opening[];
  expect((await opening((open) => !needed.every((each) => open.includes(each)))).open).toEqual(needed);
});

test('after a refused connection, no run gets real files, and a name server is no service', async () => {
  const reached = ['/run/nscd/socket', '192.0.2.53:53', '192.0.2.7:5432'];
  expect(await opening((open) => !open.includes('network'), { reached })).toEqual({
    open: ['network'],
    services: ['192.0.2.7:5432'],
    outside: 0,
  });
});

test('a test that varies, or needs a rare seed, never leaves the sandbox', async () => {
  expect(await opening((_, run) => run < 3)).toEqual({ outside: 0 });
  expect(await opening((_, run) => run < 9 && 'wrong order', { seed: null })).toEqual({ outside: 0 });
});

test('a test that fails outside too leaves it once, and gets nothing', async () => {
  expect(await opening(() => true)).toEqual({ outside: 1 });
});

test('a failure that the sandbox cures, as on a port that is taken, is not called flaky', async () => {
  const [failing, passing] = [sideWith((open) => open.includes('network')), simulatedSide('local', {}, () => false)];
  const answer = await explainSides(target(), failing, passing);
  expect([answer.kind, answer.causes[0]]).toEqual(['narrowed', 'service']);
});

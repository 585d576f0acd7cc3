import { expect, test } from 'vitest';
import { seededRandom } from '../../../scripts/simulation/rates.ts';
import { type Fails, simulatedSide, TEST, type World } from '../../../scripts/simulation/sides.ts';
import type { Printer } from '../../../src/explain/index.ts';
import { planShake } from '../../../src/explain/shake/plan.ts';
import { shake } from '../../../src/explain/shake/shake.ts';
import { factsText, wordFinding } from '../../../src/report/facts.ts';
import type { Side } from '../../../src/side/index.ts';
import { makeFolder } from '../../support/folder.ts';

const PLAN = { seed: 1, only: ['hashseed', 'umask'], skip: [] };
const isStrict = ({ umask }: World) => umask === 0o077;

/** All of `shake`, over eight seeds and two umasks, on a side whose seed is random. */
async function shakeWith(fails: Fails, only = PLAN.only, world: Partial<World> = {}) {
  const { side } = simulatedSide('local', { seed: null, ...world }, fails);
  const sandbox = {
    kind: 'none',
    find: async () => {},
    permits: async () => true,
    permitsRisk: async () => true,
    needsConsent: () => false,
  };
  const folder = makeFolder();
  const printer = {
    job: { settings: { args: [] }, project: { subfolder: '' }, cwd: folder, secrets: { mask: String } },
    runLine: ({ repeat = 1 }) => `replay ${repeat > 1 ? 'often' : 'once'}`,
    newReplayFile: () => `${folder}/replay.json`,
  } as unknown as Printer;
  const unvaried = { ...(await side.run({})), rootdir: '.', narrowed: [] };
  const options = { progress: { stage() {} }, timeout: 1, random: seededRandom(1), printer };
  const result = await shake({ ...side, sandbox } as unknown as Side, unvaried, {
    ...options,
    ...PLAN,
    only,
  });
  return {
    ...result,
    findings: result.findings.map((each) => wordFinding(each)),
    notCovered: result.notCovered.map((each) => factsText([each])),
  };
}

test('a cause is confirmed, and what shared its round is ruled out', async () => {
  expect(await shakeWith(isStrict)).toMatchObject({
    findings: [{ kind: 'confirmed', detail: 'fails with umask 077', ruledOut: ['hashseed'], reproduce: 'replay once' }],
    flaky: [],
  });
});

test('a variation that took no effect is not counted as covered', async () => {
  // A simulated side sets no variable.
  const { experiments, notCovered } = await shakeWith(() => false, ['umask', 'env:CI']);

  expect(Object.keys(experiments.covered ?? {})).toEqual(['umask']);
  expect(notCovered).toEqual([expect.stringMatching(/^env:CI: .* did not take effect$/)]);
});

test('a test is not called flaky because few seeds pass', async () => {
  const { findings } = await shakeWith(({ seed }) => seed !== null && seed !== 70);

  expect(findings).toMatchObject([
    { causes: ['hashseed'], detail: expect.stringMatching(/^passes with seed 70, fails/) },
  ]);
});

test('a test that failed unvaried is a finding only if the seed is all that it failed by', async () => {
  const byLuckySeed = await shakeWith(({ seed }) => !seed || seed < 25);
  const byUmask = await shakeWith(({ umask }) => umask === 0o022);

  expect(byLuckySeed).toMatchObject({ findings: [{ causes: ['hashseed'] }], alreadyFailing: [] });
  expect(byUmask).toMatchObject({ findings: [], flaky: [], notCovered: [], alreadyFailing: [TEST.id] });
});

test('causes that are each enough alone are each a finding, and neither is ruled out', async () => {
  const { findings } = await shakeWith((world) => isStrict(world) || (world.seed ?? 1) > 1);

  expect(findings.map(({ causes, ruledOut }) => [causes, ruledOut]).sort()).toEqual([
    [['hashseed'], []],
    [['umask'], []],
  ]);
});

test('a field is not ruled out by one harmless value, where another is a cause', async () => {
  const { rounds } = planShake(simulatedSide('local', { seed: null }, isStrict).receipt, [], PLAN);
  const lax = rounds.find((moves) => !moves.some(({ conditions }) => conditions.umask === 0o077));
  const badSeed = Number(lax?.find(({ field }) => field === 'hashseed')?.conditions.env?.PYTHONHASHSEED);

  const { findings } = await shakeWith((world) => isStrict(world) || world.seed === badSeed);

  expect(findings.map(({ causes, ruledOut }) => [causes, ruledOut.includes('hashseed')]).sort()).toEqual([
    [['hashseed'], false],
    [['umask'], false],
  ]);
});

test('a test that fails in any copy gets its cause in place, or else is not covered', async () => {
  expect((await shakeWith((world) => world.inCopy || isStrict(world))).findings).toMatchObject([{ causes: ['umask'] }]);
  expect(await shakeWith(({ inCopy }) => inCopy)).toMatchObject({
    findings: [],
    flaky: [],
    notCovered: [expect.stringContaining(`${TEST.id}: its outcome is "failed" in a copy of the project`)],
  });
});

test.each([
  ['every third run', (run: number) => run % 3 === 0],
  ['its first two runs in a copy', (run: number) => run === 2 || run === 3 || run === 4],
])('a test that fails in %s is flaky, and no finding', async (_, failsAt) => {
  let runs = 0;

  const result = await shakeWith(() => failsAt(++runs), ['umask']);

  expect(result).toMatchObject({ findings: [], flaky: [TEST.id], notCovered: [] });
});

test('a test that any gap between two clocks breaks is no finding, and one that bears a week is a suspect', async () => {
  const bearing = (most: number) =>
    shakeWith(({ days }) => days > most, ['clock'], { unseen: { programs: ['date'], compiled: [] } });

  expect(await bearing(1)).toMatchObject({
    findings: [],
    notCovered: expect.arrayContaining([expect.stringMatching(/test_a: .*, and date may have read the real one/)]),
  });
  expect((await bearing(30)).findings).toMatchObject([{ kind: 'narrowed', causes: ['clock'] }]);
});

test('a variation that makes a test fail only sometimes is a finding, with its rates', async () => {
  let turn = 0;

  const result = await shakeWith((world) => isStrict(world) && turn++ % 3 === 0);

  expect(result).toMatchObject({
    findings: [
      { kind: 'flaky', causes: ['umask'], side: 'local', reproduce: 'replay often', rates: { without: { failed: 0 } } },
    ],
    flaky: [TEST.id],
  });
});

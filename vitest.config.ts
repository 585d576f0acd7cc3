import { defineConfig } from 'vitest/config';

/** These start pytest thousands of times, and test what twinrun decides rather than how it gets into pytest. */
const MANY_RUNS = [
  'test/{why,check,gate,experiment,loop,packages,mirror,rebuild,rates,shake,cli,report,transport}/*.test.ts',
  'test/readme.test.ts',
];
const quick = process.env.TWINRUN_TEST_QUICK_PYTHON;
const limits = { testTimeout: 180_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // Tests mostly wait on real processes, so even a small machine gains from a few workers.
    maxWorkers: 3,
    projects: [
      { test: { ...limits, name: 'many runs', include: MANY_RUNS, env: quick ? { TWINRUN_TEST_PYTHON: quick } : {} } },
      { test: { ...limits, name: 'others', include: ['test/**/*.test.ts'], exclude: MANY_RUNS } },
    ],
  },
});

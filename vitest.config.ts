import { defineConfig } from 'vitest/config';

/** These test how twinrun gets into pytest and what it sees there, so they get the newest Python. The rest get a quick one. */
const INSIDE_PYTEST = ['test/{suites,prove,receipt,outcomes}/*.test.ts'];
const quick = process.env.TWINRUN_TEST_QUICK_PYTHON;
const env = quick ? { TWINRUN_TEST_PYTHON: quick } : {};
// The test files of a worker share their imports, which saves a third of a second for each.
const shared = { testTimeout: 180_000, hookTimeout: 60_000, isolate: false, unstubEnvs: true };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // Tests mostly wait on real processes, so even a small machine gains from a few workers.
    maxWorkers: 3,
    projects: [
      { test: { ...shared, name: 'quick', include: ['test/**/*.test.ts'], exclude: INSIDE_PYTEST, env } },
      { test: { ...shared, name: 'inside pytest', include: INSIDE_PYTEST } },
    ],
  },
});

import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Tests mostly wait on real processes, so even a small machine gains from a few workers.
    maxWorkers: 3,
  },
});

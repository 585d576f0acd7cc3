import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** A fresh clone has no times to go by. Files that start no twinrun are short, so they go last and no worker ends alone. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification) => {
      if (/\/(?:install|readme)\.test\.ts$/.test(moduleId)) return 0;
      return /\bscene\b/i.test(readFileSync(moduleId, 'utf8')) ? 1 : 2;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Tests mostly wait on real processes, so even a small machine gains from a few workers.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    // Only there to end a hang. The longest tests start pytest a hundred times, and a busy machine slows them manyfold.
    testTimeout: 600_000,
    hookTimeout: 60_000,
    // The test files of a worker share their imports, which saves a third of a second for each.
    isolate: false,
    unstubEnvs: true,
  },
});

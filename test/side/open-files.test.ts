import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { Scene } from '../support/scene.ts';

// Only Linux shows the limits of the shell above npm.
test.runIf(process.platform === 'linux').each([
  ['when twinrun replaces the shell', 'exec twinrun run'],
  ['through npm', 'npm run --silent check; exit $?'],
])('the limit on open files reaches the tests %s', async (_, line) => {
  const scene = new Scene({
    'package.json': JSON.stringify({ scripts: { check: 'twinrun run' } }),
    'test_limit.py': `import resource\ndef test_limit():\n    assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 256\n`,
  });
  const env = { PATH: `${scene.env.PATH}:${dirname(process.execPath)}`, npm_config_update_notifier: 'false' };
  const { code, out } = await scene.shell(`ulimit -Sn 256; ${line}`, { env });
  expect([code, out]).toEqual([0, expect.stringContaining('1 passed')]);
});

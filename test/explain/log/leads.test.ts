import { expect, test } from 'vitest';
import { answers } from '../../support/findings.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { Scene } from '../../support/scene.ts';
import { runJob } from './job.ts';

test('a program that the job lacked is guessed from what the test starts here', async () => {
  const scene = new Scene({
    'test_press.py': `import subprocess
def test_press(): [subprocess.check_call([name]) for name in ("idle", "docmorph")]
`,
  });
  const tools = makeFolder();
  writeFiles(tools, { 'both/idle': '#!/bin/sh\n', 'here/docmorph': '#!/bin/sh\n' });
  const path = `${scene.env.PATH}:${tools}/both`;
  const log = await runJob(scene, { env: { PATH: path } });

  const result = await scene.json(['why', '--from', log], { env: { PATH: `${path}:${tools}/here` } });

  expect(answers(result)).toEqual(['test_press: confirmed program']);
  expect(result.findings[0]).toMatchObject({ programs: ['docmorph'], assumed: ['program'] });
});

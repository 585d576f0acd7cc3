import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { searchOnce } from '../explain/real.ts';
import { drift, FILES, levy } from './scenes.ts';

test('nothing is copied without consent; after a yes, local files go to the host, and none of its own come here', async () => {
  const fromFolder = levy('1.2');
  fromFolder.files['levy-1.2.dist-info/direct_url.json'] = '{"url": "file:///src/levy"}';
  const { scene, host } = await drift({
    files: FILES,
    here: [fromFolder],
    there: [levy('2.0')],
  });
  const stores = [join(scene.root, '.twinrun/packages'), join(host.dir, '.twinrun-workspace/packages')];

  expect(await searchOnce(scene, ['why', '--freeze'], { among: [], without: ['lines'] })).toMatchObject({
    findings: [{ kind: 'narrowed', packages: ['levy'], detail: expect.stringContaining('needs --swap-packages') }],
    next: 'twinrun why --freeze --swap-packages',
  });
  expect(stores.filter(existsSync)).toEqual([]);

  const askYesOrNo = vi.fn(async (_question: string) => true);
  const { findings } = await searchOnce(scene, ['why', '--freeze'], { among: [], without: ['others'], askYesOrNo });

  expect(askYesOrNo.mock.calls.map(([question]) => question)).toEqual([
    expect.stringContaining('copy installed packages to box'),
  ]);
  expect(findings).toMatchObject([
    { kind: 'confirmed', packages: ['levy'], reproduce: expect.stringContaining('-H box') },
  ]);
  expect(findings[0]?.releases).toBeUndefined();
  expect((await scene.shell(`find .twinrun -name 'levy*'; find ${host.dir} -name direct_url.json`)).out).toBe('');
});

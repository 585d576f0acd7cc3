import { expect, test } from 'vitest';
import { makeEnvironment, moduleOf } from '../../../scripts/packages/index.ts';
import { answers } from '../../support/findings.ts';
import { makeFolder } from '../../support/folder.ts';
import { PYTHON, Scene } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

const PLUGIN = `import os, pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(items):
    os.environ["SHOP_MODE"] = "strict"
    items.reverse()
    yield
`;

test('the plugin that set the order or a variable is named, with its package swapped in two runs at once', async () => {
  const plugin = moduleOf('pytest-turn', '1.0', PLUGIN, { entryPoints: '[pytest11]\nturn = pytest_turn\n' });
  const [here, there] = await Promise.all([
    makeEnvironment(PYTHON, makeFolder(), []),
    makeEnvironment(PYTHON, makeFolder(), [plugin]),
  ]);
  const source = 'import os\ndef test_mode(): assert "SHOP_MODE" not in os.environ\ndef test_other(): pass\n';
  const scene = new Scene({ 'test_shop.py': source }, { python: here.python });
  await scene.addHost('box', { entry: { python: there.python } });

  const result = await searchOnce(scene, ['why', '--freeze', '--jobs', '2'], {
    among: [],
    without: ['others', 'lines'],
  });

  expect(answers(result)).toEqual(['test_mode: confirmed packages']);
  expect(result.findings[0]?.detail).toBe(
    'passes with no pytest-turn (local), fails with pytest-turn 1.0 (box); the plugin pytest-turn sets the order, SHOP_MODE on box; it may take something else on box as well (not tried on local: needs --swap-packages)',
  );
});

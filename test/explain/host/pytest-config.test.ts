import { expect, test } from 'vitest';
import { answers } from '../../support/findings.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { decisions, field, Scene } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

test('a config file, a conftest and another file above the project are each told apart', async () => {
  const scene = new Scene({
    'test_chips.py': `import builtins, os, warnings
def test_warning(): warnings.warn("old", DeprecationWarning)
def test_conftest(): assert not hasattr(builtins, "METRIC")
def test_dotenv(): assert not os.path.exists("../.env")
`,
  });
  // The host's temp folder, and so its copy, lies below the same files.
  const above = makeFolder();
  scene.configure({ hosts: { box: { env: { TMPDIR: `${above}/tmp` }, dir: `${above}/shop` } } });
  writeFiles(above, {
    'tmp/keep': '',
    'pytest.ini': '[pytest]\nfilterwarnings = error\naddopts = --junit-prefix=hunter2hunter2\n',
    'conftest.py': 'import builtins\nbuiltins.METRIC = True\n',
    '.env': '',
  });

  const result = await searchOnce(scene, ['why', '--freeze'], {
    among: ['pytest_config', 'cwd'],
    without: ['others', 'lines'],
  });

  expect(field(result, 'pytest_config')?.details?.map(({ remote }) => remote)).toEqual([
    '../pytest.ini',
    'rootdir ..',
    '../conftest.py',
    'filterwarnings = error',
    'addopts = (hidden)',
  ]);
  expect(decisions(result)).toContain('pytest_config');
  expect(JSON.stringify(result)).not.toContain('hunter2');
  expect(answers(result)).toEqual([
    'test_conftest: confirmed pytest_config',
    'test_dotenv: confirmed cwd',
    'test_warning: confirmed pytest_config',
  ]);
  expect(result.findings.map(({ files }) => files)).toEqual([['../pytest.ini'], ['../conftest.py'], [`${above}/.env`]]);
});

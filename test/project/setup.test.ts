import { expect, test } from 'vitest';
import { onlyInstalls, suggestSetup } from '../../src/project/index.ts';
import { makeFolder } from '../support/folder.ts';

const LOCKED = '[[package]]\nname = "pytest"';
const PYLOCK = 'default-groups = ["default"]\n[[packages]]\nname = "pytest"';
const UV_PYLOCK = 'uv venv --allow-existing .venv && uv pip install --python .venv -r pylock.toml';
const PIP = '.venv/bin/python -m pip install';
const NEW = `python3 -m venv .venv && ${PIP}`;
const ACTIVE = 'python3 -m venv .venv && . .venv/bin/activate &&';
const EXTRA = '[project.optional-dependencies]\ndocs = ["sphinx"]\ncheck = ["pytest>=8"]';
const GROUPS = '[dependency-groups]\nbase = ["pytest>=8"]\ntest = [{ include-group = "base" }, "mock"]';

test.each([
  [{}, `${NEW} pytest`],
  [{ 'pyproject.toml': 'not toml [' }, `${NEW} pytest`],
  [
    { 'requirements.txt': '', 'requirements/test.txt': '' },
    `${NEW} -r requirements.txt -r requirements/test.txt pytest`,
  ],
  [{ 'requirements.txt': 'a==1 --hash=sha256:aa' }, `${NEW} -r requirements.txt && ${PIP} pytest`],
  [{ 'requirements.lock': '', 'uv.lock': '' }, `${NEW} -r requirements.lock pytest`],
  [{ 'pyproject.toml': EXTRA }, `${NEW} -e '.[check]' pytest`],
  [{ 'pyproject.toml': GROUPS, 'setup.py': '' }, `${NEW} -e . 'pytest>=8' mock pytest`],
  [{ 'uv.lock': LOCKED, 'pyproject.toml': '[dependency-groups]\ndev = ["pytest"]' }, 'uv sync --frozen'],
  [{ 'uv.lock': LOCKED, 'pyproject.toml': GROUPS }, 'uv sync --frozen --group test'],
  [{ 'uv.lock': LOCKED, 'pyproject.toml': EXTRA }, 'uv sync --frozen --extra check'],
  [{ 'uv.lock': '' }, 'uv sync --frozen && uv pip install --python .venv pytest'],
  [
    { 'poetry.lock': LOCKED, 'pyproject.toml': '[tool.poetry.group.qa.dependencies]\npytest = "^8"' },
    `${ACTIVE} poetry install --no-interaction --with qa`,
  ],
  [{ 'poetry.lock': 'test = ["pytest"]' }, `${ACTIVE} poetry install --no-interaction && ${PIP} pytest`],
  [{ 'pdm.lock': LOCKED, 'pyproject.toml': EXTRA }, `${ACTIVE} pdm sync --group check`],
  [{ 'Pipfile.lock': '{}' }, `${ACTIVE} pipenv sync --dev && ${PIP} pytest`],
  [{ 'pylock.toml': PYLOCK }, UV_PYLOCK],
  [{ 'pylock.toml': `${PYLOCK}\nmarker = '"qa" in dependency_groups'` }, `${UV_PYLOCK} --group default --group qa`],
  [{ 'pylock.toml': `${PYLOCK}\nmarker = "'qa' in extras or 'test' in extras"` }, `${UV_PYLOCK} --extra test`],
  [
    { 'uv.lock': LOCKED, 'pyproject.toml': '[dependency-groups]\nqa = ["kit"]' },
    'uv sync --frozen && uv pip install --python .venv pytest',
  ],
  [
    { 'uv.lock': LOCKED, 'pyproject.toml': '[dependency-groups]\ndev = ["pytest"]\n[tool.uv]\ndefault-groups = []' },
    'uv sync --frozen --group dev',
  ],
  [
    { 'uv.lock': LOCKED, 'pyproject.toml': `${EXTRA}\n[dependency-groups]\ntest = ["mock"]` },
    'uv sync --frozen --group test --extra check',
  ],
  [{ 'poetry.lock': `${LOCKED}\ngroups = ["qa"]` }, `${ACTIVE} poetry install --no-interaction --with qa`],
  [
    { 'poetry.lock': `${LOCKED}\ngroups = ["main"]\nmarkers = 'extra == "qa"'` },
    `${ACTIVE} poetry install --no-interaction --extras qa`,
  ],
  [{ 'poetry.lock': `${LOCKED}\n[extras]\nqa = ["pytest"]` }, `${ACTIVE} poetry install --no-interaction --extras qa`],
  [{ 'pdm.lock': `${LOCKED}\ngroups = ["qa"]`, 'pyproject.toml': EXTRA }, `${ACTIVE} pdm sync --group qa`],
  [{ 'pdm.lock': '', 'pyproject.toml': EXTRA }, `${ACTIVE} pdm sync && ${PIP} pytest`],
  [{ 'Pipfile.lock': '{"develop": {"pytest": {}}}' }, `${ACTIVE} pipenv sync --dev`],
  [{ 'Pipfile.lock': '{"qa": {"pytest": {}}}' }, `${ACTIVE} pipenv sync --categories 'packages dev-packages qa'`],
])('%j', (files, setup) => {
  expect(suggestSetup(makeFolder(files))).toMatchObject({ setup, python: '.venv/bin/python' });
  expect(onlyInstalls(setup)).toBe(true);
});

test.each([
  [{ default: 'pytest', test: 'pytest' }, 'test'],
  [{ ci: 'pytest', default: 'six', test: 'pytest-base' }, 'ci'],
  [{ ci: 'pytest', default: 'pytest' }, 'default'],
])('of the pixi environments %j, %s has pytest', (environments, name) => {
  const listed = Object.entries(environments).map(
    ([name, holds]) => `  ${name}:\n    packages:\n      linux-64:\n      - conda: noarch/${holds}-8.0-0.conda\n`,
  );
  const root = makeFolder({
    'pixi.toml': '[environments]\ntest = []',
    'pixi.lock': `environments:\n${listed.join('')}`,
  });
  expect(suggestSetup(root)).toMatchObject({
    setup: `pixi install --frozen -e ${name}`,
    python: `.pixi/envs/${name}/bin/python`,
  });
});

test('pixi without a lock gets pytest from pip', () => {
  const python = '.pixi/envs/test/bin/python';
  const setup = `pixi install -e test && ${python} -m ensurepip && ${python} -m pip install pytest`;
  expect(suggestSetup(makeFolder({ 'pixi.toml': '[environments]\ntest = []' }))).toMatchObject({ setup, python });
});

test.each([
  [{}, { programs: [], python: 'python3.12' }, `python3.12 -m venv .venv && ${PIP} pytest`, []],
  [
    {},
    { programs: ['uv'] },
    'uv venv --allow-existing --python 3.12 .venv && uv pip install --python .venv pytest',
    [],
  ],
  [{}, { programs: [] }, `python3.12 -m venv .venv && ${PIP} pytest`, ['apt install python3.12-venv']],
  [{ 'uv.lock': LOCKED }, { programs: [] }, 'uv sync --frozen --python 3.12', ['uv (curl ']],
  [
    { 'uv.lock': LOCKED },
    { programs: ['uv'], python: '/my py/python' },
    "uv sync --frozen --python '/my py/python'",
    [],
  ],
])('%j on a host with %j aims at the local minor, and says what to get first', (files, host, setup, needs) => {
  expect(suggestSetup(makeFolder(files), { minor: '3.12', host })).toMatchObject({
    setup,
    needs: needs.map((each) => expect.stringContaining(each)),
  });
});

test.each(['uv sync && make messages', 'uv sync; ./start-db', 'uv sync\nmake', 'sh setup.sh', 'uv run build.py'])(
  '%j does more than install',
  (setup) => expect(onlyInstalls(setup)).toBe(false),
);

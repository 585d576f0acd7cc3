import { expect, test } from 'vitest';
import { suggestSetup } from '../../src/project/index.ts';
import { makeFolder } from '../support/folder.ts';

const LOCKED = 'name = "pytest"';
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
  [{ 'pylock.toml': LOCKED }, 'uv venv --allow-existing .venv && uv pip install --python .venv -r pylock.toml'],
])('%j', (files, setup) => {
  expect(suggestSetup(makeFolder(files))).toEqual({ setup, python: '.venv/bin/python' });
});

test("pixi's test environment is used where there is one", () => {
  const root = makeFolder({ 'pixi.toml': '[environments]\ntest = ["test"]', 'pixi.lock': 'noarch/pytest-8.0-0.conda' });
  expect(suggestSetup(root)).toEqual({ setup: 'pixi install --frozen -e test', python: '.pixi/envs/test/bin/python' });
});

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import * as z from 'zod';
import { orNothing } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { shellLine } from '../text/quote.ts';
import { type PytestEntry, pytestEntry } from './locks/pytest-entry.ts';
import { LARGEST_LOCK } from './locks/read.ts';
import { parseRequirements } from './locks/requirements.ts';
import {
  neededBy,
  type SetupTarget,
  type Steps,
  stepsFor,
  UV_INSTALL,
  uvEnvironment,
  VENV_PYTHON,
} from './setup-tools.ts';

interface Suggestion {
  setup: string;
  python: string;
}

const TEST_NAMES = ['test', 'tests', 'testing', 'dev'];

const table = z.record(z.string(), z.unknown());
const lists = z.record(z.string(), z.array(z.unknown())).catch({});
const pyprojectSchema = z.object({
  project: z.object({ 'optional-dependencies': lists }).optional().catch(undefined),
  'build-system': z.unknown().optional(),
  'dependency-groups': lists,
  tool: z.record(z.string(), table.catch({})).catch({}),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

/**
 * The `setup` and `python` for hosts.json that give a bare host this project's packages and pytest, in its workspace.
 * `needs` are the tools that it must be given first.
 */
export function suggestSetup(root: string, target: SetupTarget = {}): Suggestion & { needs: string[] } {
  const suggestion = suggestionFor(root, stepsFor(target));
  return { ...suggestion, needs: neededBy(suggestion.setup, target) };
}

function suggestionFor(root: string, steps: Steps): Suggestion {
  const has = (name: string) => existsSync(join(root, name));
  const pyproject = pyprojectSchema.parse(readToml(join(root, 'pyproject.toml')));
  if (!has('requirements.lock') && !has('uv.lock') && (has('pixi.lock') || has('pixi.toml') || pyproject.tool.pixi)) {
    return withPixi(root, pyproject);
  }
  const line = withLockingTool(root, pyproject, steps) ?? withPip(root, pyproject, steps);
  return { setup: line.join(' && '), python: VENV_PYTHON };
}

function readToml(file: string): object {
  return orNothing(() => parse(readSmallFile(file) ?? '')) ?? {};
}

function withPixi(root: string, pyproject: Pyproject): Suggestion {
  const manifest = z.object({ environments: table.catch({}) });
  const { environments } = manifest.parse({ ...pyproject.tool.pixi, ...readToml(join(root, 'pixi.toml')) });
  const locked = lockedPytest(root, 'pixi.lock');
  const name =
    [...TEST_NAMES, 'default'].find((name) => locked?.groups.includes(name) ?? name in environments) ??
    locked?.groups[0] ??
    'default';
  const python = `.pixi/envs/${name}/bin/python`;
  const install = `pixi install${existsSync(join(root, 'pixi.lock')) ? ' --frozen' : ''} -e ${name}`;
  return {
    setup: locked ? install : `${install} && ${python} -m ensurepip && ${python} -m pip install pytest`,
    python,
  };
}

function withLockingTool(root: string, pyproject: Pyproject, steps: Steps): string[] | undefined {
  const has = (name: string) => existsSync(join(root, name));
  const [extras, groups] = [pyproject.project?.['optional-dependencies'], pyproject['dependency-groups']];
  const [extra, group] = [withPytest(extras), withPytest(groups)];
  const option = (flag: string, value?: string) => (value ? ` ${shellLine([flag, value])}` : '');
  // These tools install into an active environment, wherever their own settings would put one.
  const activated = (install: string, locked?: PytestEntry) => [
    steps.newEnvironment,
    '. .venv/bin/activate',
    install,
    ...(locked ? [] : [`${steps.install} pytest`]),
  ];
  if (has('requirements.lock')) return undefined;
  if (has('uv.lock')) {
    const isDefault = group === 'dev' && !pyproject.tool.uv?.['default-groups'];
    const inGroup = bringsPytest(groups, group);
    const choice = option('--group', isDefault ? undefined : group) + option('--extra', inGroup ? undefined : extra);
    // uv's lock does not say which group a package is in. The second step does nothing if pytest came after all.
    const isLocked = /^name = "pytest"$/m.test(lockText(root, 'uv.lock'));
    const hasParts = pyproject.tool.uv?.workspace || Object.keys({ ...groups, ...extras }).length > 0;
    const isCertain = isLocked && (!hasParts || inGroup || bringsPytest(extras, extra));
    return [`uv sync --frozen${steps.forMinor}${choice}`, ...(isCertain ? [] : [`${UV_INSTALL} pytest`])];
  }
  if (has('poetry.lock') || pyproject.tool.poetry) {
    const locked = lockedPytest(root, 'poetry.lock');
    const own = table.catch({}).parse(pyproject.tool.poetry?.group);
    const declared = Object.keys(own).find((name) => JSON.stringify(own[name]).includes('"pytest')) ?? group;
    const chosen = choose(locked?.groups, declared);
    const choice = option('--with', chosen) + option('--extras', choose(locked?.extras, chosen ? undefined : extra));
    return activated(`poetry install --no-interaction${choice}`, locked);
  }
  if (has('pdm.lock')) {
    const locked = lockedPytest(root, 'pdm.lock');
    // PDM refuses a group that was left out of the lock.
    return activated(`pdm sync${option('--group', locked && choose(locked.groups, group ?? extra))}`, locked);
  }
  if (has('Pipfile.lock')) {
    const locked = lockedPytest(root, 'Pipfile.lock');
    const category = locked?.groups.includes('develop') ? undefined : choose(locked?.groups);
    return activated(
      `pipenv sync${category ? option('--categories', `packages dev-packages ${category}`) : ' --dev'}`,
      locked,
    );
  }
  if (has('Pipfile')) return activated('pipenv install --dev --skip-lock');
  if (has('pylock.toml')) {
    const locked = lockedPytest(root, 'pylock.toml');
    const chosen = choose(locked?.groups);
    const asked = chosen ? [...new Set(locked?.defaults).add(chosen)] : [];
    const choice = asked.map((name) => option('--group', name)).join('') || option('--extra', choose(locked?.extras));
    const install = `${UV_INSTALL} -r pylock.toml${choice}`;
    return [uvEnvironment(steps.forMinor), install, ...(locked ? [] : [`${UV_INSTALL} pytest`])];
  }
  return undefined;
}

function lockedPytest(root: string, lock: string): PytestEntry | undefined {
  return pytestEntry(lock, lockText(root, lock));
}

function lockText(root: string, lock: string): string {
  return readSmallFile(join(root, lock), LARGEST_LOCK) ?? '';
}

/** One of the groups or extras in which a lock has pytest, but for those always installed. Else the manifest's. */
function choose(locked: string[] = [], declared?: string): string | undefined {
  const optional = locked.filter((name) => name !== 'main' && name !== 'default');
  return [declared, ...TEST_NAMES].find((name) => name && optional.includes(name)) ?? optional[0] ?? declared;
}

function withPip(root: string, pyproject: Pyproject, steps: Steps): string[] {
  const has = (name: string) => existsSync(join(root, name));
  const locks = ['requirements.lock', 'requirements-dev.lock'].filter(has);
  const base = ['requirements.txt', 'requirements/base.txt'].find(has);
  const forTests = TEST_NAMES.flatMap((name) => [
    `requirements-${name}.txt`,
    `requirements_${name}.txt`,
    `${name}-requirements.txt`,
    `${name}_requirements.txt`,
    `requirements/${name}.txt`,
    `${name}/requirements.txt`,
  ]).find(has);
  const files = locks.length > 0 ? locks : [base, forTests].filter((file) => file !== undefined);
  const listed = files.flatMap((file) => ['-r', file]);

  const extra = withPytest(pyproject.project?.['optional-dependencies']);
  // An application with a requirements file often has a [project] table and yet cannot be built.
  const installable = has('setup.py') || pyproject['build-system'] || (pyproject.project && files.length === 0);
  const itself = installable ? ['-e', extra ? `.[${extra}]` : '.'] : [];
  // pip learnt --group only in 25.1, so a group is spelt out.
  const group = groupMembers(pyproject['dependency-groups'], withPytest(pyproject['dependency-groups']));
  const rest = [...itself, ...new Set([...group, 'pytest'])];

  // Once one requirement has a hash, pip wants one for all in the same call.
  const hashed = files.some((file) => readSmallFile(join(root, file))?.includes('--hash'));
  const calls = hashed ? [...files.map((file) => ['-r', file]), rest] : [[...listed, ...rest]];
  return [steps.newEnvironment, ...calls.map((words) => `${steps.install} ${shellLine(words)}`)];
}

/** The extra or group that brings pytest, else the one that is named for tests. */
function withPytest(groups: Record<string, unknown[]> = {}): string | undefined {
  const named = TEST_NAMES.filter((name) => name in groups);
  return (
    [...named, ...Object.keys(groups)].find((name) => bringsPytest(groups, name)) ??
    named.find((name) => name !== 'dev')
  );
}

function bringsPytest(groups: Record<string, unknown[]> = {}, name?: string): boolean {
  return parseRequirements(groupMembers(groups, name).join('\n')).packages.some((one) => /^pytest(-|$)/.test(one.name));
}

function groupMembers(groups: Record<string, unknown[]>, name?: string, seen: string[] = []): string[] {
  if (name === undefined || seen.includes(name) || !Object.hasOwn(groups, name)) return [];
  return (groups[name] ?? []).flatMap((member) => {
    if (typeof member === 'string') return member;
    const included = z.object({ 'include-group': z.string() }).safeParse(member).data?.['include-group'];
    return groupMembers(groups, included, [...seen, name]);
  });
}

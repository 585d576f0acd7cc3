import type { Host } from '../config/index.ts';
import { ESSENTIAL_VARIABLES } from '../receipt/index.ts';
import type { Job } from './job.ts';
import type { EnvChanges } from './package-protocol.ts';
import type { Python } from './protocol.ts';

/** Where tox.ini, tox.toml and pyproject.toml keep the settings that all environments share. */
const TOX_TABLES = ['testenv', 'env_run_base', 'tool.tox.env_run_base'];

/** The variables that a side on this machine starts from. */
export function baseEnv(job: Job, host: Host | undefined): Record<string, string> {
  const kept = (name: string) => !host?.cleanEnv || ESSENTIAL_VARIABLES.test(name);
  return Object.fromEntries(
    Object.entries(job.env).flatMap(([name, value]) => (value !== undefined && kept(name) ? [[name, value]] : [])),
  );
}

/** What the configuration and the command line change on a side. */
export function envChanges(job: Job, host: Host | undefined): EnvChanges {
  if (!host) return { ...job.config.local.env, ...job.settings.env };
  if (host.route.kind !== 'process') return { ...host.env, ...job.settings.env };
  // The second process's own LC_ALL would override a LANG or LC_* that --env asks for.
  const ownLocale = Object.keys(job.settings.env).some((name) => /^(?:LANG$|LC_)/.test(name));
  return {
    ...(!host.cleanEnv && job.config.local.env),
    // A setup line builds an environment of its own, and must not install into the user's.
    ...(host.setup && { VIRTUAL_ENV: null }),
    ...host.env,
    ...(ownLocale && { LC_ALL: job.config.local.env.LC_ALL ?? job.env.LC_ALL ?? null }),
    ...job.settings.env,
  };
}

/**
 * What a wrapper needs in order to let the probe through and to leave the user's environment as it is.
 * Receipts leave these out. `borrowed` is an interpreter that belongs to another checkout than the one being run.
 */
export function wrapperEnv(
  changes: EnvChanges,
  borrowed: Python | undefined,
  ownOverride: string | undefined,
): Record<string, string> {
  const passed = new Set(['TWINRUN_PLAN', 'PYTEST_PLUGINS', 'PYTHONPATH', ...Object.keys(changes)]);
  return {
    TOX_OVERRIDE: [ownOverride, ...TOX_TABLES.map((table) => `${table}.pass_env+=${[...passed].join(',')}`)]
      .filter(Boolean)
      .join(';'),
    ...(borrowed?.environment && { UV_PROJECT_ENVIRONMENT: borrowed.environment, UV_NO_SYNC: '1' }),
  };
}

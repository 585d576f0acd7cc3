import { vi } from 'vitest';

/** Keeps the developer's git settings, global ignore file and ssh agent from this process, until the test ends. */
export function hideOwnSettings(): void {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  vi.stubEnv('XDG_CONFIG_HOME', '/dev/null');
  vi.stubEnv('SSH_AUTH_SOCK', undefined);
}

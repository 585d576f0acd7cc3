import { createHash } from 'node:crypto';

/** A digest of what a receipt says: the order of keys, spacing and line ends are no part of it. */
export function stampOf({ stamp: _, ...content }: Record<string, unknown>): string {
  return `sha256:${sha256(JSON.stringify(content, withSortedKeys))}`;
}

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

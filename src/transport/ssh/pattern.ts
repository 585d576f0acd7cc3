/** OpenSSH's rule for a list of patterns: one must match, and none that starts with `!`. */
export function matchesPatterns(name: string, patterns: string[]): boolean {
  const hits = patterns.filter((pattern) => matchesWildcard(name, pattern.replace(/^!/, '')));
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith('!'));
}

/** Only `*` and `?` are special; the brackets of `[host]:port` are not. */
export function matchesWildcard(name: string, pattern: string): boolean {
  if (!/[*?]/.test(pattern)) return name === pattern;
  const literal = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${literal.replace(/\*+/g, '.*').replaceAll('?', '.')}$`).test(name);
}

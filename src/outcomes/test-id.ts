/** The parts of a pytest id such as `tests/test_a.py::TestA::test_b[x::y]`. A module's or a folder's has no names. */
export interface TestId {
  file: string;
  names: string[];
  /** With their brackets. */
  parameters: string;
}

export function parseTestId(id: string): TestId {
  const [, file = '', address, parameters = ''] = /^(.*?)(?:::([^[]*)(.*))?$/s.exec(id) ?? [];
  return { file, names: address?.split('::') ?? [], parameters };
}

export function formatTestId({ file, names, parameters = '' }: Omit<TestId, 'parameters'> & Partial<TestId>): string {
  return [file, ...names].join('::') + parameters;
}

export function fileOfTest(id: string): string {
  return id.split('::', 1)[0] ?? id;
}

/** Under `--dist loadgroup`, xdist puts `@` and the name of a test's group after its id. */
export function withoutGroup(id: string): string {
  return id.includes('::') ? id.replace(/@[^@\]:/]*$/, '') : id;
}

/** The id without its parameters. */
export function functionOfTest(id: string): string {
  return formatTestId({ ...parseTestId(id), parameters: '' });
}

/** An id can be masked, or hold a path or the clock. A test's place among its function's cases stays the same. */
export function caseKey({ id, ordinal }: { id: string; ordinal: number }): string {
  return `${functionOfTest(id)} ${ordinal}`;
}

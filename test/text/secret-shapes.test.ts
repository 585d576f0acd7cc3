import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { maskOutput } from '../../src/commands/masked-output.ts';
import { makeResult, resultSchema } from '../../src/result/index.ts';
import { parseSaved } from '../../src/saved/read.ts';
import { Secrets } from '../../src/text/secrets.ts';
import { PRIVATE_KEY, TOKEN, TOKENS } from './tokens.ts';

function streamed(text: string, size: number): string {
  const stream = new Secrets().stream();
  const pieces = text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
  return pieces.map((piece) => stream.write(piece)).join('') + stream.end();
}

describe('what is in no variable is known by its shape', () => {
  test.each(TOKENS.map((token, index) => [index, token]))('token %i', (_, token) => {
    expect(new Secrets().mask(`test[a-${token}] 'x\\n${token}' q=%20${token}`)).toBe("test[a-***] 'x\\n***' q=%20***");
    for (const size of [1, 7, 100]) expect(streamed(`got ${token}\n`, size)).toMatch(/^got [\w-]{0,11}\*\*\*\n$/);
  });

  test.each([
    ['as it is', PRIVATE_KEY],
    ['in JSON', JSON.stringify(PRIVATE_KEY).slice(1, -1)],
    ['in a diff', PRIVATE_KEY.replaceAll('\n', '\nE     - ')],
  ])('a private key %s', (_, key) => {
    expect(new Secrets().mask(`got ${key}\nend`)).toBe('got ***\nend');
    for (const size of [1, 7, 100]) expect(streamed(`got ${key}\nend`, size)).toMatch(/^got [A-Z -]*\*\*\*\nend$/);
  });

  test('what pytest leaves of one, and the pieces of one that was seen whole', () => {
    const secrets = new Secrets();
    expect(secrets.mask(`'${TOKEN.slice(0, 12)}...${TOKEN.slice(-9)}'`)).toBe("'***'");
    secrets.mask(TOKEN);
    expect(secrets.mask(`'Bea...${TOKEN.slice(-9)}'`)).toBe("'Bea...***'");
  });

  test('names and mentions are not', () => {
    const text = `sk-learn-compatible-estimator-checks npm_config_cache ${PRIVATE_KEY.split('\n')[0]} in a.py`;
    expect(new Secrets().mask(text)).toBe(text);
  });

  test.each(['test_github_pat_', 'test_sk_test_', 'glpat-', 'xoxb-'])('nor is a name that begins %s', (start) => {
    const name = `${start}is_used_when_the_app_token_is_not_set_and_gives_401`;
    expect([new Secrets().mask(name), new Secrets().areIn(name)]).toEqual([name, false]);
  });
});

test.each(['', 'a', 'me', 'bob'])('a secret is masked in base64, after the user name %j', (user) => {
  const password = 'sesame???>>>open';
  for (const encoding of ['base64', 'base64url'] as const)
    expect(new Secrets([password]).mask(Buffer.from(`${user}:${password}`).toString(encoding))).toMatch(
      /^\w{1,6}\*\*\*\w?=*$/,
    );
});

test.each([
  ['a JUnit file', (id: string) => `<testcase classname="a" name="${id}"/>`, '<testsuite>', '</testsuite>'],
  ['a log', (id: string) => `a.py::${id} PASSED\n`, '=== test session starts ===\n', '=== 3 passed in 0.01s ===\n'],
])('ids in %s that differ only in a token are numbered by their place', async (_, line, start, end) => {
  const text = start + [TOKEN, 'plain', TOKENS[1]].map((token) => line(`test_b[${token}]`)).join('') + end;
  const secrets = new Secrets();
  const source = { name: 'saved', isForWhy: true, mask: (each: string) => secrets.mask(each) };
  const { tests, run } = await parseSaved([{ pieces: Readable.from([Buffer.from(text)]) }], source);
  expect((run?.tests ?? tests)?.named.map(({ id }) => id.split('::')[1])).toEqual([
    'test_b[***]',
    'test_b[plain]',
    'test_b[***]#2',
  ]);
});

describe('masked data', () => {
  test('has no secret in any field, known or new', () => {
    const result = {
      ...makeResult('compare', 'pass'),
      next: 'a walrus',
      later: [{ part: `is ${TOKEN}`, name: TOKEN }],
    };
    const tests = { box: [{ id: 'a.py::b', outcome: 'passed' as const, ordinal: 0, seconds: 0, output: 'walrus' }] };
    expect(maskOutput({ result, tests }, new Secrets(['walrus']))).toMatchObject({
      result: { next: 'a ***', later: [{ part: 'is ***', name: '***' }] },
      tests: { box: [{ output: '***' }] },
    });
  });

  test('keeps every word that the schema of a result prescribes, even if it is a password', () => {
    const words: Record<string, string>[] = [];
    const collect = (node: unknown, key: string): void => {
      const { enum: values = [], properties = {}, propertyNames: _, ...rest } = node as Record<string, object>;
      for (const value of values as string[]) words.push({ [key]: value });
      for (const [name, inner] of Object.entries(properties)) collect(inner, name);
      for (const inner of Object.values(rest)) if (inner && typeof inner === 'object') collect(inner, key);
    };
    collect(z.toJSONSchema(resultSchema), '');
    words.push({ code: 'setup-failed' }, { command: 'compare' });
    expect(words).toContainEqual({ verdict: 'diverge' });
    expect(new Secrets(words.flatMap(Object.values)).maskData(structuredClone(words))).toEqual(words);
  });

  test('keeps a digest that has a few digits in common with a secret', () => {
    const data = { junit: `99c41b7e3a${'0'.repeat(30)}` };
    expect(new Secrets(['5d2fc41b7e3a8f6e9d1c']).maskData({ ...data })).toEqual(data);
  });

  test('keeps two ids apart whose secrets became known late, and each id as it was first listed', () => {
    const [secrets, values] = [new Secrets(), ['Qw7Er9Ty2Ui4', 'As3Df5Gh8Jk1']];
    const ids = values.map((value) => secrets.maskId(`a.py::b[${value}]`));
    secrets.add(values);
    expect(ids.map((id) => secrets.maskId(id))).toEqual(ids);
    expect(secrets.maskData([...ids, ids[0]].map((id) => ({ id })))).toEqual(
      [1, 2, 1].map((number) => ({ id: `a.py::b[***]#${number}` })),
    );
  });
});

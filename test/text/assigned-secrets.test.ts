import { expect, test } from 'vitest';
import { maskingOutput } from '../../src/text/assigned-secrets.ts';
import { Secrets } from '../../src/text/secrets.ts';
import { PRIVATE_KEY } from './tokens.ts';

function streamed(text: string, size: number, secrets = new Secrets()): string {
  const stream = maskingOutput(secrets);
  const pieces = text.match(new RegExp(`\\u001b\\[\\d*m|[^\\u001b]{1,${size}}`, 'g')) ?? [];
  return pieces.map((piece) => stream.write(piece)).join('') + stream.end();
}

const LONG = `+ docker run ${'-e JOBS=twelve '.repeat(40)}`;

test.for([
  ["+ export 'API_TOKEN=my walrus'", "+ export 'API_TOKEN=***"],
  ['++ login JOBS=twelve --password=walrus', '++ login JOBS=twelve --password=***'],
  [`JOBS=twelve API_KEY=k9'${'walrus '.repeat(60)}`, 'JOBS=twelve API_KEY=***'],
  ['declare -x API_KEY="$2b$walrus"', 'declare -x API_KEY=***'],
  ['{"status":"ok"}+ export api_token=walrus', '{"status":"ok"}+ export api_token=***'],
  ['\x1b[0m_API_\x1b[31mTOKEN\x1b[m=walrus\x1b[m', '\x1b[0m_API_\x1b[31mTOKEN\x1b[m=\x1b[m***'],
  ['docker run -e DB_PASSWORD==walrus shop', 'docker run -e DB_PASSWORD=***'],
  [`${LONG}--password=walrus`, `${LONG}--password=***`],
  ['+ USE_AUTH=0 API_TOKEN=walrus pytest', '+ USE_AUTH=0 API_TOKEN=***'],
  ['PG_DSN=host=db password=walrus', 'PG_DSN=host=db password=***'],
  ["+ deploy 'env=[{API_TOKEN=walrus}]'", "+ deploy 'env=[{API_TOKEN=***"],
  ['DB_PASSPHRASE=99 walrus balloons', 'DB_PASSPHRASE=***'],
  ['API_TOKEN= walrus', 'API_TOKEN=***'],
  ['TF_VAR_db_password=walrus', 'TF_VAR_db_password=***'],
  ['test_env.py::test_prints[1] API_TOKEN=walrus', 'test_env.py::test_prints[1] API_TOKEN=***'],
  ['USE_AUTH=enabled'],
  ['-> app = dict(SECRET_KEY=name, DEBUG=True)'],
  ['(Pdb)  13  ->\t    app = dict(SECRET_KEY=name, DEBUG=True)'],
  ['PASS=12 FAIL=3 SKIP=0'],
  ['1 + 2 by key=created_at'],
  ['test_env.py::test_parses[export SORT_KEY=name] PASSED'],
  ['____ test_parses[export SORT_KEY=name] ____'],
  ['FAILED test_env.py::test_sorts - ValueError: SORT_KEY=created_at is not a column'],
  ['    SECRET_KEY=session_id,'],
  ['+    SECRET_KEY=session_id,'],
  ['E   ValueError: SORT_KEY=created_at is not a column'],
])(
  'output loses a secret where it is assigned, however it is cut, and keeps other text: %s',
  ([line, masked = line]) => {
    for (const size of [1, 7, 100, 10_000]) expect(streamed(`.\n${line}\n.`, size)).toBe(`.\n${masked}\n.`);
  },
);

test('the last line needs no end, and a key goes whole', () => {
  expect(streamed('API_TOKEN=walrus', 7)).toBe('API_TOKEN=***');
  expect(streamed(`SSH_KEY=${PRIVATE_KEY.trim()}\n`, 7)).toBe('SSH_KEY=***\n');
});

test('a value that set -x has shown is masked in all later output, but not in the messages that tell failures apart', () => {
  const secrets = new Secrets();

  const shown = streamed("+ API_TOKEN='walrus quince' pytest\n+ login 'walrus quince'\n", 7, secrets);

  expect(shown).toBe("+ API_TOKEN=***\n+ login '***'\n");
  expect(streamed('+ token=k9walrus DB_PW=k9$quince\nsent k9walrus k9$quince', 7)).toBe('+ token=***\nsent *** ***');
  expect(streamed('sent walrus quince\n', 7, secrets)).toBe('sent ***\n');
  expect(secrets.mask('API_TOKEN=walrus quince')).toBe('API_TOKEN=walrus quince');
});

test("a word that a test printed, or that names one of the project's folders, stays elsewhere", () => {
  const secrets = new Secrets();
  secrets.allow(['/work/webshop']);

  const shown = streamed(
    'SORT_KEY=created_at\n+ CACHE_KEY=webshop\n+ sort --key=created_at\nwebshop/test_created_at.py .\n',
    7,
    secrets,
  );

  expect(shown).toBe('SORT_KEY=***\n+ CACHE_KEY=***\n+ sort --key=***\nwebshop/test_created_at.py .\n');
});

test.for(['EPOCH=1 ...', 'STEP=1 tokens=512 ...', 'PASS=12 ...'])('progress is not held back: %s', (text) => {
  expect(maskingOutput(new Secrets()).write(text)).toBe(text);
});

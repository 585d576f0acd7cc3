import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, type TestContext, test } from 'vitest';
import { type MadeUp, makeEnvironment, moduleOf, writePackages } from '../../scripts/packages/index.ts';
import { orNothing } from '../../src/error.ts';
import { Indexes } from '../../src/packages/indexes.ts';
import { factsText } from '../../src/report/index.ts';
import type { Agent } from '../../src/side/agent.ts';
import type { Job, Source } from '../../src/side/index.ts';
import type { OwnEnvironment } from '../../src/side/package-protocol.ts';
import { Packages } from '../../src/side/packages.ts';
import { type Files, makeFolder } from '../support/folder.ts';
import { pythonOf } from '../support/pythons.ts';
import { PYTHON } from '../support/scene.ts';
import { idle, levy } from './scenes.ts';

const PASSWORD = 'kept-on-its-side';

/** Serves indexes by name. `private` needs a login. */
async function serve(indexes: Record<string, MadeUp[]>) {
  const folder = makeFolder();
  await publish(folder, indexes);
  return serveFolder(folder);
}

async function publish(folder: string, indexes: Record<string, MadeUp[]>) {
  for (const [name, packages] of Object.entries(indexes))
    await writePackages(PYTHON, 'publish', join(folder, name), packages);
}

async function serveFolder(folder: string) {
  const asked: string[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    asked.push(url);
    const isRefused = url.startsWith('/private') && headers.authorization !== `Basic ${btoa(`me:${PASSWORD}`)}`;
    const body = isRefused ? undefined : orNothing(() => readFileSync(join(folder, url.replace(/\/$/, '/index.html'))));
    response
      .writeHead(isRefused ? 401 : body ? 200 : 404, {
        'content-type': body?.toString().startsWith('{') ? 'application/vnd.pypi.simple.v1+json' : 'text/html',
        'content-length': body?.length ?? 0,
      })
      .end(body);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, asked, folder };
}

function yank(index: string, ...versions: string[]): void {
  const page = join(index, 'levy/index.html');
  const mark = (link: string, version: string) => (versions.includes(version) ? `data-yanked="" ${link}` : link);
  writeFileSync(page, readFileSync(page, 'utf8').replace(/href="levy-([\d.]+)-/g, mark));
}

/** Only an index that answers in JSON has them for pip. Release N is from January 202N. */
function addDates(folder: string, name: string): void {
  const files = readdirSync(folder)
    .filter((url) => url.endsWith('.whl'))
    .map((url) => ({ filename: url, url, hashes: {}, 'upload-time': `202${url.split('-')[1]}-01-01T00:00:00Z` }));
  writeFileSync(join(folder, 'index.html'), JSON.stringify({ meta: { 'api-version': '1.1' }, name, files }));
}

const AGENT = `import json, os, sys, types
from twinrun_agent import packages
home = os.environ["HOME"]
wire = types.SimpleNamespace(check=lambda: None, stop_requested=False)
side = packages.Packages(wire, home + "/shop", home + "/tmp", home + "/store", {"python": sys.executable}, dict(os.environ))
for request in map(json.loads, sys.stdin):
    print(json.dumps(getattr(side, "on_" + request["op"].partition(".")[2])(request)), flush=True)`;

interface Machine {
  /** In its home, where the project is `shop`. */
  files: Files;
  /** The test's own server, which stands in for the rest of the network. */
  proxy: string;
  uv?: TestContext;
  python?: string;
  subfolder?: string;
  variables?: Record<string, string>;
}

/** The agent's own code with a real installer, and where it may get `levy`. It runs no tests. */
async function agentOn({ files, proxy, uv, python = PYTHON, subfolder = '', variables }: Machine) {
  const home = makeFolder({ 'shop/README': '', 'tmp/README': '', 'bin/README': '', ...files });
  if (uv) symlinkSync(join(dirname(pythonOf('plugins', uv)), 'uv'), join(home, 'bin/uv'));
  const network = { HTTP_PROXY: `http://${proxy}`, HTTPS_PROXY: `http://${proxy}`, NO_PROXY: '127.0.0.1' };
  const env = { HOME: home, PATH: join(home, 'bin'), PYTHONPATH: resolve('src/python'), ...network, ...variables };
  const child = execa(python, ['-Bc', AGENT], { env, extendEnv: false, stderr: 'inherit', reject: false });
  onTestFinished(async () => {
    child.stdin.end();
    await child;
  });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  const request = async (op: string, body: object) => {
    child.stdin.write(`${JSON.stringify({ op, ...body })}\n`);
    return JSON.parse((await replies.next()).value);
  };
  const packages = new Packages({ request } as Agent, {} as OwnEnvironment);
  const side = { name: 'local', host: undefined, onThisMachine: true, packages };
  const job = { project: { root: join(home, 'shop'), subfolder }, tree: async () => ({ entries: [] }) };
  const source = await new Indexes(job as unknown as Job, async () => false).sourceOf('levy', side, side);
  return { home, packages, source: source as Source, refusal: 'kind' in source && factsText([source]) };
}

/** Gets `levy 1`. Gives its code, or the reason. */
async function fetchLevy(machine: Machine): Promise<string> {
  const { home, packages, source, refusal } = await agentOn(machine);
  if (refusal) return refusal;
  const fetched = await packages.fetch([['levy', '1']], source);
  if (fetched.packages.length === 0) return fetched.refusals[0]?.[1] ?? 'no reason';
  const [entry = ''] = readdirSync(join(home, 'store'));
  return readFileSync(join(home, 'store', entry, 'site-packages/levy/__init__.py'), 'utf8');
}

const PIP = '.config/pip/pip.conf';
const UV = '.config/uv/uv.toml';
const OURS = '# ours';
const NO_LOGIN = /its \w+ says: .*401 (Unauthorized|Client Error)/;
const COOLDOWN = 'exclude-newer = "2020-01-01T00:00:00Z"';

let shelves: string;
beforeAll(async () => {
  shelves = mkdtempSync(join(tmpdir(), 'twinrun-test-'));
  const alien = [moduleOf('levy', '1', '', { tag: 'cp27-cp27m-win32' })];
  await publish(shelves, { private: [moduleOf('levy', '1', OURS)], open: [moduleOf('levy', '1')], alien });
  return () => rmSync(shelves, { recursive: true });
});

test.for<[string, 'pip' | 'uv', Files, string | RegExp]>([
  [
    'a private index that comes first, whatever the strategy',
    'uv',
    { [UV]: 'index-url = "OPEN"\nextra-index-url = ["OWN"]\nindex-strategy = "unsafe-best-match"' },
    OURS,
  ],
  [
    'a name in two indexes',
    'pip',
    { [PIP]: '[global]\nindex-url = OPEN\n[install]\nextra-index-url = OWN' },
    'several indexes',
  ],
  ['an expired login', 'uv', { [UV]: 'index-url = "OPEN"\nextra-index-url = ["EXPIRED"]' }, NO_LOGIN],
  ['an expired login', 'pip', { [PIP]: '[global]\nextra-index-url = EXPIRED' }, NO_LOGIN],
  [
    'an index that it skips for lack of TLS',
    'pip',
    { [UV]: 'extra-index-url = ["http://own.invalid/simple"]' },
    'could not ask all of its indexes',
  ],
  ["the user's cooldown", 'uv', { [UV]: `${COOLDOWN}\nindex-url = "OWN"` }, /exclude-newer|upload date/],
  [
    "the user's cooldown on one index",
    'uv',
    { [UV]: `[[index]]\nurl = "OWN"\ndefault = true\n${COOLDOWN}` },
    /exclude-newer|upload date/,
  ],
  ['no network', 'uv', { [UV]: 'index-url = "CLOSED"' }, 'Connection refused'],
  ['no network', 'pip', { [PIP]: '[global]\nindex-url = CLOSED' }, 'Connection refused'],
  [
    "another platform's wheel",
    'pip',
    { [PIP]: '[global]\nindex-url = ALIEN' },
    /No matching.*wheel's tags \(cp27-cp27m-win32\)/,
  ],
  ["the project's cutoff", 'uv', { 'shop/uv.toml': `${COOLDOWN}\nindex-url = "OWN"` }, OURS],
])('%s, with %s', async ([, tool, files, expected], context) => {
  const { address } = await serveFolder(shelves);
  const closed = createServer().listen(0, '127.0.0.1');
  await once(closed, 'listening');
  const { port } = closed.address() as AddressInfo;
  closed.close();
  const withUrls = (text: string) =>
    text
      .replace('CLOSED', `http://me:${PASSWORD}@127.0.0.1:${port}/private`)
      .replace('ALIEN', `http://${address}/alien`)
      .replace('OPEN', `http://${address}/open`)
      .replace('OWN', `http://me:${PASSWORD}@${address}/private`)
      .replace('EXPIRED', `http://me:expired@${address}/private`);
  const written = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, withUrls(String(text))]));

  const said = await fetchLevy({ files: written, proxy: address, uv: tool === 'uv' ? context : undefined });

  expect(said).toMatch(expected);
  expect(said).not.toMatch(new RegExp(`${PASSWORD}|expired|127\\.0|private|own\\.invalid|${port}`));
});

test("uv gets a subfolder's index and its credentials, and no other setting of the project or the user", async (context) => {
  const versions = ['1.2', '1.3', '1.4', '1.5', '1.10', '2.0'];
  const { address, asked, folder } = await serve({ private: versions.map((each) => levy(each)), open: [levy('1.10')] });
  yank(join(folder, 'private'), '1.3', '1.4', '1.5');
  const files = {
    'shop/api/requirements.txt': 'levy\n',
    'shop/api/pyproject.toml': `[tool.uv]
override-dependencies = ["levy>=2"]
index = [{ name = "company", url = "http://${address}/private" }]
pip.output-file = "requirements.txt"
`,
    [UV]: `index-url = "http://${address}/open"\npip.require-hashes = true\n`,
  };
  const variables = { UV_INDEX_COMPANY_USERNAME: 'me', UV_INDEX_COMPANY_PASSWORD: PASSWORD, UV_RESOLUTION: 'lowest' };
  const { home, packages, source } = await agentOn({ files, proxy: address, uv: context, subfolder: 'api', variables });

  const listed = await packages.releases(source, 'levy', '1.2', '2.0');
  const fetched = await packages.fetch([['levy', '1.4']], source);

  expect([listed.versions.toSorted(), listed.wheelsOnly]).toEqual([versions.toSorted(), true]);
  expect(fetched).toMatchObject({ packages: [{ name: 'levy', version: '1.4' }], refusals: [] });
  expect(asked.filter((url) => url.startsWith('/open'))).toEqual([]);
  expect(readdirSync(join(home, 'shop/api'))).toEqual(['pyproject.toml', 'requirements.txt']);
  expect(readFileSync(join(home, 'shop/api/requirements.txt'), 'utf8')).toBe('levy\n');
});

test('pip lists a source release and a yanked one, and installs only wheels, without those that it lacks', async () => {
  const { address, folder, asked } = await serve({ open: [levy('1.2'), levy('1.3'), idle('1')] });
  yank(join(folder, 'open'), '1.3');
  appendFileSync(join(folder, 'open/levy/index.html'), '<a href="levy-1.11.tar.gz">levy-1.11.tar.gz</a>');
  const files = { [PIP]: `[global]\nindex-url = http://${address}/open` };
  const { packages, source } = await agentOn({ files, proxy: address });

  const listed = await packages.releases(source, 'levy', '1.2', '2.0');
  const fetched = await packages.fetch(Object.entries({ levy: '1.11', idle: '1' }), source);

  expect(listed).toMatchObject({ versions: ['1.11', '1.2', '1.3'], wheelsOnly: false });
  expect(fetched).toMatchObject({
    packages: [{ name: 'idle' }],
    refusals: [['levy', expect.stringMatching(/No matching.*No sources permitted/)]],
  });
  expect(asked.filter((url) => url.endsWith('.tar.gz'))).toEqual([]);
});

test('a venv without pip still gets a package, by a pip.conf from a Windows editor that also requires hashes', async () => {
  const { address } = await serve({ open: [moduleOf('levy', '1', OURS)] });
  const { python, site } = await makeEnvironment(PYTHON, makeFolder(), []);
  rmSync(join(site, 'pip'), { force: true });
  const files = { [PIP]: `\ufeff[global]\r\nindex-url = http://${address}/open\r\nrequire-hashes = true\r\n` };

  expect(await fetchLevy({ files, proxy: address, python })).toBe(OURS);
});

test.for(['pip', 'uv'] as const)(
  '%s resolves as of a date where the index has dates, and leaves out what it lacks',
  async (tool, context) => {
    const releases = ['1', '2', '3', '4'].map((version) => moduleOf('levy', version, '', { requires: ['idle'] }));
    const { address, folder } = await serve({ own: [...releases, moduleOf('idle', '1')] });
    const url = `http://${address}/own`;
    const files = tool === 'uv' ? { [UV]: `index-url = "${url}"` } : { [PIP]: `[global]\nindex-url = ${url}` };
    // A system's pip may be too old to ask for a date.
    const installer = tool === 'uv' ? { uv: context } : { python: pythonOf('middle', context) };
    const { packages, source } = await agentOn({ files, proxy: address, ...installer });
    const bounds = { constraints: ['levy<4'], python: '3.9.1', before: '2022-06-01T00:00:00Z' };
    const resolved = async (...names: string[]) => {
      const { releases, isDated } = await packages.resolve(source, { names, ...bounds });
      return [releases.join(' '), isDated];
    };

    expect(await resolved('levy')).toEqual(['idle,1 levy,3', false]);
    for (const name of ['levy', 'idle']) addDates(join(folder, 'own', name), name);
    expect(await resolved('absent', 'levy')).toEqual(['idle,1 levy,2', true]);
  },
);

test("markers are read for the job's Python and extras", async () => {
  const { packages } = await agentOn({ files: {}, proxy: (await serve({})).address });
  const markers = ["python_version < '3.5'", "python_version >= '3.5'", "extra == 'pdf'", 'no marker'];
  expect(await packages.markersHold(markers, { python_version: '3.4' }, ['docs', 'pdf'])).toEqual([
    true,
    false,
    true,
    null,
  ]);
});

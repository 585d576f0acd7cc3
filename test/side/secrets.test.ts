import { existsSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { resultOf } from '../commands/call.ts';
import { PASSING, PYTHON, Scene, SYSTEM_PATH } from '../support/scene.ts';
import { makeKey } from '../support/ssh-servers.ts';
import { allText } from '../support/watch.ts';
import { TOKEN } from '../text/tokens.ts';

const canaries = (text: string) => [...new Set(text.match(/canary-[a-z]+/g))].sort();

/** An exec host that inherits no variables, and keeps a copy of every byte that it is sent. */
function tappedHost(scene: Scene, entry: object = {}) {
  const [wire, dir] = [join(scene.base, 'wire'), join(scene.base, 'host/shop')];
  const login = [`PATH=${SYSTEM_PATH}`, `HOME=${scene.base}/host`];
  const shell = shellLine(['env', '-i', ...login, 'HOST_TOKEN=canary-hostown', 'sh']);
  const host = { exec: ['sh', '-c', `tee -a ${shellLine([wire])} | ${shell}`], python: PYTHON, dir, ...entry };
  return { host, dir, sent: () => scene.read(wire) };
}

test('no local secret reaches the host, the screen or .twinrun', async () => {
  const scene = new Scene({
    '.gitignore': 'ignored.txt\n',
    'test_tells.py': `import os, pytest
TOLD = ["API_TOKEN", "DATABASE_URL", "HOST_TOKEN", "ASKED", "CONFIGURED"]
def test_sets(monkeypatch):
    monkeypatch.setenv("LATE_TOKEN", "-".join(["canary", "late"]))
    print(os.environ["LATE_TOKEN"], flush=True)
def test_prints():
    print([os.environ.get(name) for name in TOLD], os.path.exists(".env") and open(".env").read())
    assert [os.environ.get(name) for name in TOLD] == []
def test_raises():
    raise RuntimeError(os.environ.get("DATABASE_URL") or os.environ["HOST_TOKEN"])
def test_asked():
    assert len(os.environ["ASKED"]) == 12
@pytest.mark.parametrize("token", [os.environ.get("API_TOKEN", "none")])
def test_named(token):
    pass
`,
  });
  const setup = 'echo "$CONFIGURED $HOST_TOKEN"';
  const { host, dir, sent } = tappedHost(scene, { env: { CONFIGURED: 'canary-configured' }, setup });
  const other = { env: { PASSWORD: 'canary-otherhost' } };
  scene.write({
    'hosts.json': JSON.stringify({ local: { python: PYTHON }, hosts: { box: host, other }, include: ['.env.test'] }),
    '.env': 'SECRET_KEY=canary-dotenv\n',
    '.env.test': 'MODE=canary-included\n',
    '.aws/credentials': 'canary-aws',
    'deploy.txt': `${makeKey().private}\ncanary-keyfile`,
    'ignored.txt': 'canary-ignored',
    'notes.txt': 'it is canary-token',
    '../outside/private.txt': 'canary-outside',
  });
  scene.git('config', 'remote.origin.url', 'https://me:canary-git@example.org/shop');
  symlinkSync('../outside', join(scene.root, 'folder-link'));
  symlinkSync(join(scene.base, 'outside/private.txt'), join(scene.root, 'file-link'));
  const env = {
    API_TOKEN: 'canary-token',
    DATABASE_URL: 'postgres://shop:canary-url@db.example.org/shop',
    UNREMARKABLE: 'canary-plain',
  };

  const args = ['-H', 'box', '--env', 'ASKED=canary-asked', '--verbose'];
  const text = await scene.twinrun([...args, '--', '-l'], { env });
  const json = await scene.twinrun([...args, '--json', '--', '-s'], { env });
  expect([text.code, json.code]).toEqual([3, 3]);
  expect(canaries(sent())).toEqual(['canary-asked', 'canary-configured', 'canary-included']);
  expect(canaries(allText(join(scene.base, 'host')))).toEqual(['canary-included']);
  const kept = allText(join(scene.root, '.twinrun'));
  expect(kept).toContain('postgres://shop:***@db.example.org');
  expect(canaries(text.out + text.err + json.out + json.err + kept)).toEqual([]);
  expect(JSON.parse(json.out).withheld).toEqual(['.aws/credentials', '.env', 'deploy.txt', 'notes.txt']);
  expect(text.out).toMatch(/Withheld.*\.env/s);
  expect(['.git', 'hosts.json'].filter((name) => existsSync(join(dir, name)))).toEqual([]);
  expect(readlinkSync(join(dir, 'folder-link'))).toBe('../outside');
});

test('a project that is not in git honours its .gitignore, and withholds secrets', async () => {
  const files = {
    '.gitignore': 'data/\n',
    'data/rows.csv': 'canary-rows',
    '.env': 'A=canary-dotenv',
    'a.txt': 'canary-sent',
  };
  const scene = new Scene({ ...PASSING, ...files }, { git: false });
  const { host, sent } = tappedHost(scene);
  scene.configure({ hosts: { box: host } });
  expect(await resultOf(scene)).toMatchObject({ verdict: 'pass', withheld: ['.env'] });
  // There is nothing left to sync.
  expect((await scene.twinrun(['run', '-H', 'box', '--command', 'true'])).err).toContain('withheld as secrets: .env');
  expect(canaries(sent())).toEqual(['canary-sent']);
});

test('a new test with a token in it runs on this machine, and no host passes without it', async () => {
  const scene = new Scene(PASSING);
  const { host, sent } = tappedHost(scene);
  scene.configure({ hosts: { box: host, unsynced: { ...host, dir: scene.root, sync: false } } });
  scene.write({ 'test_new.py': `def test_new(): assert "${TOKEN}" == "canary-new"\n`, 'cases/new.json': TOKEN });

  const [second, alone] = [
    await resultOf(scene, ['-H', 'second', '-H', 'unsynced']),
    await resultOf(scene, ['run', '-H', 'box']),
  ];

  expect(second).toMatchObject({ verdict: 'fail', withheld: [], comparisons: [{ outcomes: { diverging: [] } }, {}] });
  expect(second.comparisons[1]?.fields.find(({ id }) => id === 'ignored_file')?.status).toBe('same');
  expect(JSON.stringify(second)).not.toContain(TOKEN.slice(-8));
  expect(alone.error).toMatchObject({
    code: 'secret-in-source',
    message: expect.stringContaining('cases/new.json, test_new.py'),
  });
  expect(canaries(sent())).toEqual([]);
});

test("a secret that a wrapper assigns after pytest is masked, and a traceback's source is not", async () => {
  const scene = new Scene({
    'test_a.py': 'def test_a():\n    assert not dict(\n        SECRET_KEY="session_id")\n',
    'ci.sh': `${PYTHON} -m pytest\nset -x\nexport DEPLOY_TOKEN=canary-after\nenv | grep DEPLOY\n`,
  });

  const { out, err } = await scene.twinrun(['run', '--command', 'sh ci.sh']);

  expect(out + err).toMatch(/ SECRET_KEY="session_id"\).*\+ export DEPLOY_TOKEN=\*{3}\n.*\nDEPLOY_TOKEN=\*{3}\n/s);
  expect(canaries(out + err + allText(join(scene.root, '.twinrun')))).toEqual([]);
});

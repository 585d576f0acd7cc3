import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { closingText } from '../../src/report/index.ts';
import { resultOf } from '../commands/call.ts';
import { PLAIN } from '../report/results.ts';
import { screenRows } from '../report/screen.ts';
import { NO_PLUGINS } from '../suites/suite.ts';
import { barePython } from '../support/bare-python.ts';
import { pythonOf } from '../support/pythons.ts';
import { field, Scene } from '../support/scene.ts';
import { deadHost } from '../support/watch.ts';

const TELLS = { 'test_tells.py': 'def test_fails():\n    open("ran", "w").close()\n    assert False\n' };

test('exits 0 on drift, even in a project without tests, and blames a host only for what works here', async () => {
  const scene = new Scene({ 'shop.py': '' });
  scene.configure({ hosts: { box: { env: { TZ: 'JST-9' } } } });
  const drift = await resultOf(scene, ['doctor']);
  expect(drift).toMatchObject({ exitCode: 0, comparisons: [{ host: 'box', outcomes: null }] });
  expect(field(drift, 'timezone')?.status).toBe('differs');
  scene.write({ 'conftest.py': 'import absent\n' });
  const broken = await resultOf(scene, ['doctor']);
  expect(broken.exitCode).toBe(5);
  expect(closingText(broken, PLAIN)).toContain('box is not checked, since local is not ready');
});

test('exits 4 where compare would refuse, and runs no tests', async () => {
  const scene = new Scene(TELLS);
  const dir = join(scene.base, 'box');
  scene.configure({ hosts: { box: { dir, env: { TZ: 'JST-9' } } } });
  const strict = await scene.twinrun(['doctor', '--strict']);
  expect([scene.root, dir].filter((folder) => existsSync(join(folder, 'ran')))).toEqual([]);
  expect(strict.code).toBe(4);
  expect(screenRows(strict.out + strict.err.slice(strict.err.indexOf('twinrun:'))).length).toBeLessThanOrEqual(24);
  expect(strict.out).toMatch(
    /^Checks.*\nReceipts.*\nDecision.*box is not a fair twin: .*would refuse\n +next: twinrun doctor --freeze --strict\n$/s,
  );
});

/** Takes and opens its report as pytest-html does. */
const HTML_PLUGIN = `def pytest_addoption(parser):
    parser.addoption("--html", dest="htmlpath")
def pytest_configure(config):
    open(config.getoption("htmlpath"), "w").close()
`;

test('leaves the reports of the last real run alone', async (context) => {
  const reports = ['.coverage', 'coverage.xml', 'junit.xml', 'tests.log', 'report.html'];
  const files = {
    ...Object.fromEntries(reports.map((name) => [name, 'mine'])),
    '.gitignore': '__pycache__\n',
    'html_plugin.py': HTML_PLUGIN,
    'pytest.ini': '[pytest]\nlog_file = tests.log\naddopts = -p html_plugin --junitxml=junit.xml\n',
    'conftest.py': 'def pytest_configure(config):\n    config.option.htmlpath = "report.html"\n',
  };
  const scene = new Scene({ ...TELLS, ...files }, { python: pythonOf('plugins', context) });
  const args = ['-p', 'xdist', '-n1', '-p', 'pytest_cov', '--cov', '--cov-report=xml'];
  const { exitCode } = await resultOf(scene, ['doctor', '--', ...args], { env: NO_PLUGINS });
  expect([exitCode, scene.git('status', '--short')]).toEqual([0, '']);
});

test('fits a screen with several hosts, and tells how far each side got', async () => {
  const scene = new Scene(TELLS);
  const { host } = await scene.addHost('box');
  const hosts = {
    dead: await deadHost(host),
    bare: { ...host, python: await barePython(scene) },
    none: { ...host, python: '/no/such/python' },
  };
  scene.configure({ hosts });
  const short = await scene.twinrun(['doctor']);
  expect(short.code).toBe(5);
  expect(screenRows(short.out + short.err.slice(short.err.indexOf('twinrun:'))).length).toBeLessThan(24);
  expect(short.out).toMatch(
    /dead is not ready: connection-refused.*bare is not ready: pytest is missing.*box is a fair twin/s,
  );
  const { out, err } = await scene.twinrun(['show', '--verbose']);
  const rows = out
    .split(/\n+Receipts/)[0]
    ?.replace(/\d+\.\d+\S*/g, 'N')
    .replace(/ +/g, ' ');
  expect(rows?.split('\n')).toEqual([
    'Checks connection Python pytest tests',
    ' local ok N N 1',
    ' box ok N N 1',
    ' dead connection-refused',
    ' bare ok ok missing -',
    ' none ok missing - -',
  ]);
  expect(out).not.toContain('Outcomes');
  expect(err).toContain('Add --mirror, and twinrun makes an environment like yours there.');

  const alone = await resultOf(scene, ['doctor', '-H', 'dead']);
  expect(alone).toMatchObject({ exitCode: 5, error: { code: 'connection-refused' } });
  expect(alone.sides[0]?.receipt).not.toBeNull();
});

import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readEdits } from '../../../src/merge/prove/edits.ts';
import { PYTHON } from '../../support/scene.ts';

/** What `checks_in` says of each body, as that of a test. */
async function checksIn(bodies: string[]): Promise<string[]> {
  const code = `import ast, json, sys
from twinrun_prove.checks import checks_in
print(json.dumps([" ".join(sorted(checks_in(ast.parse(text).body[0]))) for text in json.load(sys.stdin)]))`;
  const input = JSON.stringify(bodies.map((body) => `def test():\n${body.replace(/^/gm, ' ')}`));
  return JSON.parse((await execa(PYTHON, ['-Bc', code], { input, env: { PYTHONPATH: 'src/python' } })).stdout);
}

test('an assert is swallowed only if nothing can learn of its failure', async () => {
  const loop = (rest: string) => `for x in xs:\n try: assert x\n except AssertionError: continue${rest}`;
  const cases = {
    'try: assert x; return True\nexcept Exception as e: print(e); return False': 'swallowed',
    'try: assert x\nexcept Exception: assert True': 'constant swallowed',
    'try: assert x\nexcept AssertionError as e: warnings.warn(e)': 'swallowed',
    [loop('')]: 'swallowed',
    [loop('\n found.append(x)')]: 'real',
    'for x in xs:\n try: assert x; break\n except AssertionError: continue': 'real',
    'try: assert x\nexcept AssertionError as e: errors.append(e)': 'real',
    'try: assert_valid(x)\nexcept AssertionError: return\npytest.fail("accepted")': 'real',
    'def holds():\n try: assert x; return True\n except AssertionError: return False\nassert holds()': 'real',
    'checkout(1); checksum(1); failover()': '',
    'self.checkEqual(1, x)': 'real',
    'result.stdout.fnmatch_lines(x)': 'real',
  };
  const found = await checksIn(Object.keys(cases));
  expect(Object.fromEntries(Object.keys(cases).map((body, index) => [body, found[index]]))).toEqual(cases);
});

test('everyday words, and the branch for every system but Windows, are not code for another system', async () => {
  const under = (condition: string) => `def f():\n    if ${condition}:\n        return NEW\n`;
  const named = (name: string, head = '') => `${head}def ${name}():\n    return NEW\n`;
  const excused = [
    ...['sys.platform == WANTED', 'os.name == "nt"', 'platform.system() in OTHERS', 'system == "Windows"'].map(under),
    ...['WIN', 'on_mac()', 'compat.IS_WINDOWS', 'PY38', 'sys.version_info < (3, 9)', 'TYPE_CHECKING'].map(under),
    under('sys.platform == "linux"'),
    named('_win32_home'),
    named('windows_home', 'import sys\nNT = sys.platform == "win32"\n'),
  ];
  const others = [
    ...['os.name != "nt"', 'not sys.platform.startswith("win")'].map(under),
    'def f():\n    if platform.system() == "Windows":\n        pass\n    else:\n        return NEW\n',
    ...['order.platform == "web"', 'system', 'win', 'rate > WIN_RATE', 'message.mac'].map(under),
    ...['verify_mac', 'win_rate', 'sliding_windows', 'system'].map((name) => named(name)),
  ];
  const versions = [...excused, ...others].map((text) => ({
    file: text,
    old: text.replace('NEW', 'OLD'),
    new: Buffer.from(text),
  }));
  const edits = await readEdits(PYTHON, versions, new AbortController().signal);
  expect(edits.filter(({ units }) => units[0]?.excuse === 'for another system').map(({ file }) => file)).toEqual(
    excused,
  );
});

import { LOCK_FILES, PYTEST_CONFIG_FILES } from '../project/index.ts';
import { SHOWN_VARIABLES } from '../receipt/index.ts';
import { SHAPES_FOR_PYTHON } from '../text/secret-shapes.ts';
import { pythonSource, sourcesIn } from './launch.ts';

/** What the measuring code must be told, in the probe and in the script. */
export const MEASURING_PLAN = { lockFiles: LOCK_FILES, configFiles: PYTEST_CONFIG_FILES, shown: SHOWN_VARIABLES };

/** What the script shares with the probe. */
const SHARED = ['runtime', 'builds', 'files', 'failures', 'recorder', 'environ'];

const HEADER = `#!/usr/bin/env python3
"""Prints this process's runtime receipt, for \`twinrun diff\` and \`twinrun why --from\`. Made by \`twinrun receipt --script\`.

    python receipt.py                   prints the receipt
    python receipt.py -- PYTEST_ARGS    also runs pytest as \`python -m pytest\` does, then prints the order and outcomes

Run it where pytest runs: with the same interpreter, variables and working folder. It needs Python 3.8 or newer and
nothing else. It prints the names of all variables, and the values of only those under "shown" at the end of this file.

All that it, pytest and their child processes print passes one filter. That writes *** for the values of variables that
look secret, their base64 forms, well-known tokens and private keys. It does not see files, such as a JUnit report, and
does not know a value that is under six characters long, or that a test has encoded in another way.
"""
`;

/** One Python file. Its package has another name than the probe, which may be in the same process. */
export function receiptScript(): string {
  const files = [
    ['twinrun_probe/__init__.py', ''],
    ...['importer.py', ...SHARED.map((name) => `twinrun_probe/${name}.py`)].map((path) => [path, pythonSource(path)]),
    ...sourcesIn('twinrun_probe/script'),
  ];
  const sources = files.map(([path = '', text]) => `"${path.replace('_probe', '_receipt')}": r'''${text}''',\n`);
  // JSON of strings is a Python literal too.
  const plan = JSON.stringify({ ...MEASURING_PLAN, secrets: SHAPES_FOR_PYTHON }, null, 4).replace(/\n/g, '\n    ');
  return `${HEADER}
# The code is text so that it can be sent to xdist's workers, and does not count in the project's coverage.
if __name__ == "__main__":  # pragma: no cover
    SOURCES = {
${sources.join('\n')}    }
    importer = {}
    exec(compile(SOURCES["importer.py"], "<twinrun importer>", "exec"), importer)
    importer["install"](SOURCES)
    from twinrun_receipt.script.main import main

    main(${plan}, SOURCES)
`;
}

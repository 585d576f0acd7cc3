"""The agent: one process at the far end of a byte stream that syncs files and runs pytest as it is told."""

import sys

# An older Python cannot read the other modules. On 3.7 the agent starts, and can find a newer one for the tests.
if sys.version_info < (3, 7):  # noqa: UP036
    sys.exit("twinrun needs Python 3.8 or newer; " + sys.executable + " is " + sys.version.split()[0])

"""Runs a command as on a machine with less: restricted.py overlay|blind|read-only|none UID COMMAND...

Like a container's profile, it forbids namespaces with a seccomp filter, and for `none` Landlock too. `blind` forbids
only a new listener for seccomp, as where WSL or a container manager has one already.
"""

import ctypes
import errno
import os
import shutil
import struct
import sys

kind, user, *command = sys.argv[1:]
(UNSHARE, SECCOMP), LANDLOCK = {"x86_64": (272, 317), "aarch64": (97, 277)}[os.uname().machine], 444
steps = [(0x20, 0, 0, 0)]
for number in {"overlay": [], "blind": [SECCOMP], "read-only": [UNSHARE], "none": [UNSHARE, LANDLOCK]}[kind]:
    steps += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50000 | errno.EPERM)]
steps.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
# Looked up first: the other user may not be able to read the modules that os.execvp imports.
program = shutil.which(command[0])
if int(user) != os.getuid():
    os.setgroups([])
    os.setgid(int(user))
    os.setuid(int(user))
os.execv(program, command)

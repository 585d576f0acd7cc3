"""Run in a workspace after the tests: prints each synced file that was written since, and whether it is intact."""

import hashlib
import json
import os


def is_intact(path: str, tag: str) -> bool:
    try:
        with open(path, "rb") as file:
            digest = hashlib.sha256()
            for part in iter(lambda: file.read(1 << 20), b""):
                digest.update(part)
    except OSError:
        return False
    return tag.endswith(digest.hexdigest())


def is_untouched(path: str, signature: object) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return signature == [status.st_size, status.st_ctime_ns, status.st_ino]


while not os.path.isdir(".twinrun-workspace") and os.getcwd() != "/":
    os.chdir("..")
with open(".twinrun-workspace/state.json", encoding="utf-8") as state:
    records = [item for bucket in json.load(state)["buckets"].values() for item in bucket["files"].items() if item[1]]
written = [[path, is_intact(path, tag)] for path, (tag, signature) in records if not is_untouched(path, signature)]
print("\nrewritten:", json.dumps(written[:5000]))

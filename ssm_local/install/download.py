"""The only code that uses the network. It runs as a process of its own, and never sees a table.

Arguments: `hub FOLDER REPOSITORY REVISION FILE`, `pip ARGUMENT...` or `url FILE URL MOST_BYTES`.
It prints `DONE TOTAL` as bytes arrive or, on failure, `error: CAUSE`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

_SILENT_SECONDS = 60
_CHUNK_BYTES = 1 << 16
# They would tie what pip compiles to this machine.
_COMPILER_SETTINGS = {"CFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_ARGS", "SKBUILD_CMAKE_ARGS"}


def from_hub(folder: str, repository: str, revision: str, file: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": False})  # type: ignore[no-untyped-call]

        def display(self, *args: Any, **options: Any) -> None:
            print(int(self.n), int(self.total or 0), flush=True)

    hf_hub_download(repository, file, revision=revision, local_dir=folder, tqdm_class=Reporter)


def with_pip(*arguments: str) -> None:
    """Fetch from whichever index the user's pip is configured for. Nothing is installed."""
    command = [
        sys.executable,
        "-P",
        "-X",
        "utf8",
        "-m",
        "pip",
        "--no-input",
        "--disable-pip-version-check",
        *arguments,
    ]
    environment = {name: value for name, value in os.environ.items() if name not in _COMPILER_SETTINGS}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment)
    if done.returncode:
        errors = re.findall(r"^error: (.+)", done.stderr, re.IGNORECASE | re.MULTILINE)
        raise OSError(" ".join(errors[-2:]) or done.stderr.strip().rpartition("\n")[2])


def from_url(file: str, url: str, most_bytes: str) -> None:
    """Fetch from that address alone: a redirect is an error."""
    from urllib.request import HTTPRedirectHandler, build_opener

    class Direct(HTTPRedirectHandler):
        def redirect_request(self, *args: Any, **options: Any) -> None:
            return None

    with build_opener(Direct).open(url, timeout=_SILENT_SECONDS) as reply, Path(file).open("wb") as saved:
        total = reply.length or 0
        while chunk := reply.read(_CHUNK_BYTES):
            if max(total, saved.tell() + len(chunk)) > int(most_bytes):
                raise OSError(f"it is larger than the limit of {int(most_bytes) // 10**6} MB")
            saved.write(chunk)
            print(saved.tell(), total, flush=True)
        if saved.tell() < total:
            raise OSError("the connection closed early")


if __name__ == "__main__":
    kind, *arguments = sys.argv[1:]
    try:
        if kind == "hub":
            from_hub(*arguments)
        elif kind == "url":
            from_url(*arguments)
        else:
            with_pip(*arguments)
    except Exception as error:
        print("error:", " ".join(str(error).split()))
        sys.exit(1)

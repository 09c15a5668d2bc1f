"""The only code that uses the network. It runs as a process of its own, and never sees a table.

Arguments: `hub FOLDER REPOSITORY REVISION FILE`, `package FOLDER REQUIREMENT` or `url FILE URL MOST_BYTES`.
It prints `DONE TOTAL` as bytes arrive or, on failure, `error: CAUSE`.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

_SILENT_SECONDS = 60
_CHUNK_BYTES = 1 << 16


def from_hub(folder: str, repository: str, revision: str, file: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": False})  # type: ignore[no-untyped-call]

        def display(self, *args: Any, **options: Any) -> None:
            print(int(self.n), int(self.total or 0), flush=True)

    hf_hub_download(repository, file, revision=revision, local_dir=folder, tqdm_class=Reporter)


def from_package_index(folder: str, requirement: str) -> None:
    """Fetch a wheel as data, from whichever index the user's pip is configured for."""
    options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "download", "--no-input", *options, "--dest", folder, requirement]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])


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
            from_package_index(*arguments)
    except Exception as error:
        print("error:", " ".join(str(error).split()))
        sys.exit(1)

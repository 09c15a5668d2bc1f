"""The only code that uses the network. It runs as a process of its own, and never sees a table.

Arguments: `hub FOLDER REPOSITORY REVISION FILE` or `package FOLDER REQUIREMENT`. It prints `DONE TOTAL` as
bytes arrive or, on failure, `error: CAUSE`.
"""

import subprocess
import sys
from typing import Any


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


if __name__ == "__main__":
    kind, *arguments = sys.argv[1:]
    try:
        if kind == "hub":
            from_hub(*arguments)
        else:
            from_package_index(*arguments)
    except Exception as error:
        print("error:", " ".join(str(error).split()))
        sys.exit(1)

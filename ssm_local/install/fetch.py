"""Starts the download process, follows its progress and checks what it brings."""

import subprocess
import sys
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.install.sources import source


def fetch(name: str, progress: Progress) -> Path:
    """The folder of a pinned source, downloading whatever it lacks."""
    wanted = source(name)
    for file in wanted.unverified():
        (wanted.folder / file).unlink(missing_ok=True)
        if wanted.repository:
            fetch_from_hub(wanted.folder, wanted.repository, wanted.revision, file, progress)
        else:
            as_data = ["--no-deps", "--ignore-requires-python", wanted.requirement]
            fetch_wheels(f"the {name}", wanted.folder, as_data, progress)
    if altered := wanted.unverified():
        raise SsmError(
            f"The download of {name} ({altered[0]}) differs from its pinned hash, and was not used."
        )
    return wanted.folder


def fetch_from_hub(folder: Path, repository: str, revision: str, file: str, progress: Progress) -> Path:
    _download(repository, ["hub", str(folder), repository, revision, file], progress)
    return folder / file


def fetch_url(what: str, url: str, file: Path, most_bytes: int, progress: Progress) -> None:
    _download(what, ["url", str(file), url, str(most_bytes)], progress)


def fetch_wheels(what: str, folder: Path, arguments: list[str], progress: Progress) -> None:
    _download(what, ["pip", "download", "--only-binary=:all:", f"--dest={folder}", *arguments], progress)


def compile_wheel(what: str, folder: Path, arguments: list[str], progress: Progress) -> None:
    """From its source, and past pip's cache, which may hold a build with other settings."""
    anew = ["pip", "wheel", "--no-deps", "--no-cache-dir", f"--wheel-dir={folder}"]
    _download(f"and compile {what}", [*anew, *arguments], progress, f"Compiling {what}, which takes minutes")


def _download(what: str, arguments: list[str], progress: Progress, step: str = "") -> None:
    step, cause = step or f"Downloading {what}", "the download stopped"
    progress(step, 0, 0)
    command = [sys.executable, "-P", "-X", "utf8", "-m", "ssm_local.install.download", *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:
        try:
            for line in process.stdout or ():
                first, _, rest = line.strip().partition(" ")
                if first.isdigit():
                    progress(step, int(first), int(rest))
                else:
                    cause = rest
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise SsmError(f"Cannot download {what}: {cause[:300].rstrip('.')}.")

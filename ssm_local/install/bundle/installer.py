"""Installs the bundle that holds this file. It runs on a bare Python, so it imports nothing of ours.

Each installation has a folder of its own, and is tested there. Replacing one link then puts it in use.
"""

import argparse
import hashlib
import json
import os
import platform
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

MANIFEST = "manifest.json"
# What portable.cmake turns on, as /proc/cpuinfo spells it.
EXTENSIONS = {"x86_64": ["sse4_2", "avx", "avx2", "bmi2", "fma", "f16c"]}
_COMMAND = Path("bin", "ssm-local")
_UNPACKED = "unpacked"  # In an installation's folder, until it is finished.
_PREFIX = "installed-"


class RefusalError(Exception):
    """Why the bundle is not installed."""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("sh BUNDLE", description="Install ssm-local, with no network.")
    parser.add_argument("bundle", help=argparse.SUPPRESS)
    parser.add_argument("--prefix", default="~/.local", metavar="FOLDER", help="where (default: %(default)s)")
    options = parser.parse_args(arguments)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with ZipFile(options.bundle) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            _check_platform(manifest["platform"])
            _check_members(archive, manifest["files"])
            _install(archive, manifest, Path(options.prefix).expanduser().resolve())
    except RefusalError as error:
        sys.exit(f"Error: {error}")
    except (BadZipFile, KeyError, ValueError):
        sys.exit("Error: The bundle is altered: its archive or its manifest cannot be read.")
    except OSError as error:
        sys.exit(f"Error: Cannot install in {options.prefix}: {error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit("Error: The installation was interrupted. Run it again.")


def _check_platform(wanted: dict[str, Any]) -> None:
    needed, here = (
        f"{wanted['system']} on {wanted['machine']}",
        f"{platform.system()} on {platform.machine()}",
    )
    if needed != here:
        raise RefusalError(f"The bundle is for another platform, {needed}. This is {here}.")
    library, version = platform.libc_ver()
    if library != "glibc" or _numbers(version) < _numbers(wanted["glibc"]):
        found = f"glibc {version}" if library == "glibc" else "another C library"
        raise RefusalError(
            f"The bundle needs glibc {wanted['glibc']} or later, and this system has {found}. "
            "Make it on a system like this one."
        )
    present = set(Path("/proc/cpuinfo").read_text("utf-8").split())
    if lacking := [extension for extension in wanted["extensions"] if extension not in present]:
        raise RefusalError(f"The bundle needs a processor with {', '.join(lacking)}, which this one lacks.")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _check_members(archive: ZipFile, hashes: dict[str, str]) -> None:
    for member in archive.infolist():
        name = member.filename
        if {"", ".."} & set(name.split("/")) or "\\" in name:
            raise RefusalError(f"The bundle has a path that escapes its folder: {name!a}.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise RefusalError(f"The bundle has a link or a device, which could escape its folder: {name!a}.")
    if odd := set(archive.namelist()) ^ {*hashes, MANIFEST}:
        raise RefusalError(f"The bundle is altered: it and its manifest disagree about {min(odd)!a}.")


def _install(archive: ZipFile, manifest: dict[str, Any], prefix: Path) -> None:
    command, installations = prefix / _COMMAND, prefix / "lib" / "ssm-local"
    for folder in (command.parent, installations):
        folder.mkdir(parents=True, exist_ok=True)
    _lock(installations)
    _remove_unused(installations, command, unfinished_only=True)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=installations))
    try:
        _prepare(archive, manifest["files"], folder)
        os.sync()
        link = command.with_name(f".{folder.name}")
        link.symlink_to(folder / _COMMAND)
        link.replace(command)
        print(_receive("finish", folder, "ssm-local is installed, but not the bundle's standards"), end="")
        shutil.rmtree(folder / _UNPACKED)
    finally:
        _remove_unused(installations, command, unfinished_only=(folder / _UNPACKED).exists())
    print(
        f"Installed ssm-local {manifest['version']} as {command}. Its licences are in {folder / 'licences'}."
    )
    if shutil.which(command.name) != str(command):
        print(f"To run it as `ssm-local`, put {command.parent} first on PATH.")


def _lock(installations: Path) -> None:
    """Until this process ends."""
    import fcntl

    try:
        fcntl.flock(os.open(installations, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise RefusalError(f"Another bundle is being installed in {installations}.") from None


def _remove_unused(installations: Path, command: Path, *, unfinished_only: bool) -> None:
    for folder in installations.glob(f"{_PREFIX}*"):
        is_used = command.resolve().is_relative_to(folder.resolve())
        if not is_used and (not unfinished_only or (folder / _UNPACKED).exists()):
            shutil.rmtree(folder, ignore_errors=True)


def _prepare(archive: ZipFile, hashes: dict[str, str], folder: Path) -> None:
    """All that can be done without changing the installation in use."""
    unpacked, python = folder / _UNPACKED, folder / "bin" / "python"
    unpacked.mkdir()
    print("Unpacking...", flush=True)
    for name, recorded in hashes.items():
        with Path(archive.extract(name, unpacked)).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != recorded:
                raise RefusalError(f"The bundle is altered: {name!a} differs from its hash in the manifest.")
    archive.extract(MANIFEST, folder)
    (unpacked / "licences").rename(folder / "licences")

    print("Installing the program...", flush=True)
    venv.create(folder, symlinks=True)  # Debian's Python has no pip for it, so ours runs from its wheel.
    wheels = sorted(unpacked.glob("wheels/*.whl"))
    pip = [wheel / "pip" for wheel in wheels if wheel.name.startswith("pip-")]
    offline = ["--isolated", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]
    install = [python, "-I", *pip, "install", "--no-compile", *offline, *wheels]
    _run("The program cannot be installed", install, PIP_CONFIG_FILE=os.devnull, TMPDIR=str(unpacked))

    print("Testing it...", flush=True)
    _run("llama.cpp does not run on this system", [python, "-I", "-c", "import llama_cpp"])
    _run("The self-test failed", [python, "-I", "-m", "ssm_local", "doctor"], SSM_LOCAL_HOME=str(unpacked))
    print("Installing the models...", flush=True)
    _receive("models", folder, "The models cannot be installed")


def _receive(step: str, folder: Path, failure: str) -> str:
    command = [folder / "bin" / "python", "-I", "-m", "ssm_local.install.bundle.data"]
    return _run(failure, [*command, step, folder / _UNPACKED])


def _run(failure: str, command: list[Any], **environment: str) -> str:
    done = subprocess.run(
        command, env=os.environ | environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        raise RefusalError(f"{failure}. {lines[-1].removeprefix('Error: ')}")
    return done.stdout


if __name__ == "__main__":
    main(sys.argv[1:])

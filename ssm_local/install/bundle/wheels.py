"""The wheels of the product and of all that it depends on, at the versions that are installed."""

import os
import platform
import re
import shutil
import tomllib
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

import ssm_local
from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, sha256
from ssm_local.core.folders import SHIPPED_MODELS, data_folder
from ssm_local.core.progress import Progress
from ssm_local.install.fetch import compile_wheel, fetch_wheels

_LLAMA = "llama-cpp-python"
_SETTINGS = Path(__file__).with_name("portable.cmake")
_PUBLISHED = re.compile(r"(\d+(?:\.\d+)*(?:(?:a|b|rc|\.post)\d+)*)(?:\+.+)?")  # The group omits `+cpu`.
_OLDEST_GLIBC = 17  # As in 2.17, which the manylinux tags that name no version ask for at most.


def gather_wheels(scratch: Path, training: bool, progress: Progress) -> list[Path]:
    llama, pins, folder = portable_llama(progress), scratch / "pins.txt", scratch / "wheels"
    pins.write_text("\n".join(_pins()), encoding="utf-8")
    product = f"{product_wheel(scratch)}{'[train]' if training else ''}"
    fetch_wheels("the wheels", folder, [f"--constraint={pins}", product, str(llama)], progress)
    return sorted(folder.glob("*.whl"))


def portable_llama(progress: Progress) -> Path:
    """It is compiled once for each version and system, and kept with the downloads."""
    version = metadata.version(_LLAMA)
    system = "".join((platform.machine(), *platform.libc_ver()))
    folder = data_folder() / "downloads" / f"{_LLAMA}-{version}-{system}-{sha256(_SETTINGS)[:12]}"
    if not any(folder.glob("*.whl")):
        if not (os.environ.get("CXX") or any(map(shutil.which, ("c++", "g++", "clang++")))):
            raise SsmError("The first bundle needs a C++ compiler, for llama.cpp. Install g++ or clang.")
        settings = f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={_SETTINGS}"
        with atomic_folder(folder) as scratch:
            arguments = [f"--no-binary={_LLAMA}", settings, f"{_LLAMA}=={version}"]
            compile_wheel("llama.cpp for any processor", scratch, arguments, progress)
    return next(folder.glob("*.whl"))


def product_wheel(folder: Path) -> Path:
    """Packed from the files that are running, since no index has it and its source may be gone."""
    product = metadata.distribution("ssm-local")
    _check_is_current(product)
    name = f"ssm_local-{product.version}"
    contents = {
        f"{name}.dist-info/{file}": (product.read_text(file) or "").encode()
        for file in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")
    }
    for root, place in ((Path(ssm_local.__file__).parent, "ssm_local"), (SHIPPED_MODELS, "ssm_local/models")):
        for file in sorted(root.rglob("*")):
            inner = file.relative_to(root)
            if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in inner.parts):
                contents[f"{place}/{inner}"] = file.read_bytes()
    with WheelFile(path := folder / f"{name}-py3-none-any.whl", "w") as wheel:
        for member, content in contents.items():
            wheel.writestr(member, content)
    return path


def oldest_glibc(wheels: list[Path]) -> str:
    """That all of them run on: a published wheel's name says, and the symbols of one compiled here."""
    minors = [_OLDEST_GLIBC]
    for path in wheels:
        if tags := re.findall(r"manylinux_2_(\d+)", path.name):
            minors.append(min(map(int, tags)))
        elif "-linux_" in path.name:
            with ZipFile(path) as wheel:
                for library in (name for name in wheel.namelist() if ".so" in name):
                    minors += map(int, re.findall(rb"GLIBC_2\.(\d+)", wheel.read(library)))
    return f"2.{max(minors)}"


def _check_is_current(product: metadata.Distribution) -> None:
    """An editable install keeps the list of dependencies that it was made with."""
    if (project := SHIPPED_MODELS.with_name("pyproject.toml")).exists():
        declared = tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"]
        recorded = {_name(line) for line in product.requires or () if "extra ==" not in line}
        if set(map(_name, declared)) - recorded:
            raise SsmError("The checkout has new dependencies. Run `pip install --editable .` in it first.")


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _pins() -> list[str]:
    """They choose versions, and bring no package into the bundle."""
    imported = {each.name: each.version for each in reversed(list(metadata.distributions())) if each.name}
    return [f"{name}=={m[1]}" for name, version in imported.items() if (m := _PUBLISHED.fullmatch(version))]

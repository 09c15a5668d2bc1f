"""Making the archive that installs ssm-local across an air gap."""

import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from ssm_local import __version__
from ssm_local.api import resources
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, atomic_write, check_ending, sha256
from ssm_local.core.progress import Progress, silent
from ssm_local.install import sources
from ssm_local.install.bundle import archive, data, installer, licences, wheels


@dataclass(frozen=True)
class Bundle:
    """An archive that `sh` installs, with what the machine must have for that."""

    path: Path
    sha256: str
    needs: str
    standards: tuple[str, ...]  # The added ones that it holds, and `gdc` for an updated release.
    withheld: tuple[str, ...]  # The standards that it leaves out, since they were read from tables of data.

    def __str__(self) -> str:
        lines = [
            f"Wrote {self.path} ({self.path.stat().st_size / 10**6:,.0f} MB), with SHA-256 {self.sha256}.",
            f"It needs {self.needs}. Install it there with `sh {self.path.name}`.",
        ]
        if self.standards:
            lines.append(f"Standards added to it: {', '.join(self.standards)}.")
        if self.withheld:
            lines.append(f"Left out, since they were read from tables of data: {', '.join(self.withheld)}.")
        return "\n".join(lines)


def bundle(output: StrPath | None = None, *, training: bool = False, progress: Progress = silent) -> Bundle:
    """Write one file that installs the program, the models and your standards, with no network or compiler.

    `output` is a file, or a folder to put it in. `training` adds what `train` needs.
    """
    if platform.system() != "Linux" or platform.libc_ver()[0] != "glibc":
        raise SsmError("A bundle is made on, and for, Linux with glibc. This is another system.")
    machine, python = platform.machine(), f"{sys.version_info.major}.{sys.version_info.minor}"
    path = Path(output or ".")
    if path.is_dir():
        path /= f"ssm-local-{__version__}{'-training' if training else ''}-python{python}-linux-{machine}.sh"
    check_ending(path, [".sh"])
    with atomic_write(path) as scratch:
        standards, withheld = data.standards_to_send()
        resources.setup(also_for=["training"] if training else [], progress=progress)
        (work := scratch.with_name(f"{scratch.name}.work")).mkdir()
        packages, models = wheels.gather_wheels(work, training, progress), data.models_to_send(training)
        bases = [sources.ENCODER_BASE, sources.SELECTOR_BASE]
        if any(resources.LARGE_GENERATOR in name for name in models):
            bases.append(sources.LARGE_GENERATOR)
        glibc, extensions = wheels.oldest_glibc(packages), installer.EXTENSIONS.get(machine, [])
        needs = {"system": "Linux", "machine": machine, "python": python, "glibc": glibc}
        about = {"version": __version__, "training": training, "platform": needs | {"extensions": extensions}}
        contents: archive.Contents = {
            **{f"wheels/{wheel.name}": wheel for wheel in packages},
            **models,
            **standards,
            **licences.gather_licences(packages, bases),
        }
        archive.write_archive(scratch, about, contents, progress)
        digest = sha256(scratch)
    described = (
        f"Python {python} on Linux {machine}{' with AVX2' if extensions else ''}, glibc {glibc} or later"
    )
    names = tuple(file.parent.name for file in standards.values())
    return Bundle(path, digest, described, names, tuple(withheld))

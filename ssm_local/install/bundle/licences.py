"""The licences of all that a bundle holds."""

import email
import re
from email.message import Message
from importlib import metadata
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from ssm_local.install import sources

_LICENCE_FILE = re.compile(
    r"(.*\.dist-info/licenses/.*[^/]|(.*/)?(LICEN[CS]E|COPYING|NOTICE|ThirdParty)[^/]*)"
)
_INTRODUCTION = """\
Each package's licence files are in the folder of its name. Its own statement of its licence is below.
The text of Apache-2.0, for a package that brings none, is ssm_local/LICENSE.

libgomp, in llama_cpp_python, is the unchanged library of the GCC that compiled it (https://gcc.gnu.org),
under GPL-3.0-or-later WITH GCC-exception-3.1. Both texts are in numpy's LICENSE.txt.
"""


def gather_licences(wheels: list[Path], models: list[str]) -> dict[str, bytes]:
    """By their names in the archive."""
    files, lines = {}, [_INTRODUCTION]
    apache = (metadata.distribution("ssm-local").read_text("licenses/LICENSE") or "").encode()
    for model in map(sources.source, models):  # Each pinned model is under Apache-2.0, as the product is.
        lines.append(f"{model.repository} {model.revision}, fine-tuned or quantized: Apache-2.0")
        files[f"{model.name}/LICENSE"] = apache
    dictionary = sources.source(sources.DICTIONARY)
    lines.append(f"The NCI's GDC dictionary: Apache-2.0, taken from {dictionary.requirement}, which is MIT\n")
    files["gdc-dictionary/LICENSE"] = apache
    for path in wheels:
        package = path.name.partition("-")[0]
        with ZipFile(path) as wheel:
            names = wheel.namelist()
            (about,) = (name for name in names if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            lines.append(_declared(email.message_from_bytes(wheel.read(about))))
            for name in filter(_LICENCE_FILE.fullmatch, names):
                inner = PurePosixPath(re.sub(r"^[^/]+\.dist-info/(licenses/)?", "", name))
                files[f"{package}/{inner}"] = wheel.read(name)
    files["README.txt"] = "\n".join([*lines, ""]).encode(errors="replace")
    return {f"licences/{name}": content for name, content in files.items()}


def _declared(about: Message) -> str:
    classes = [c.rpartition(" :: ")[2] for c in about.get_all("Classifier", []) if c.startswith("License ::")]
    stated = about["License-Expression"] or ", ".join(classes) or str(about["License"] or "see its folder")
    return f"{about['Name']} {about['Version']}: {stated.splitlines()[0]}"

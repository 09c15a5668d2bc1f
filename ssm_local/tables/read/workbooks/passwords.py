"""Workbooks that a password protects. Neither the password nor the decrypted bytes leave memory."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ssm_local.core.errors import SsmError
from ssm_local.tables.questions import PasswordError
from ssm_local.tables.read.workbooks.package import tree

_EXCELS_OWN = "VelvetSweatshop"  # Excel encrypts with it some workbooks that open with no password.
_typed: dict[Path, str] = {}


def hold(path: Path, password: str) -> None:
    """Until the program ends, so that a person types it once however often the file is read."""
    _typed[path.resolve()] = password


def decrypted(path: Path, content: bytes, password: str | None) -> bytes:
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive, suppress(ParseError):
            if tree(archive, "META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
                raise _only_as_xlsx(path)
        return content
    import msoffcrypto
    from msoffcrypto.exceptions import InvalidKeyError

    password, plain = password or _typed.get(path.resolve()), io.BytesIO()
    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(content))
        if not file.is_encrypted():
            return content
        if file.format == "ooxml":  # It would decrypt the older formats by way of a file on disk.
            file.load_key(password=password or _EXCELS_OWN)
            file.decrypt(plain)
            return plain.getvalue()
    except InvalidKeyError:
        raise PasswordError(path, wrong=bool(password)) from None
    except Exception:  # It knows fewer formats than Calamine, which says whether the file is damaged.
        return content
    raise _only_as_xlsx(path)


def _only_as_xlsx(path: Path) -> SsmError:
    return SsmError(
        f"{path.name} is protected by a password, in a format that cannot be decrypted in memory. "
        "Save it as .xlsx, which may keep the password."
    )

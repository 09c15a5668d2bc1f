"""Pseudonyms of case keys, made with the database's key, and the file that links them back."""

import csv
import hmac
import io
from collections.abc import Iterable
from pathlib import Path
from weakref import WeakKeyDictionary

import pyarrow as pa

from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, write_private
from ssm_local.core.folders import default_database
from ssm_local.core.text import delimited_text, spreadsheet_safe
from ssm_local.store.database import transaction
from ssm_local.store.key import pseudonyms_file, read_key
from ssm_local.tables.arrays import missing_in, text_array
from ssm_local.tables.encoded import CodedColumn

_HEADER = ["pseudonym", "case_key"]
_BYTES = 10  # Among a million cases, two share a pseudonym once in 10^12 cohorts. `record` would refuse it.


_last: WeakKeyDictionary[CodedColumn, tuple[bytes, pa.Array]] = WeakKeyDictionary()  # A review asks often.


def _made(secret: bytes, key: CodedColumn) -> pa.Array:
    if key not in _last or _last[key][0] != secret:
        digests = (hmac.digest(secret, cell.encode(), "sha256") for cell in key.distinct.to_pylist())
        pairs = zip(digests, missing_in(key.distinct).tolist(), strict=True)
        _last[key] = (
            secret,
            text_array(["" if gap else f"P-{digest[:_BYTES].hex().upper()}" for digest, gap in pairs]),
        )
    return _last[key][1]


class Pseudonyms:
    def __init__(self, db: StrPath | None = None) -> None:
        self._db = Path(db or default_database())
        self.file = pseudonyms_file(self._db)

    def of(self, key: CodedColumn) -> pa.Array:
        """For each distinct cell. A missing one has none."""
        with transaction(self._db) as database:
            secret = hmac.digest(read_key(database), b"pseudonyms", "sha256")
        return _made(secret, key)

    def record(self, links: Iterable[tuple[str, str]]) -> None:
        """Add pseudonyms, each with its key, to the file. It comes before any export that holds them."""
        with transaction(self._db):  # One process at a time.
            known = self._read()
            count = len(known)
            for pseudonym, key in links:
                if known.setdefault(pseudonym, spreadsheet_safe(key)) != spreadsheet_safe(key):
                    raise SsmError(
                        f"{self.file} gives one of these pseudonyms to another case key, so nothing was "
                        "written. If that file was edited, put its backup back."
                    )
            if len(known) > count:
                write_private(self.file, delimited_text([_HEADER, *known.items()], ",").encode("utf-8-sig"))

    def keep_apart_from(self, export: Path, *, is_folder: bool = False) -> None:
        """Whoever is given an export's folder must not get the link with it."""
        export = export.resolve()
        if self.file.is_relative_to(export) if is_folder else self.file.parent == export.parent:
            raise SsmError(
                f"{self.file} links pseudonyms to patients, and never lies in an export's folder. Write "
                f"{export.name} elsewhere."
            )

    def _read(self) -> dict[str, str]:
        try:
            header, *rows = csv.reader(io.StringIO(self.file.read_bytes().decode("utf-8-sig"), newline=""))
            if header == _HEADER:
                return dict(filter(None, rows))
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise SsmError(f"Cannot read {self.file}: {error.strerror}.") from None
        except (ValueError, csv.Error):
            pass
        raise SsmError(
            f"{self.file} is damaged, and was left as it is. Put its backup back, or move it away."
        )

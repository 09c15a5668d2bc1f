"""The data frames in R's `.rds` and `.RData` files."""

import bz2
import gzip
import lzma
import math
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.core.windows import WINDOWS
from ssm_local.tables.read.in_memory import table_of_rows
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.read.limits import MOST_R_BYTES, check_held, check_width
from ssm_local.tables.read.sheets import named_sheet, note_on_sheets
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.table import ReadOptions, Table

RObject = Any  # Of `rdata.parser`. Its own conversion to pandas drops labels and twins, and knows no dates.

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_PLAIN: Callable[..., Any] = nullcontext
_MISSING_INTEGER64 = -(2**63)


def read_r_data(path: Path, options: ReadOptions) -> Table:
    try:
        parsed = _parse(path)
        return _Reader(path, options, parsed.extra.encoding).table(parsed.object)
    except (SsmError, ImportError):
        raise
    except UnicodeError:
        raise SsmError(
            f"{path.name} does not state its encoding. Name it with {option('encoding')}."
        ) from None
    except Exception:  # The parser has no error of its own.
        raise SsmError(f"{path.name} is damaged, or is not a file of R's. Save the table as CSV.") from None


def _parse(path: Path) -> Any:
    with path.open("rb") as file, _OPENERS.get(file.peek(2)[:2], _PLAIN)(file) as stream:
        content = stream.read(MOST_R_BYTES + 1)
    if len(content) > MOST_R_BYTES:
        raise SsmError(
            f"{path.name} unpacks to more than {MOST_R_BYTES // 10**6} MB, the limit for a file of R's. "
            "Save the table as CSV or Parquet."
        )
    if "pandas" in sys.modules and not sys.modules["pandas"]:  # The command line bars it, to start sooner.
        del sys.modules["pandas"]
    from rdata.parser import parse_data

    with warnings.catch_warnings(action="ignore"):  # It warns of a name's ending, which it is not given.
        return parse_data(content)


class _Reader:
    def __init__(self, path: Path, options: ReadOptions, native_encoding: str | None) -> None:
        self._path, self._options = path, options
        self._encoding = options.encoding or native_encoding or "utf-8"

    def table(self, top: RObject) -> Table:
        frames, wanted = dict(self._frames(self._path.stem, top)), self._options.sheet
        if not (names := tuple(frames)):
            raise SsmError(f"{self._path.name} holds no data frame.")
        name = names[0] if wanted is None else named_sheet(self._path, names, wanted)
        layout = ReadOptions(name if names[1:] else None, encoding=self._options.encoding)
        table = self._table_of(frames[name], layout)
        return replace(table, sheets=names, notes=(*note_on_sheets("data frame", name, names), *table.notes))

    def _frames(self, name: str, found: RObject) -> Iterator[tuple[str, RObject]]:
        """The object itself, or the data frames of a workspace or a plain list."""
        classes = self._attribute(found, "class")
        if "data.frame" in classes:
            yield name, found
        elif found.info.type.name == "LIST":
            for inner, each in self._pairs(found).items():
                yield from self._frames(inner, each)
        elif found.info.type.name == "VEC" and not classes:
            for inner, each in zip(self._attribute(found, "names"), found.value, strict=False):
                yield from self._frames(f"{name}${inner}", each)

    def _table_of(self, frame: RObject, layout: ReadOptions) -> Table:
        named = list(zip(self._attribute(frame, "names"), frame.value, strict=True))
        nested = [name or "" for name, vector in named if self._is_nested(vector)]
        named = [(name or "", vector) for name, vector in named if name not in nested]
        row_names = self._pairs(frame.attributes)["row.names"]
        if row_names.info.type.name == "STR" and not all(map(str.isdecimal, self._values(row_names))):
            named.insert(0, ("", row_names))
        if not named:
            raise SsmError(f"{self._path.name} has no columns.")
        check_width(self._path.name, len(named))
        check_held(self._path.name, sum(len(vector.value) for _, vector in named))
        labels = [" ".join(map(spell, self._attribute(vector, "label"))) for _, vector in named]
        columns = [
            replace(column, value_labels=self._value_labels(vector))
            for column, (_, vector) in zip(name_columns([n for n, _ in named], [labels]), named, strict=True)
        ]
        rows = list(zip(*(self._cells(vector) for _, vector in named), strict=True))
        notes = [f"The column {name!r} is itself a table, and was not read." for name in nested]
        return table_of_rows(self._path, columns, rows, layout, notes)

    def _is_nested(self, vector: RObject) -> bool:
        shape = self._attribute(vector, "dim")
        return math.prod(shape[1:]) > 1 or "data.frame" in self._attribute(vector, "class")

    def _value_labels(self, vector: RObject) -> dict[str, str]:
        """As the package haven keeps those of SPSS, Stata and SAS."""
        codes = self._pairs(vector.attributes).get("labels")
        return dict(zip(self._cells(codes), self._attribute(codes, "names"), strict=False)) if codes else {}

    def _cells(self, vector: RObject) -> list[str]:
        classes = self._attribute(vector, "class")
        if "integer64" in classes:
            return ["" if n == _MISSING_INTEGER64 else str(n) for n in vector.value.view("int64").tolist()]
        meaning = self._meaning(vector, classes)
        return [spell(meaning(value)) if _is_present(value) else "" for value in self._values(vector)]

    def _meaning(self, vector: RObject, classes: list[str]) -> Callable[[Any], object]:
        if "factor" in classes:
            levels = self._attribute(vector, "levels")
            return lambda code: levels[code - 1]
        if "Date" in classes:
            return lambda days: date(1970, 1, 1) + timedelta(math.floor(days))
        if "POSIXct" in classes:  # With no zone, R shows a time in the machine's own.
            name = next(iter(self._attribute(vector, "tzone")), "")
            zone = ZoneInfo(name) if name else _own_zone()
            epoch = datetime(1970, 1, 1, tzinfo=UTC)
            return lambda seconds: (epoch + timedelta(seconds=seconds)).astimezone(zone).replace(tzinfo=None)
        if "difftime" in classes:
            unit = self._attribute(vector, "units")[0]
            return lambda amount: f"{spell(amount)} {unit}"
        return lambda value: value

    def _values(self, vector: RObject) -> list[Any]:
        match vector.info.type.name:
            case "STR":
                return list(map(self._text, vector.value))
            case "VEC":
                return list(map(self._cells, vector.value))
            case "NILVALUE":
                return []
        return list(vector.value.tolist())

    def _attribute(self, found: RObject, name: str) -> list[Any]:
        value = self._pairs(found.attributes).get(name)
        return self._values(value) if value else []

    def _pairs(self, link: RObject) -> dict[str, RObject]:
        """The members of a linked list, by their tags."""
        members = {}
        while link and link.info.type.name == "LIST":
            symbol = link.tag.referenced_object or link.tag
            members[self._text(symbol.value) or ""], link = link.value
        return members

    def _text(self, characters: RObject) -> str | None:
        from rdata.parser import CharFlags

        marks = characters.info.gp
        marked = "utf-8" if marks & CharFlags.UTF8 else "cp1252" if marks & CharFlags.LATIN1 else None
        return None if characters.value is None else str(characters.value, marked or self._encoding)


def _is_present(value: object) -> bool:
    return value is not None and not (isinstance(value, float) and not math.isfinite(value))


def _own_zone() -> tzinfo | None:
    """None leaves it to the system, but Windows converts no time before 1970."""
    if not WINDOWS:
        return None
    from tzlocal import get_localzone

    zone: tzinfo = get_localzone()
    return zone

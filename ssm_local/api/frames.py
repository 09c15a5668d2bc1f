"""A standard or a codebook that is given as a DataFrame, and so has no file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from ssm_local.core.files import StrPath
from ssm_local.core.folders import data_folder
from ssm_local.standards.standard import Standard
from ssm_local.store import own_standards
from ssm_local.store.own_standards import OwnStandard
from ssm_local.tables.table import ReadOptions

NAME = "DataFrame"


class Frame(Protocol):
    """A DataFrame of pandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...

    @property
    def shape(self) -> Any: ...


DictionarySource = StrPath | Frame | Standard


def is_frame(given: object) -> bool:
    return hasattr(given, "iloc") or hasattr(given, "__arrow_c_stream__")


def path_of(given: object) -> Path | None:
    return Path(given) if isinstance(given, str | os.PathLike) else None


def standard_in(frame: object, columns: Mapping[str, str] | None = None) -> Standard:
    """It is read as a sheet is: as a list of variables if it is one, and otherwise as a table of data."""
    from ssm_local.standards.formats.assemble import assemble
    from ssm_local.standards.formats.data_table import read_data_table
    from ssm_local.standards.formats.sheet import Sheet
    from ssm_local.standards.formats.workbook import lists_variables, read_sheets
    from ssm_local.tables.read.files import read_table

    sheet = Sheet(NAME, read_table(frame), columns or {})
    dictionary = read_sheets([sheet]) if lists_variables(sheet) else read_data_table(sheet.table, "")
    return assemble(dictionary, f"The {NAME}", NAME)


def keep_without_file(standard: Standard, name: str | None = None) -> OwnStandard:
    """The same content is the same standard. Under the name of another that has no file, it replaces that."""
    nowhere = (data_folder() / NAME).resolve()
    named = (own for own in own_standards.entries() if name and own.name == name.lower())
    earlier = next((own for own in named if Path(own.origin).parent == nowhere), None)
    origin = nowhere / f"{standard.name}-{standard.version}".replace(".", "-").replace(os.sep, "-")
    return own_standards.keep(standard, origin, ReadOptions(), name, earlier)

"""Reading a table together with the codebook that describes it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.watch import Watch
from ssm_local.store.dictionary_answers import answers_for
from ssm_local.tables.read.files import name_of, read_table, shared_options
from ssm_local.tables.table import ReadOptions, Table, password_of

TableSource = StrPath | Any  # A file, or a DataFrame.


def read_source(
    source: TableSource, options: ReadOptions | None = None, codebook: StrPath | None = None
) -> Table:
    """With no source, or the codebook itself as the source, its variables are columns with no rows."""
    if codebook is None:
        if source is None:
            raise SsmError("Give a table, or a codebook to match alone.")
        return read_table(source, options)
    from ssm_local.api.dictionaries import check_dictionary, read_dictionary, understood
    from ssm_local.standards.codebook import as_table, describe

    path = Path(codebook)
    if source is None or (isinstance(source, str | os.PathLike) and Path(source).resolve() == path.resolve()):
        with (watch := Watch(path)).reading():
            table = as_table(check_dictionary(path, options=options))
        return replace(table, name=name_of(path.resolve()), path=path, watch=watch)
    table, own = read_table(source, options), beside(path, options)
    if answers_for(path).encoding:  # It may differ from the table's.
        own = ReadOptions(password=password_of(own))
    return describe(table, understood(path, read_dictionary(path, own, keeps_encoding=False), own))


def codebook_for_each(
    given: StrPath | Sequence[StrPath] | None, sources: Sequence[TableSource]
) -> Sequence[StrPath | None]:
    codebooks = [given] if isinstance(given, str | os.PathLike) else given or ()
    if len(codebooks) == len(sources):
        return codebooks
    if len(codebooks) > 1:
        raise SsmError("Give one codebook for each table, in the same order, or one for all.")
    return [next(iter(codebooks), None)] * len(sources)


def beside(path: Path, options: ReadOptions | None) -> ReadOptions:
    """What holds, of a table's options, for its codebook or its file of pairs."""
    options = shared_options(path, options) or ReadOptions()
    return ReadOptions(encoding=options.encoding, password=password_of(options))

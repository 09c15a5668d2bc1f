"""Reading a table together with the codebook that describes it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local.api.dictionaries import understood
from ssm_local.api.frames import DictionarySource, path_of
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.watch import Watch
from ssm_local.store.dictionary_answers import answers_for
from ssm_local.tables.read.files import name_of, read_table, shared_options
from ssm_local.tables.read.study import Study, as_one_table, read_parts
from ssm_local.tables.table import ReadOptions, Table, password_of

if TYPE_CHECKING:
    from ssm_local.standards.standard import Standard

TableSource = StrPath | Any  # A file, a DataFrame or a `Study`.


def read_source(
    source: TableSource, options: ReadOptions | None = None, codebook: DictionarySource | None = None
) -> Table:
    """With no source, or the codebook itself as the source, its variables are columns with no rows."""
    if isinstance(source, Table):
        return source
    if options and options.study is not None and isinstance(source, str | os.PathLike):
        source = Study(source, *options.study)
    if isinstance(source, Study):
        return _read_study(source, options or ReadOptions(), codebook)
    if codebook is None:
        if source is None:
            raise SsmError("Give a table, or a codebook to match alone.")
        return read_table(source, options)
    from ssm_local.api.dictionaries import check_dictionary
    from ssm_local.standards.codebook import as_table, describe

    if not (path := path_of(codebook)):
        read = _codebook(codebook, options)
        is_alone = source is None or source is codebook
        return as_table(read) if is_alone else describe(read_table(source, options), read)
    if source is None or (isinstance(source, str | os.PathLike) and Path(source).resolve() == path.resolve()):
        with (watch := Watch(path)).reading():
            table = as_table(check_dictionary(path, options=options))
        return replace(table, name=name_of(path.resolve()), path=path, watch=watch)
    return describe(read_table(source, options), _codebook(path, options))


def _codebook(codebook: DictionarySource, options: ReadOptions | None) -> "Standard":
    from ssm_local.api.dictionaries import check_dictionary, read_dictionary

    if not (path := path_of(codebook)):
        return check_dictionary(codebook)
    own = beside(path, options)
    if answers_for(path).encoding:  # It may differ from the table's.
        own = ReadOptions(password=password_of(own))
    return understood(path, read_dictionary(path, own, keeps_encoding=False), own)


def _read_study(study: Study, options: ReadOptions, codebook: DictionarySource | None) -> Table:
    """One codebook describes all the parts that it names."""
    parts, notes = read_parts(study, options)
    if codebook is not None:
        from ssm_local.standards.codebook import describe

        read, file = _codebook(codebook, options), path_of(codebook)
        parts = [part for part in parts if not (file and part.path and part.path.resolve() == file.resolve())]
        for place, part in enumerate(parts):
            try:
                parts[place] = describe(part, read)
            except SsmError as error:
                notes.append(str(error))
    return as_one_table(study, parts, notes)


def codebook_for_each(
    given: DictionarySource | Sequence[DictionarySource] | None, sources: Sequence[TableSource]
) -> Sequence[DictionarySource | None]:
    codebooks = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if len(codebooks) == len(sources):
        return codebooks
    if len(codebooks) > 1:
        raise SsmError("Give one codebook for each table, in the same order, or one for all.")
    return [next(iter(codebooks), None)] * len(sources)


def beside(path: Path, options: ReadOptions | None) -> ReadOptions:
    """What holds, of a table's options, for its codebook or its file of pairs."""
    options = shared_options(path, options) or ReadOptions()
    return ReadOptions(encoding=options.encoding, password=password_of(options))

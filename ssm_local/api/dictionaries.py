"""Reading a dictionary or a codebook, which is not used until a person has seen what was left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ssm_local.api.frames import NAME, DictionarySource, path_of, standard_in
from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.standards.standard import Standard
from ssm_local.store.dictionary_answers import Answers, answers_for, keep_answers
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.decoding import foreign_words
from ssm_local.tables.read.files import shared_options
from ssm_local.tables.table import ReadOptions


class PartlyReadError(SsmError):
    """A dictionary was only partly understood. `check_dictionary` settles it."""

    path: Path
    options: ReadOptions | None
    left_out: tuple[str, ...]  # In sentences.
    columns: Mapping[str, str]  # What each header was read as, or "".

    def __init__(self, path: Path, options: ReadOptions | None, standard: Standard) -> None:
        self.path, self.options = path, options
        self.left_out, self.columns = standard.left_out, standard.column_roles
        say = f"say which column is which with {option('columns')}, or " if self.columns else ""
        super().__init__(
            f"{path.name} is only partly understood, and was not used. {' '.join(self.left_out)} "
            f"In `check_dictionary` or `add_standard`, {say}use it as it is with {option('accept_partial')}."
        )


class DictionaryEncodingError(GuessedEncodingError):
    """A dictionary's names or values depend on a guess at its encoding. `answer` settles it for the file."""

    def __init__(self, path: Path, guess: str, sample: str, options: ReadOptions | None) -> None:
        confirm = f"confirm it with {option('encoding', guess)}, or name the right one"
        super().__init__(path, guess, sample, f"in `check_dictionary` or `add_standard`, {confirm}")
        self.options = options

    def answer(self, encoding: str) -> None:
        read_dictionary(self.path, replace(self.options or ReadOptions(), encoding=encoding))


def check_dictionary(
    path: DictionarySource,
    *,
    columns: Mapping[str, str] | None = None,
    accept_partial: bool = False,
    options: ReadOptions | None = None,
) -> Standard:
    """Read a dictionary or a codebook without adding it. Your answers hold whenever that file is read.

    `columns` gives a role to a `Header`, or to a `Sheet!Header`. If something that matters is left out, it
    raises `PartlyReadError`, unless `accept_partial` is set or was set for the same omissions. If its names
    or values depend on a guess at the encoding, `options` must confirm that, once. No answer is kept for a
    DataFrame: give the result in its place.
    """
    if file := path_of(path):
        return understood(file, read_dictionary(file, options, columns, accept_partial), options)
    if isinstance(path, Standard):
        return path
    _check_headers(Path(NAME), columns or {}, standard := standard_in(path, columns))
    if standard.left_out and not accept_partial:
        raise PartlyReadError(Path(NAME), options, standard)
    return standard


def read_dictionary(
    path: Path,
    options: ReadOptions | None = None,
    columns: Mapping[str, str] | None = None,
    accept_partial: bool = False,
    earlier_file: Path | None = None,
    *,
    keeps_encoding: bool = True,
) -> Standard:
    """Whatever is left out. A file with no answers of its own takes those of its `earlier_file`."""
    from ssm_local.standards.formats.detect import read_standard

    stored, columns = answers_for(path), columns or {}
    known = stored if any(stored) or not earlier_file else answers_for(earlier_file)
    # A role that is given again is taken from the column that had it.
    retaken = {(header.rpartition("!")[0], role) for header, role in columns.items() if role != "ignore"}
    roles = {h: role for h, role in known.columns.items() if (h.rpartition("!")[0], role) not in retaken}
    options = options or ReadOptions()
    encoding = (keeps_encoding and options.encoding) or stored.encoding
    if not options.encoding and encoding:  # The file may have been saved as Unicode since.
        options = shared_options(path, replace(options, encoding=encoding))
    standard = read_standard(path, options, roles := roles | dict(columns))
    _check_headers(path, columns, standard)
    accepted = (*known.accepted, *(standard.left_out if accept_partial else ()))
    if (answers := Answers(roles, tuple(dict.fromkeys(accepted)), encoding)) != stored:
        keep_answers(path, answers)
    return standard


def understood(path: Path, standard: Standard, options: ReadOptions | None = None) -> Standard:
    if standard.guessed_encoding and (sample := foreign_words("\n".join(_copied_text(standard)))):
        raise DictionaryEncodingError(path, standard.guessed_encoding, sample, options)
    if standard.left_out and not set(standard.left_out) <= set(answers_for(path).accepted):
        raise PartlyReadError(path, options, standard)
    return standard


def _copied_text(standard: Standard) -> Iterator[str]:
    """What an output may take from it. A description only helps to match."""
    for variable in standard.variables:
        yield from (variable.id, variable.unit, variable.date_format, *variable.missing_values)
        yield from (text for v in (*variable.values, *variable.special_values) for text in (v.value, v.label))


def _check_headers(path: Path, columns: Mapping[str, str], standard: Standard) -> None:
    known = [header.casefold() for header in standard.column_roles]
    for header in columns:
        if not any(h == header.casefold() or h.endswith(f"!{header.casefold()}") for h in known):
            advice = f"Its columns are: {', '.join(standard.column_roles)}." if known else ""
            if standard.format == "data table":
                advice = "It is read as data until one of its columns has the role `name`."
            raise SsmError(f"{path.name} has no column {header!r} that can be given a role. {advice}".strip())

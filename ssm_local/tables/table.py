"""A table as every reader presents it: columns, and batches of cells as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ssm_local.core.errors import SsmError
from ssm_local.tables.questions import GuessedEncodingError, ReadingQuestionError

if TYPE_CHECKING:
    import pyarrow as pa

    from ssm_local.core.watch import Watch

Question = TypeVar("Question", bound=ReadingQuestionError)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None  # Counted from 1, as an editor or a spreadsheet does.
    delimiter: str | None = None
    encoding: str | None = None  # To name it also confirms it.
    transposed: bool | None = None  # Whether each column is a patient.
    hidden_rows: str | None = None  # "keep" or "omit" what a sheet hides or strikes through.
    # To read the file's sheets as the parts of one study, together with these other files.
    study: tuple[str, ...] | None = None
    password: InitVar[str | None] = None  # Of a workbook. It is never stored, compared or shown.

    def __post_init__(self, password: str | None) -> None:
        if self.hidden_rows not in (None, "keep", "omit"):
            raise SsmError('`hidden_rows` must be "keep" or "omit".')
        object.__setattr__(self, "study", None if self.study is None else tuple(self.study))
        object.__setattr__(self, "password", password)  # As no field, it escapes `asdict` and `repr`.


def password_of(options: ReadOptions) -> str | None:
    return vars(options).get("password")


def with_answers(options: ReadOptions, answers: ReadOptions | None) -> ReadOptions:
    """The options, with whichever of a person's answers `answers` holds in place of their own."""
    given = vars(answers) if answers else {}
    names = ("encoding", "hidden_rows", "password")
    return replace(options, **{name: given[name] for name in names if given.get(name)})


class ColumnKey(NamedTuple):
    """What a column is known by."""

    header: str  # As it stands in the file.
    occurrence: int = 1  # 2 for the second column with this header.
    part: str = ""  # Its sheet or file, in a study.

    @property
    def name(self) -> str:
        return in_part(self.part, self.header)

    def __str__(self) -> str:
        return self.name if self.occurrence == 1 else f"{self.name} ({self.occurrence})"


def in_part(part: str, name: str) -> str:
    return f"{part}: {name}" if part else name


@dataclass(frozen=True)
class Column:
    key: ColumnKey
    position: int  # Counted from 0.
    labels: tuple[str, ...] = ()  # Other names for it: display names, then descriptions.
    cde_id: str = ""  # Its caDSR id, in digits.
    value_labels: Mapping[str, str] = field(default_factory=dict)  # What the file says a cell stands for.
    context: str = ""  # The name and description of its own table or form.
    identifying: bool = False  # Whether a codebook says that it identifies people.
    swapped_dates: bool = False  # Whether a spreadsheet seems to have swapped day and month in some cells.
    decimal_mark: str = ""  # As a codebook states it,
    date_order: str = ""  # and the order of day, month and year, such as `dmy`.


@dataclass(frozen=True)
class Table:
    name: str
    path: Path | None  # None for a DataFrame.
    columns: tuple[Column, ...]
    layout: ReadOptions  # How it was read.
    # Streams the columns at the given positions, in that order. Every array holds strings and no nulls.
    batches: Callable[[Sequence[int]], Iterator[pa.RecordBatch]]
    sheets: tuple[str, ...] = ()  # All the sheets of a workbook.
    # What was set aside, such as a title. Never quotes a cell. A long file's is a list, to which the first
    # pass adds its footer.
    notes: Sequence[str] = ()
    # The rows that `batches` streams, if they are in memory anyway. Profiling them needs no pyarrow.
    held_rows: Sequence[Sequence[str]] | None = field(default=None, repr=False, compare=False)
    watch: Watch | None = field(default=None, repr=False, compare=False)  # Over its file.
    row_numbers: Sequence[int] = field(default=(), repr=False, compare=False)  # Of `held_rows`, in the file.
    # What a person must say before the rows, or the text, are written anywhere.
    questions: tuple[ReadingQuestionError, ...] = field(default=(), compare=False)
    # The rows under the header that were read as part of it. In a dictionary they may be variables.
    subheadings: Sequence[Sequence[str]] = field(default=(), repr=False, compare=False)
    parts: tuple[Table, ...] = field(default=(), repr=False)  # Of a study. Their rows follow each other.

    @property
    def digest(self) -> str:
        """Of the file as it was read. A DataFrame has none."""
        return " ".join(dict.fromkeys(watch.digest for watch in self.watches))

    @property
    def watches(self) -> list[Watch]:
        return [table.watch for table in (self, *self.parts) if table.watch]

    def with_note(self, note: str) -> Table:
        if not isinstance(self.notes, list):
            return replace(self, notes=(*self.notes, note))
        self.notes.append(note)
        return self

    def with_question(self, question: ReadingQuestionError) -> Table:
        return replace(self, questions=(*self.questions, question)).with_note(str(question))

    def question(self, kind: type[Question]) -> Question | None:
        return next((each for each in self.questions if isinstance(each, kind)), None)

    def check_copy(self, text: str) -> None:
        """Refuse text for an output, if a guess at the encoding may have garbled it."""
        if not text.isascii() and (question := self.question(GuessedEncodingError)):
            raise question

"""Reads an answered workbook. A row counts by its number, wherever it now stands, and only if answered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ssm_local.cells.numbers import parse_number
from ssm_local.clinician.record import (
    ANSWER,
    COMMENT,
    FIXED,
    NOT_SURE,
    NUMBER,
    RIGHT,
    SHEET,
    Item,
    Record,
    mark_of,
    read_record,
)
from ssm_local.core.errors import SsmError
from ssm_local.core.text import one_line, printable, words
from ssm_local.decisions.answers import value_given
from ssm_local.decisions.decision import CellDecision, ColumnDecision, Decision, FormulaDecision, NoteDecision
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.read.workbook import cells_of_sheets
from ssm_local.tables.table import ReadOptions

_HEADINGS = (NUMBER, ANSWER, COMMENT, *FIXED)
_MOST_TOLD = 10


class _Reply(NamedTuple):
    row: int  # As the spreadsheet counts.
    item: Item
    answer: str
    comment: str


@dataclass(frozen=True)
class Answered:
    """A workbook that has come back."""

    name: str
    record: Record
    replies: tuple[_Reply, ...]

    @property
    def standard(self) -> str:
        return self.record.standard

    def comments(self) -> list[tuple[str, str]]:
        """Each with its column's header."""
        return [(str(each.item.column or ""), each.comment) for each in self.replies if each.comment]

    def notes(self, mapping: Mapping) -> list[NoteDecision]:
        """One for each column. A comment on the whole table goes to the case key."""
        said: dict[object, NoteDecision] = {}
        for reply in self.replies:
            if reply.comment and (column := reply.item.column or next(iter(mapping.keys), None)):
                before = f"{said[column].text};" if column in said else f"In {self.name}:"
                said[column] = NoteDecision(column, f"{before} {reply.comment}")
        return list(said.values())

    def decisions(self, mapping: Mapping, standard: Standard) -> list[Decision]:
        """Raises if any answer is not understood, so that none is lost unnoticed."""
        decided: dict[object, Decision] = {}
        problems = []
        for reply in self.replies:
            try:
                for decision in _meant(reply, mapping, standard):
                    if decided.setdefault(decision.subject, decision) != decision:
                        raise SsmError("another row answers this otherwise")
            except SsmError as error:
                problems.append(f"row {reply.row}: {error}")
        _refuse(self.name, problems)
        return list(decided.values())


def read_answered(path: Path, options: ReadOptions) -> Answered | None:
    """None for any other workbook, such as one of pairs."""
    sheets = cells_of_sheets(path, options)
    if not (lines := list(_lines(sheets.values()))) and SHEET not in sheets:
        return None
    record = read_record(path.name, sheets.get(SHEET, ()))
    if not lines:
        raise SsmError(f"{path.name} has lost some of its headings. It needs: {', '.join(_HEADINGS)}.")
    items = {str(number): item for number, item in enumerate(record.items, 1)}
    replies, problems = [], []
    for row, said in lines:
        item = items.get(said[NUMBER])
        if item and item.mark != mark_of(said[name] for name in FIXED):
            problems.append(f"row {row}: its number, column, cell or proposal was changed")
        elif _is_answered(said):
            if item:
                replies.append(_Reply(row, item, said[ANSWER], said[COMMENT]))
            else:
                problems.append(f"row {row}: it has no question's number")
    _refuse(path.name, problems)
    return Answered(path.name, record, tuple(replies))


def has_answers(path: Path) -> bool:
    """Understood or not."""
    try:
        return any(_is_answered(said) for _, said in _lines(cells_of_sheets(path, ReadOptions()).values()))
    except SsmError:
        return False


def _lines(sheets: Iterable[Sequence[Sequence[str]]]) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of each sheet that has the headings, which a sort may have taken along."""
    for rows in sheets:
        headed = ([*map(one_line, row)] for row in rows if ANSWER in row)
        if headings := next((row for row in headed if {*_HEADINGS} <= {*row}), None):
            places = {name: headings.index(name) for name in _HEADINGS}
            for row, cells in enumerate(rows, 1):
                yield row, {name: one_line(cells[place]) for name, place in places.items()}


def _is_answered(said: dict[str, str]) -> bool:
    return bool(said[ANSWER] or said[COMMENT]) and said[NUMBER] != NUMBER


def _refuse(name: str, problems: Sequence[str]) -> None:
    if problems:
        more = f"; and {len(problems) - _MOST_TOLD:,} more" if problems[_MOST_TOLD:] else ""
        raise SsmError(
            f"{name} was not used: {'; '.join(problems[:_MOST_TOLD])}{more}. Under {ANSWER!r}, choose from "
            f"the list. Put anything else under {COMMENT!r}, and leave the other columns as they were."
        )


def _meant(reply: _Reply, mapping: Mapping, standard: Standard) -> Iterator[Decision]:
    answer, options = reply.answer, {one_line(printable(n)): each for n, each in reply.item.options.items()}
    loosely = {name.casefold(): each for name, each in options.items()}
    if answer.casefold() in ("", NOT_SURE.casefold()):
        return
    if chosen := options.get(answer) or loosely.get(answer.casefold()):
        for decision in chosen:
            if isinstance(decision, FormulaDecision) and decision.formula == "":
                formulas = {each.column.name: each.formula for each in mapping.derived}
                decision = structs.replace(decision, formula=formulas.get(decision.name))
            yield decision
    elif answer == RIGHT:
        raise SsmError("there is no proposal to accept")
    elif isinstance(other := reply.item.other, ColumnDecision):
        named = (answer[place + 1 : -1] for place, sign in enumerate(answer) if sign + answer[-1] == "[]")
        found = filter(None, map(standard.find, (*named, answer, "_".join(words(answer)))))
        if not (variable := next(found, None)):
            raise SsmError(f"the answer is no variable of {standard.name}")
        yield structs.replace(other, target=variable.id)
    elif isinstance(other, CellDecision):
        yield structs.replace(other, value=_value(answer, other, mapping, standard))
    else:
        raise SsmError("the answer is not in its list")


def _value(answer: str, about: CellDecision, mapping: Mapping, standard: Standard) -> str:
    variable = standard.variable(about.target)
    if not (value := value_given(answer, variable)):
        raise SsmError(f"{variable.id} does not permit the answer")
    if variable.unit and parse_number(answer) is not None:
        links = (link for link in mapping.links_of(about.column) if link.target == about.target)
        if any((x.values.unit, x.values.status) != (variable.unit, "matched") for x in links):
            raise SsmError("the number needs its unit after it")
    return value

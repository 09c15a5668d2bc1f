"""For each link, everything that a person may check or settle: its unit, its index date and its cells."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.numbers import parse_number
from ssm_local.cells.units import DATE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    Cell,
    CellDecision,
    Decision,
    SeveralDecision,
    ShareDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.decisions.describe import AS_THEY_ARE, DECIMAL_MARKS
from ssm_local.decisions.link_decisions import confirming_unit, with_unit
from ssm_local.decisions.outdated import spelt_out
from ssm_local.harmonize.converting import constant_values
from ssm_local.harmonize.findings import shown_formula
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.held_back import held_back_as
from ssm_local.mapping.link_cells import is_replaced
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.private_cells import may_identify
from ssm_local.review.concept_ids import as_concept_question
from ssm_local.review.formulas import examples, formula_question
from ssm_local.review.preview import preview
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.questions import ORDER_NAMES, Questions, permitted
from ssm_local.review.wording import with_codebook_label
from ssm_local.standards.standard import Variable
from ssm_local.standards.table_profile import fits
from ssm_local.tables.table import ColumnKey
from ssm_local.values.listing import ListedCell, list_cells
from ssm_local.values.value_map import Setting, Several, ValueMap

_FITS_EITHER_MARK = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_PREVIEWED = 30
_WAITS = "(waits for the setting above)"
_SEVERAL = {
    Several.SPLIT: "keep each of the values",
    Several.FIRST: "keep the first",
    Several.OMIT: "leave such cells empty",
}
_COMBINED = {
    Several.MAX: "keep the largest",
    Several.MIN: "keep the smallest",
    Several.MEAN: "average them",
    Several.SUM: "add them up",
}


class ValueRow(NamedTuple):
    """A setting of a link or, if `is_cell`, a cell and what becomes of it."""

    label: str
    value: str
    status: Status | None = None  # None for what is only shown.
    reason: str = ""
    accept: tuple[Decision, ...] = ()
    refuse: tuple[Decision, ...] = ()
    ask: Callable[[Questions], Question] | None = None
    decided_by: DecidedBy = DecidedBy.MODEL
    confidence: float | None = None
    rows: int | None = None
    is_cell: bool = False


@dataclass(frozen=True)
class LinkRows:
    link: Link
    variable: Variable
    items: tuple[ValueRow, ...]
    is_offer: bool = False  # A formula that is only proposed. Nothing waits for it.

    @property
    def to_review(self) -> int:
        return 0 if self.is_offer else sum(item.status == Status.REVIEW for item in self.items)


def unit_in_words(values: ValueMap, variable: Variable) -> str:
    if values.unit == DATE:
        return f"dates: {ORDER_NAMES.get(values.date_order or '', 'order unknown')}"
    if values.unit and variable.unit and values.unit != variable.unit:
        return f"{values.unit} to {variable.unit}"
    return values.unit or (f"as {values.unit_column} says" if values.unit_column else "")


class ValueRows:
    """Makes the rows of each link, and keeps those that the next decision leaves as they are."""

    def __init__(self) -> None:
        self._kept: dict[object, LinkRows] = {}
        self._order: dict[tuple[ColumnKey, str], int] = {}  # As first seen. A decision reorders the links.

    def __call__(self, questions: Questions) -> list[LinkRows]:
        """A column that is in review has no rows yet."""
        mapping = questions.mapping
        kept: dict[object, LinkRows] = {}
        for link in (link for link in mapping.links if not is_replaced(link, mapping, questions.cells)):
            if link.column in questions.cells.sources and questions.standard.find(link.target):
                kept[link] = _RowMaker(questions, link).listed_link()  # Its cells follow other links.
            elif (
                link.column in questions.targets
                and link.column in questions.cells.columns
                and link.target != questions.standard.roles.case_id
            ):
                shared = link.column in mapping.keep_sensitive, mapping.case_key, mapping.pseudonymize
                index = mapping.index_date if link.values.unit == DATE else None
                key = link, questions.targets[link.column], index, mapping.site, shared
                kept[key] = self._kept.get(key) or _RowMaker(questions, link).listed_link()
        self._kept = kept
        cells = questions.cells

        def place(rows: LinkRows) -> tuple[int, bool, int]:
            """A derived column goes just before its first input, whose own link it may make needless."""
            sources = cells.sources.get(rows.link.column, ())
            seen = self._order.setdefault((rows.link.column, rows.link.target), len(self._order))
            return cells.columns[next(iter(sources), rows.link.column)].position, not sources, seen

        return sorted(kept.values(), key=place)


class _RowMaker:
    def __init__(self, questions: Questions, link: Link) -> None:
        self._questions, self._link, self._cells = questions, link, questions.cells
        self._variable = questions.standard.variable(link.target)
        self._labelled = {value.value: spelt_out(value) for value in self._variable.values if value.label}
        self._mappings = {mapping.raw: mapping for mapping in link.values.cells}

    def listed_link(self) -> LinkRows:
        is_offer = self._link.status == Status.REVIEW and self._questions.mapping.is_derived(
            self._link.column
        )
        return LinkRows(self._link, self._variable, tuple(self._items()), is_offer)

    def _giving(self, cell: ListedCell, value: str | None) -> Decision:
        return CellDecision(self._link.column, self._link.target, Cell(cell.raw), value)

    def _items(self) -> Iterator[ValueRow]:
        link, variable, mapping = self._link, self._variable, self._questions.mapping
        if derived := next((each for each in mapping.derived if each.column == link.column), None):
            yield self._formula(derived.formula)
        elif self._questions.targets[link.column] != link.target:
            yield self._also_feeds()
        tables = self._questions.standard.profile.tables
        held = held_back_as(link, mapping, variable, self._cells)
        if held or link.column in mapping.keep_sensitive:
            yield self._identifying(held)
        if held or (link.column in mapping.keys and fits(variable, tables.patient_id)):
            return  # An export numbers the patients, if it must.
        if derived and link.status == Status.REVIEW:
            shown = examples(self._questions, derived.formula, _PREVIEWED)
            yield from (ValueRow(given, result, is_cell=True) for given, result in shown)
            return
        if link.column not in mapping.keep_sensitive and self._settles_private_cells():
            yield self._private_cells()
        listed = list_cells(
            self._cells.counts(link.column), replace(link.values, status=Status.MATCHED), variable
        )
        in_doubt = link.values.status == Status.REVIEW or link.values.decided_by != DecidedBy.MODEL
        if len(link.values.unit_choices(variable)) > 1 or link.values.unit == DATE or in_doubt:
            yield self._unit()
        if (counts_days := link.values.unit == DATE and not variable.is_year) and not variable.calendar:
            yield self._index_date()
        if any(cell.waits_for == Setting.SITE for cell in listed):
            yield self._site()
        if link.values.several or any(map(_holds_several, listed)):
            yield self._several()
        if link.group and not self._questions.standard.graph.is_one_per_case(variable.node):
            yield ValueRow("Record group", link.group, ask=lambda questions: questions.group(link))
        for condition in link.when:
            yield ValueRow(
                "Only where", str(condition), ask=lambda questions: questions.condition(link), is_cell=True
            )
        strays = self._stray_numbers(listed) if link.status != Status.REVIEW else []
        yield from map(self._strays, strays)
        asked = {cell.raw for group in strays for cell in group}
        # Their parts settle those that hold several.
        cells = [self._cell(cell, cell.raw in asked) for cell in sorted(listed, key=_holds_several)]
        if variable.is_numeric:
            cells.sort(key=lambda item: (item.status is None, item.value != _WAITS))
        if link.status == Status.REVIEW:  # Its cells are not worth settling until it is.
            cells = [item._replace(status=None) for item in cells]
        yield from cells
        if counts_days or not listed:
            pairs = preview(link, variable, self._cells, mapping, _PREVIEWED)
            unlisted = dict.fromkeys(pair for pair in pairs if pair[0] not in self._mappings)
            yield from (ValueRow(before, after, is_cell=True) for before, after in unlisted)

    def _formula(self, formula: str) -> ValueRow:
        link = self._link
        yes, no = (self._questions.feeding(link, feeds=feeds) for feeds in (True, False))
        ask = partial(formula_question, name=link.column.name, target=link.target, text=formula)
        return ValueRow(
            "Formula", shown_formula(formula), link.status, link.reason, (yes,), (no,), ask, link.decided_by
        )

    def _also_feeds(self) -> ValueRow:
        link = self._link
        yes, no = (self._questions.feeding(link, feeds=feeds) for feeds in (True, False))
        question = Question(
            f"Does {link.column} also feed {link.target}?", [choice("Yes", yes), choice("No", no)]
        )
        return ValueRow(
            "Also feeds",
            link.target,
            link.status,
            link.reason,
            (yes,),
            (no,),
            lambda _: question,
            link.decided_by,
        )

    def _identifying(self, held: str) -> ValueRow:
        column = self._link.column
        drop = *self._questions.leaving_out(column), ShareDecision(column, on=False)
        choices = [
            choice("Leave the column out", *drop),
            choice("Let it through: it may be shared", ShareDecision(column)),
        ]
        question = Question(f"{self._link.column} may identify people", choices)
        if held:
            reason = f"it may identify people ({held})"
            return ValueRow("Identifying", "held back", Status.REVIEW, reason, (), drop, lambda _: question)
        return ValueRow(
            "Identifying", "let through", Status.MATCHED, "", (), drop, lambda _: question, DecidedBy.PERSON
        )

    def _settles_private_cells(self) -> bool:
        decided = (
            cell for cell in self._link.values.cells if cell.value and cell.decided_by != DecidedBy.MODEL
        )
        return any(
            may_identify(cell, self._variable, self._cells.columns[self._link.column]) for cell in decided
        )

    def _private_cells(self) -> ValueRow:
        choices = [choice("Let them through: they may be shared", ShareDecision(self._link.column))]
        question = Question(f"Some cells of {self._link.column} may identify people", choices)
        return ValueRow("Identifying", "some cells stay out of SSSOM and bdi-kit", ask=lambda _: question)

    def _unit(self) -> ValueRow:
        values, own = self._link.values, self._variable.unit
        known = values.date_order if values.unit == DATE else values.unit
        accept = (confirming_unit(self._link),) if known else ()
        return ValueRow(
            "Unit",
            unit_in_words(values, self._variable) or ("not set" if own else f"numbers {AS_THEY_ARE}"),
            values.status,
            values.reason,
            accept,
            (),
            self._ask_unit,
            values.decided_by,
        )

    def _ask_unit(self, questions: Questions) -> Question:
        link = self._link
        units = {unit: unit for unit in link.values.unit_choices(self._variable) if unit != DATE}
        marks = [link.values.decimal_mark]
        if any(map(_FITS_EITHER_MARK.fullmatch, self._cells.counts(link.column))):
            marks = list(DECIMAL_MARKS)
        answers = {
            UnitDecision(link.column, link.target, unit, mark): f"{name}, {DECIMAL_MARKS[mark]}"
            if len(marks) > 1
            else name
            for unit, name in (
                units or {"": f"{'numbers' if self._variable.is_numeric else 'cells'} {AS_THEY_ARE}"}
            ).items()
            for mark in marks
        }
        if DATE in self._variable.unit_choices:
            answers |= {
                UnitDecision(link.column, link.target, DATE, None, order): f"dates: {ORDER_NAMES[order]}"
                for order in ORDERS
            }

        def offer(answer: UnitDecision) -> Choice:
            tried = replace(link, values=with_unit(link.values, answer))
            pairs = preview(tried, self._variable, self._cells, questions.mapping, 3)
            detail = ",  ".join(f"{before} → {after or '?'}" for before, after in pairs)
            return choice(answers[answer], answer, detail=detail)

        current = confirming_unit(link)
        choices = [*map(offer, sorted(answers, key=lambda answer: answer != current))]
        hint = link.values.reason if link.values.status == Status.REVIEW else self._variable.description
        return Question(f"The unit of {link.column}", choices, hint=hint, shows_cells=True)

    def _index_date(self) -> ValueRow:
        index = self._questions.mapping.index_date
        item = ValueRow(
            "Index date", "not set", Status.REVIEW, "days are counted from it", ask=Questions.index_date
        )
        if not index:
            return item
        if index.confirmed:
            return item._replace(value=str(index.column), status=Status.MATCHED, decided_by=DecidedBy.PERSON)
        return item._replace(
            value=str(index.column), accept=self._questions.as_index_date(index.column).decisions
        )

    def _site(self) -> ValueRow:
        site = self._questions.mapping.site
        item = ValueRow(
            "Cohort's site", "not set", None, "it gives some cells their meaning", ask=Questions.site
        )
        if not site:
            return item
        status = Status.MATCHED if site.confirmed else Status.REVIEW
        return item._replace(value=site.name, status=status, accept=(SiteDecision(site.name),))

    def _several(self) -> ValueRow:
        rules = _SEVERAL | {rule: text for rule, text in _COMBINED.items() if self._variable.is_numeric}
        choices = [
            choice(rule, SeveralDecision(self._link.column, self._link.target, rule), detail=text)
            for rule, text in rules.items()
        ]
        question = Question("What becomes of a cell that holds several values?", choices)
        item = ValueRow(
            "Several values",
            "not set",
            Status.REVIEW,
            "some cells hold several values",
            ask=lambda _: question,
        )
        several = self._link.values.several
        return (
            item._replace(value=several, status=Status.MATCHED, decided_by=DecidedBy.PERSON)
            if several
            else item
        )

    def _stray_numbers(self, listed: Sequence[ListedCell]) -> list[list[ListedCell]]:
        """The numbers that cannot be written, such as those out of range, where several share a reason."""
        by_reason, mark = defaultdict(list), self._link.values.decimal_mark
        has_unit = self._link.values.unit or self._link.values.unit_column or not self._variable.unit
        for cell in listed if self._variable.is_numeric and has_unit else ():
            is_stray = cell.status == Status.REVIEW and not (cell.values or cell.waits_for)
            if is_stray and parse_number(cell.raw, mark) is not None:
                by_reason[cell.reason].append(cell)
        return [group for group in by_reason.values() if group[1:]]

    def _strays(self, cells: Sequence[ListedCell]) -> ValueRow:
        emptied, reason = tuple(self._giving(cell, None) for cell in cells), cells[0].reason
        choices = [
            choice("Leave them all empty", *emptied, detail=", ".join(c.raw for c in cells[:_PREVIEWED]))
        ]
        if self._link.values.unit_choices(self._variable)[1:]:
            choices.append(Choice("Choose another unit", then=partial(self._ask_unit, self._questions)))
        hint = "To correct one of them, press enter on its own row."
        question = Question(
            f"{len(cells):,} numbers do not fit {self._variable.name}", choices, hint=hint, shows_cells=True
        )
        rows = sum(cell.rows for cell in cells)
        return ValueRow(
            "Do not fit",
            f"{len(cells):,} numbers",
            Status.REVIEW,
            reason,
            (),
            emptied,
            lambda _: question,
            rows=rows,
        )

    def _cell(self, cell: ListedCell, is_asked: bool) -> ValueRow:
        mapping, value = self._mappings.get(cell.raw), as_text(cell.values)
        plain = not mapping and cell.status != Status.REVIEW  # Such as a number, which is only converted.
        accept = (self._giving(cell, value),) if len(cell.values) == 1 and not plain else ()
        site = self._questions.mapping.site
        waits = (
            is_asked
            or (_holds_several(cell) and not self._link.values.several)
            or (cell.waits_for == Setting.SITE and site and not site.confirmed)
        )  # On a setting, which settles all such cells at once.
        return ValueRow(
            with_codebook_label(cell.raw, self._cells.columns[self._link.column]),
            self._labelled.get(value, value) or (_WAITS if waits else ""),
            None if plain or waits else cell.status,
            cell.reason,
            accept,
            (self._giving(cell, None),),
            partial(self._ask_cell, cell),
            mapping.decided_by if mapping else DecidedBy.MODEL,
            cell.confidence if mapping else None,
            cell.rows,
            is_cell=True,
        )

    def _ask_cell(self, cell: ListedCell, questions: Questions) -> Question:
        variable, values = self._variable, permitted(self._variable)

        def giving(value: str) -> Choice:
            return choice(value, self._giving(cell, value), detail=values.get(value, ""))

        def typed(text: str) -> Choice:
            constant_values(text, variable)
            return giving(text)

        likely = [*map(str, cell.values), *(value for value, _ in cell.candidates)]
        choices = [giving(value) for value in dict.fromkeys((*likely, *values)) if value in values]
        choices.insert(min(len(choices), len({*likely})), choice("Leave empty", self._giving(cell, None)))
        unit = variable.unit
        question = Question(
            f"{cell.raw} → {variable.name}{f', in {unit}' if unit else ''}",
            choices,
            typed if variable.is_numeric else None,
            hint=variable.description,
            shows_cells=True,
        )
        return as_concept_question(question, questions.standard, variable, giving, likely)


def _holds_several(cell: ListedCell) -> bool:
    return cell.status == Status.REVIEW and cell.waits_for == Setting.SEVERAL

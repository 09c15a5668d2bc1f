"""A mapping's questions in plain words, each with the answers that it takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from textwrap import shorten

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.units import DATE
from ssm_local.clinician.public import Public, unit_reason
from ssm_local.clinician.record import RIGHT, Answer
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    Cell,
    CellDecision,
    ColumnDecision,
    FormulaDecision,
    IndexDateDecision,
    LinkDecision,
    SeveralDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.decisions.describe import DECIMAL_MARKS
from ssm_local.decisions.link_decisions import confirming_unit
from ssm_local.decisions.outdated import spelt_out
from ssm_local.harmonize.findings import conditions_of, shown_formula
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.held_back import held_back_as
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.plan import Plan
from ssm_local.matching.result import ColumnMatch
from ssm_local.review.questions import ORDER_NAMES, permitted
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.case_keys import key_like
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey
from ssm_local.values.categories.icdo import primary_sites
from ssm_local.values.listing import ListedCell, list_cells
from ssm_local.values.value_map import CellMapping, Setting, Several

NO_MATCH, LEAVE_EMPTY = "Leave this column out", "Leave it empty"
_EXAMPLES = 6
_SEVERAL = {
    "Keep each of the values": Several.SPLIT,
    "Keep the first": Several.FIRST,
    "Leave such cells empty": Several.OMIT,
}
_COMBINED = {"Keep the largest": Several.MAX, "Keep the smallest": Several.MIN, "Average": Several.MEAN}

Options = dict[str, tuple[Answer, ...]]


class Standing(StrEnum):
    """In the order of the rows."""

    DOUBTFUL = "Please answer"
    DEPENDENT = "If the column is right"  # A doubt on a cell or a unit, whose column is in doubt too.
    LIKELY = "Probably right"
    LEFT_OUT = "No match found"
    DECIDED = "Already decided"


@dataclass(frozen=True)
class Row:
    standing: Standing
    question: str
    column: ColumnKey | None
    proposal: str
    options: Options
    meaning: str = ""  # Of the proposal.
    cell: str = ""
    examples: str = ""
    reason: str = ""
    other: ColumnDecision | CellDecision | None = None
    likely: Sequence[str] = ()  # The other answers to offer first,
    possible: Sequence[str] = field(default=(), repr=False)  # and all of them.


def rows_of(plan: Plan, matches: Sequence[ColumnMatch]) -> list[Row]:
    """The doubtful ones first, with cells after the weightier questions. Otherwise in the table's order."""

    def place(row: Row) -> tuple[int, bool]:
        return list(Standing).index(row.standing), row.standing == Standing.DOUBTFUL and bool(row.cell)

    asker = _Asker(plan, matches)
    return sorted((*asker.settings(), *asker.columns()), key=place)


def plain_name(variable: Variable) -> str:
    name = variable.label or variable.name.replace("_", " ")
    return name[:1].upper() + name[1:]


def _as_option(variable: Variable) -> str:
    about = shorten(re.split(r"(?<=\.) ", variable.description, maxsplit=1)[0], 110, placeholder="…")
    return f"{': '.join(filter(None, (plain_name(variable)[:80], about)))} [{variable.id}]"


def _standing(status: Status, by: DecidedBy) -> Standing:
    if status == Status.REVIEW:
        return Standing.DOUBTFUL
    return Standing.LIKELY if by == DecidedBy.MODEL else Standing.DECIDED


class _Asker:
    def __init__(self, plan: Plan, matches: Sequence[ColumnMatch]) -> None:
        self._plan, self._mapping, self._standard = plan, plan.mapping, plan.standard
        self._cells, self._public = plan.cells, Public(plan)
        self._matches = {match.key: match for match in matches}
        self._examples, self._values = cache(self._examples_of), cache(self._values_of)

    def settings(self) -> Iterator[Row]:
        """Those of the whole table that nobody has confirmed."""
        key, index, site = self._mapping.case_key, self._mapping.index_date, self._mapping.site
        columns, case_id = self._cells.base.columns, self._standard.roles.case_id
        if key and not key.confirmed and key.column in columns:
            keys: Options = {
                str(c): (CaseKeyDecision(c), *([ColumnDecision(c, case_id)] if case_id else []))
                for c in (key.column, *key_like(columns))
                if c.part == key.column.part
            }
            yield self._setting("Which column identifies the patient?", key.column, str(key.column), keys)
        if index and not index.confirmed and index.column in columns:
            dated = (c for c in columns if self._cells.profile(c).kind == Kind.DATE)
            dates: Options = {str(c): (IndexDateDecision(c),) for c in (index.column, *dated)}
            yield self._setting("From which date are days counted?", index.column, str(index.column), dates)
        if site and not site.confirmed:
            sites: Options = {
                n: (SiteDecision(n),) for n in (site.name, *sorted({*primary_sites().values()}))
            }
            sites["No one site"] = (SiteDecision(None),)
            yield self._setting("What is the cohort's primary site?", None, site.name, sites)

    def _setting(self, question: str, column: ColumnKey | None, proposal: str, options: Options) -> Row:
        return Row(Standing.DOUBTFUL, question, column, proposal, {RIGHT: options.pop(proposal), **options})

    def columns(self) -> Iterator[Row]:
        links: dict[ColumnKey, list[Link]] = {}
        for link in self._mapping.links:
            links.setdefault(link.column, []).append(link)
        refused, keys = {each.column: each.decided_by for each in self._mapping.no_match}, self._mapping.keys
        for column in self._cells.columns:
            known = [link for link in links.get(column, ()) if self._standard.find(link.target)]
            own = next((link for link in known if not link.follows), None)
            if column in self._cells.sources:
                yield from map(self._formula, known)
            elif own or column not in keys:
                yield self._column(column, own, refused.get(column))
            for link in known:
                if own and link is not own and (link.status, own.status) == (Status.REVIEW, Status.MATCHED):
                    yield self._also_feeds(link, own)
                if link is own or link.status == Status.MATCHED:
                    yield from self._of_link(link, own if link.follows else None)

    def _column(self, column: ColumnKey, link: Link | None, refused_by: DecidedBy | None) -> Row:
        match, other = self._matches.get(column), ColumnDecision(column, None)
        targets = [each.target for each in match.candidates] if match else []
        found = (self._standard.find(target) for target in targets if not link or target != link.target)
        row = Row(
            {None: Standing.DOUBTFUL, DecidedBy.MODEL: Standing.LEFT_OUT}.get(refused_by, Standing.DECIDED),
            "What does this column hold?",
            column,
            NO_MATCH,
            {RIGHT: (other,)},
            examples=self._examples(column),
            reason=f"it seems to hold: {match.concept}" if match and match.concept else "",
            other=other,
            likely=[_as_option(variable) for variable in found if variable],
        )
        if not link:
            return row
        options: Options = {RIGHT: (ColumnDecision(column, link.target),), NO_MATCH: (other,)}
        return replace(self._about(link, row.question, options), other=other, likely=row.likely)

    def _about(self, link: Link, question: str, options: Options) -> Row:
        variable = self._standard.variable(link.target)
        beside = [c.value for c in self._mapping.constants if link.group and c.group == link.group]
        notes = (", ".join(filter(None, beside)), link.when and f"only where {conditions_of(link)}")
        return Row(
            _standing(link.status, link.decided_by),
            question,
            link.column,
            "; ".join((f"{plain_name(variable)} [{variable.id}]", *(note for note in notes if note))),
            options,
            variable.description,
            examples=self._examples(link.column),
            reason=link.reason,
        )

    def _also_feeds(self, link: Link, own: Link) -> Row:
        yes, no = (LinkDecision(link.column, link.target, own.target, on) for on in (True, False))
        return self._about(link, "Does this column also give this?", {RIGHT: (yes,), "It does not": (no,)})

    def _formula(self, link: Link) -> Row:
        formula = next(each.formula for each in self._mapping.derived if each.column == link.column)
        yes, no = (FormulaDecision(link.column.name, text, link.target) for text in ("", None))
        question = f"Can this be worked out as {shown_formula(formula)}?"
        return self._about(link, question, {RIGHT: (yes,), NO_MATCH: (no,)})

    def _of_link(self, link: Link, leader: Link | None) -> Iterator[Row]:
        """A link that follows another asks only what the answers on that one would leave open."""
        variable, values = self._standard.variable(link.target), link.values
        if link.target == self._standard.roles.case_id:
            return
        if held_back_as(link, self._mapping, variable, self._cells):
            return
        listed = list_cells(self._cells.counts(link.column), replace(values, status=Status.MATCHED), variable)
        rows = [self._unit(link, variable)] if values.unit or values.status == Status.REVIEW else []
        several = {cell.raw for cell in listed if cell.waits_for == Setting.SEVERAL}
        if several and not values.several:
            rules = _SEVERAL | (_COMBINED if variable.is_numeric else {})
            options: Options = {n: (SeveralDecision(link.column, link.target, r),) for n, r in rules.items()}
            question = f"Some cells hold several values of {plain_name(variable)}. What becomes of them?"
            rows.append(Row(Standing.DOUBTFUL, question, link.column, "", options))
        mapped = {cell.raw: cell for cell in values.cells}
        led = {cell.raw for cell in leader.values.cells if cell.status == Status.REVIEW} if leader else set()
        for cell in listed:
            given = mapped.get(cell.raw) or CellMapping(cell.raw, as_text(cell.values), cell.status)
            is_asked = cell.raw in mapped or cell.status == Status.REVIEW
            if is_asked and cell.raw not in several and cell.raw not in led:
                rows += [self._cell(link, cell, given)] if self._public.shows_value(link, given) else []
        for row in (row for row in rows if not leader or row.standing == Standing.DOUBTFUL):
            depends = row.standing == Standing.DOUBTFUL and link.status == Status.REVIEW
            yield replace(row, standing=Standing.DEPENDENT) if depends else row

    def _unit(self, link: Link, variable: Variable) -> Row:
        values, about = link.values, (link.column, link.target)
        is_unclear = self._cells.profile(link.column).ambiguous_mark
        marks = DECIMAL_MARKS if is_unclear else {values.decimal_mark: ""}
        units = [unit for unit in values.unit_choices(variable) if unit != DATE] or [""]
        options: Options = {
            ", ".join(filter(None, (unit or "As they are", name))): (UnitDecision(*about, unit, mark),)
            for unit in units
            for mark, name in marks.items()
        }
        if DATE in variable.unit_choices:
            dates: Options = {
                f"Dates: {ORDER_NAMES[order]}": (UnitDecision(*about, DATE, None, order),) for order in ORDERS
            }
            options = dates if values.unit == DATE else options | dates
        proposal = next((name for name, each in options.items() if each == (confirming_unit(link),)), "")
        proposal = proposal or ("" if values.unit == DATE else values.unit or "")
        return Row(
            _standing(values.status, values.decided_by),
            "How are the dates written?" if values.unit == DATE else "In which unit are the numbers?",
            link.column,
            proposal,
            ({RIGHT: (confirming_unit(link),)} if proposal else {}) | options,
            f"For {plain_name(variable)}{f', which is in {variable.unit}' if variable.unit else ''}.",
            examples=self._examples(link.column),
            reason=unit_reason(link),
        )

    def _cell(self, link: Link, cell: ListedCell, given: CellMapping) -> Row:
        variable, (spellings, possible) = self._standard.variable(link.target), self._values(link.target)
        empty, value = CellDecision(link.column, link.target, Cell(cell.raw), None), as_text(cell.values)
        spelt = spellings.get(value, value)
        options: Options = {LEAVE_EMPTY: (empty,)}
        if len(cell.values) == 1 or not (value or cell.status == Status.REVIEW):
            options = {
                RIGHT: (CellDecision(empty.column, empty.target, empty.cell, spelt or None),)
            } | options
        unit = variable.unit if variable.is_numeric else ""
        return Row(
            _standing(cell.status, given.decided_by),
            f"What does this cell mean, as {plain_name(variable)}?",
            link.column,
            f"{spelt} {unit}".strip() if value else LEAVE_EMPTY if RIGHT in options else "",
            options,
            next((each.definition for each in variable.values if each.value == value), "")
            or ("You may type a number, with its unit." if unit else ""),
            self._public.spelt(link.column, cell.raw),
            f"in {cell.rows:,} {'row' if cell.rows == 1 else 'rows'}" if cell.rows else "",
            cell.reason,
            empty,
            [spellings[name] for name, _ in cell.candidates if name in spellings],
            possible,
        )

    def _values_of(self, target: str) -> tuple[dict[str, str], tuple[str, ...]]:
        """Each permissible value as it is offered, and all of those in order."""
        variable = self._standard.variable(target)
        labelled = {each.value: spelt_out(each) for each in variable.values}
        spellings = {value: labelled.get(value, value) for value in permitted(variable)}
        return spellings, tuple(sorted(spellings.values(), key=str.casefold))

    def _examples_of(self, column: ColumnKey) -> str:
        profile = self._cells.profile(column)
        shown = [cell for cell, _ in profile.frequent[: 5 * _EXAMPLES] if self._public.shows(column, cell)]
        if profile.kind == Kind.DATE or profile.sensitive == "date":
            return "(dates)"
        if len(shown) < profile.distinct and profile.numbers and self._public.is_open(column):
            size = None if 1900 <= profile.numbers.median <= 2100 else self._public.size_of(column)  # Years.
            return "(numbers, typically {:,g} to {:,g})".format(*size) if size else "(numbers)"
        if not shown:
            return "(not shown)" if profile.distinct else "(empty)"
        examples = [self._public.spelt(column, cell) for cell in shown[:_EXAMPLES]]
        return "; ".join([*examples, *["…"] * (len(examples) < profile.distinct)])

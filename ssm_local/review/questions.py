"""The questions about a mapping as a whole."""

from collections.abc import Callable, Iterable

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.missing import absence
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import (
    CarryDecision,
    CaseKeyDecision,
    Cell,
    ColumnDecision,
    ConditionDecision,
    ConstantDecision,
    Decision,
    FormulaDecision,
    GeneratedIdsDecision,
    GroupDecision,
    IndexDateDecision,
    JoinDecision,
    LabelDecision,
    LinkDecision,
    RecordPerRowDecision,
    SiteDecision,
)
from ssm_local.harmonize.converting import constant_values
from ssm_local.mapping.mapping import GENERATED, Link
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.required import not_reported
from ssm_local.review.concept_ids import as_concept_question
from ssm_local.review.question import Choice, Question, choice
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.profile.case_keys import key_like
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey, in_part
from ssm_local.values.categories.icdo import primary_sites

ORDER_NAMES = {"ymd": "year, month, day", "dmy": "day, month, year", "mdy": "month, day, year"}


def permitted(variable: Variable) -> dict[str, str]:
    """The values that may be written, with their definitions. Empty for a variable that takes any."""
    if variable.type == ValueType.BOOLEAN:
        return {"true": "", "false": ""}
    return {value.value: value.label or value.definition for value in variable.values if not value.retired}


class Questions:
    def __init__(self, plan: Plan) -> None:
        self.proposer, self.mapping, self.targets = plan.proposer, plan.mapping, plan.targets
        self.standard, self.cells = plan.standard, plan.cells

    def feeding(self, link: Link, *, feeds: bool, once: bool = False) -> Decision:
        """The decision that confirms or drops a link. With `once`, later files are not given it."""
        if derived := next((each for each in self.mapping.derived if each.column == link.column), None):
            return FormulaDecision(link.column.name, derived.formula if feeds else None, link.target)
        own = self.targets.get(link.column)
        if own in (None, link.target):
            return ColumnDecision(link.column, link.target if feeds else None, once)
        return LinkDecision(link.column, link.target, own or "", feeds)

    def leaving_out(self, column: ColumnKey) -> list[Decision]:
        dropped = (
            FormulaDecision(column.name, None)
            if self.mapping.is_derived(column)
            else ColumnDecision(column, None)
        )
        return [dropped, *([CarryDecision(column, on=False)] if column in self.mapping.carry else [])]

    def case_key(self) -> Question:
        cells, named, key = self.cells.base, key_like(self.cells.columns), self.mapping.case_key

        def rank(column: ColumnKey) -> tuple[bool, bool, bool, int]:
            return (
                not key or column != key.column,
                column not in named,
                cells.profile(column).kind != Kind.IDENTIFIER,
                -cells.profile(column).distinct,
            )

        def as_key(column: ColumnKey) -> Choice:
            profile = cells.profile(column)
            detail = f"{profile.distinct:,} distinct in {profile.rows:,} rows"
            decisions: list[Decision] = [CaseKeyDecision(column)]
            decisions += [GeneratedIdsDecision(on=False)] if key and key.column == GENERATED else []
            if case_id := self.standard.roles.case_id:
                decisions.append(ColumnDecision(column, case_id))
            warning = f"; looks like a {profile.sensitive}" if profile.sensitive else ""
            return choice(str(column), *decisions, detail=detail + warning)

        choices = [*map(as_key, sorted(cells.columns, key=rank))]
        if not cells.table.parts:
            choices.append(
                choice("None: number the rows", GeneratedIdsDecision(), detail="each row is a patient")
            )
        return Question("Which column identifies the patient?", choices)

    def join(self, part: str) -> Question:
        keys, named = self.mapping.keys, key_like(self.cells.columns)
        columns = sorted(
            (c for c in self.cells.base.columns if c.part == part),
            key=lambda c: (c not in keys, c not in named),
        )
        return Question(
            f"Which column of {part} identifies the patient?",
            [choice(c.header, JoinDecision(c)) for c in columns],
        )

    def index_date(self) -> Question:
        cells, index = self.cells.base, self.mapping.index_date
        dated = [
            column
            for column in cells.columns
            if cells.profile(column).kind == Kind.DATE or cells.profile(column).sensitive == "date"
        ]
        if not dated:
            raise SsmError("The table has no column of dates.")
        dated.sort(key=lambda column: not index or column != index.column)
        return Question("From which date are days counted?", [*map(self.as_index_date, dated)])

    def as_index_date(self, column: ColumnKey) -> Choice:
        def answer() -> Question:
            orders = [choice(ORDER_NAMES[order], IndexDateDecision(column, order)) for order in ORDERS]
            return Question(f"In which order are the dates of {column}?", orders)

        decision = IndexDateDecision(column)
        index = self.proposer.with_index_date(self.proposer.empty(), column).index_date
        return (
            choice(str(column), decision) if index and index.date_order else Choice(str(column), then=answer)
        )

    def site(self) -> Question:
        current = self.mapping.site and self.mapping.site.name
        names = sorted({*primary_sites().values()}, key=lambda name: (name != current, name))
        choices = [choice(name, SiteDecision(name)) for name in names]
        choices.append(choice("No one site", SiteDecision(None), detail="the cohort spans several"))
        return Question("What is the cohort's primary site?", choices)

    def constant(self, target: str, group: str = "") -> Question:
        standard = self.standard
        if not (variable := standard.find(target)):
            remove = choice("Remove the constant", ConstantDecision(target, group, None))
            return Question(f"{standard.name} no longer has {target}", [remove])

        def giving(value: str | None) -> Decision:
            return ConstantDecision(variable.id, group, value)

        def typed(text: str) -> Choice:
            constant_values(text, variable)
            return choice(text, giving(text))

        values = permitted(variable)
        harmless_first = sorted(
            values, key=lambda value: (value != variable.not_reported, not absence(value))
        )
        choices = [choice(value, giving(value), detail=values[value]) for value in harmless_first]
        if variable.required and standard.graph.is_nullable(variable.node, variable.name):
            choices.insert(0, choice("Null", giving(""), detail="the standard permits it"))
        if any((given.target, given.group) == (variable.id, group) for given in self.mapping.constants):
            choices.insert(0, choice("Remove the constant", giving(None)))
        title = f"{variable.id}{f' ({group})' if group else ''}, wherever no cell gives it"
        question = Question(title, choices, None if values else typed, hint=variable.description)
        likely = [c.value for c in self.mapping.constants if (c.target, c.group) == (variable.id, group)]
        return as_concept_question(question, standard, variable, typed, likely)

    def not_reported(self) -> Choice:
        decisions = [
            ConstantDecision(c.target, c.group, c.value) for c in not_reported(self.mapping, self.standard)
        ]
        names = ", ".join(decision.target.rpartition(".")[2] for decision in decisions)
        return choice(
            "Say Not Reported in every required variable that has no value", *decisions, detail=names
        )

    def record_per_row(self) -> Question:
        fed = dict.fromkeys((link.column.part, link.node) for link in self.mapping.links)
        repeating = [
            in_part(part, node) for part, node in fed if not self.standard.graph.is_one_per_case(node)
        ]
        choices = [
            *map(self.as_record_per_row, repeating),
            Choice("Say what tells a case's rows apart", then=self.labels),
        ]
        return Question("Of which node is each row a record?", choices)

    def labels(self) -> Question:
        chosen = self.mapping.identified_by
        columns = [
            c
            for c in self.cells.base.columns
            if c not in self.mapping.keys and not self.cells.profile(c).sensitive
        ]
        choices = [
            choice(
                f"No longer {column}" if column in chosen else str(column),
                LabelDecision(column, column not in chosen),
            )
            for column in sorted(dict.fromkeys((*chosen, *columns)), key=lambda column: column not in chosen)
        ]
        hint = (
            "Its cell goes into each record's identifier, in place of the day. A visit's name "
            "will do, and no result."
        )
        return Question("Which column tells a case's rows apart?", choices, hint=hint)

    def as_record_per_row(self, entry: str) -> Choice:
        on, (part, _, node) = entry not in self.mapping.record_per_row, entry.rpartition(": ")
        label = f"Make each row one {node} record" if on else f"Go back to one {node} record for each case"
        return choice(in_part(part, label), RecordPerRowDecision(entry, on, stable_ids=True))

    def group(self, link: Link) -> Question:
        def joining(group: str) -> Choice:
            return choice(group or "No group", GroupDecision(link.column, link.target, group))

        node = link.target.partition(".")[0]
        groups = [other.group for other in self.mapping.links if other.target.startswith(f"{node}.")]
        names = dict.fromkeys((*groups, "", str(link.column)))
        hint = f"The columns and constants of a group make one {node} record. Type a name for a new group."
        return Question(f"The record group of {link.column}", [*map(joining, names)], joining, hint=hint)

    def condition(self, link: Link) -> Question:
        cells = self.cells

        def on_cell_of(other: ColumnKey) -> Callable[[], Question]:
            chosen = {
                cell for condition in link.when if condition.column == other for cell in condition.cells
            }
            return lambda: Question(
                f"Feed {link.target} only where {other} is",
                [
                    choice(
                        f"No longer {cell}" if cell in chosen else cell,
                        ConditionDecision(link.column, link.target, other, Cell(cell), cell not in chosen),
                        detail=f"{rows:,} rows",
                    )
                    for cell, rows in cells.profile(other).frequent
                ],
                shows_cells=True,
            )

        used = [condition.column for condition in link.when]
        others: Iterable[ColumnKey] = (
            column
            for column in cells.columns
            if column != link.column
            and column.part == link.column.part
            and column in cells.base.columns
            and 0 < cells.profile(column).distinct <= 30
        )
        choices = [
            Choice(str(other), self.targets.get(other) or "", then=on_cell_of(other))
            for other in sorted(others, key=lambda column: column not in used)
        ]
        return Question(f"Which column tells where {link.column} feeds {link.target}?", choices)

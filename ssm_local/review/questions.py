"""A mapping in the making, and the questions about it as a whole."""

from collections.abc import Callable, Iterable
from collections.abc import Mapping as Lookup
from dataclasses import dataclass

from ssm_local.cells.dates import ORDERS
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import YES, Decision, Topic
from ssm_local.decisions.options import with_not_reported
from ssm_local.harmonize.converting import constant_values
from ssm_local.mapping.mapping import CASE_ID, Link, Mapping
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.roles import key_like
from ssm_local.review.question import Choice, Question, choice
from ssm_local.standards.graph import is_nullable, is_one_per_case
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey
from ssm_local.values.categories.icdo import primary_sites

ORDER_NAMES = {"ymd": "year, month, day", "dmy": "day, month, year", "mdy": "month, day, year"}


def permitted(variable: Variable) -> dict[str, str]:
    """The values that may be written, with their definitions. Empty for a variable that takes any."""
    if variable.type == ValueType.BOOLEAN:
        return {"true": "", "false": ""}
    return {value.value: value.label or value.definition for value in variable.values if not value.retired}


def switch(decision: Decision, *, on: bool) -> Decision:
    return decision._replace(answer=YES if on else None)


@dataclass(frozen=True)
class Draft:
    proposer: Proposer
    mapping: Mapping
    targets: Lookup[ColumnKey, str | None]  # Each settled column's own variable.

    def feeding(self, link: Link, *, feeds: bool) -> Decision:
        """The decision that confirms or drops a link."""
        own = self.targets.get(link.column)
        if own in (None, link.target):
            return Decision(Topic.COLUMN, link.target if feeds else None, link.column)
        return switch(Decision(Topic.LINK, None, link.column, link.target, own or ""), on=feeds)

    def case_key(self) -> Question:
        cells, named, key = self.proposer.cells, key_like(self.proposer.cells.columns), self.mapping.case_key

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
            decisions = [Decision(Topic.CASE_KEY, other=column)]
            if self.proposer.standard.find(CASE_ID):
                decisions.append(Decision(Topic.COLUMN, CASE_ID, column))
            warning = f"; looks like a {profile.sensitive}" if profile.sensitive else ""
            return choice(str(column), *decisions, detail=detail + warning)

        return Question(
            "Which column identifies the patient?", [*map(as_key, sorted(cells.columns, key=rank))]
        )

    def index_date(self) -> Question:
        cells, index = self.proposer.cells, self.mapping.index_date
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
            orders = [choice(ORDER_NAMES[order], decision._replace(answer=order)) for order in ORDERS]
            return Question(f"In which order are the dates of {column}?", orders)

        decision = Decision(Topic.INDEX_DATE, other=column)
        index = self.proposer.with_index_date(self.proposer.empty(), column).index_date
        return (
            choice(str(column), decision) if index and index.date_order else Choice(str(column), then=answer)
        )

    def site(self) -> Question:
        current = self.mapping.site and self.mapping.site.name
        names = sorted({*primary_sites().values()}, key=lambda name: (name != current, name))
        choices = [choice(name, Decision(Topic.SITE, name)) for name in names]
        choices.append(choice("No one site", Decision(Topic.SITE), detail="the cohort spans several"))
        return Question("What is the cohort's primary site?", choices)

    def constant(self, target: str, group: str = "") -> Question:
        standard = self.proposer.standard
        if not (variable := standard.find(target)):
            remove = choice("Remove the constant", Decision(Topic.CONSTANT, target=target, item=group))
            return Question(f"{standard.name} no longer has {target}", [remove])

        def giving(value: str | None) -> Decision:
            return Decision(Topic.CONSTANT, value, target=variable.id, item=group)

        def typed(text: str) -> Choice:
            constant_values(text, variable)
            return choice(text, giving(text))

        values = permitted(variable)
        choices = [choice(value, giving(value), detail=definition) for value, definition in values.items()]
        if variable.required and is_nullable(standard, variable):
            choices.append(choice("Null", giving(""), detail="the GDC permits it"))
        if any((given.target, given.group) == (variable.id, group) for given in self.mapping.constants):
            choices.insert(0, choice("Remove the constant", giving(None)))
        title = f"{variable.id}{f' ({group})' if group else ''}, wherever no cell gives it"
        return Question(title, choices, None if values else typed, hint=variable.description)

    def not_reported(self) -> Choice:
        filled = with_not_reported(self.mapping, self.proposer.standard).constants
        decisions = [
            Decision(Topic.CONSTANT, constant.value, target=constant.target, item=constant.group)
            for constant in filled
            if constant not in self.mapping.constants
        ]
        names = ", ".join(decision.target.rpartition(".")[2] for decision in decisions)
        return choice(
            "Say Not Reported in every required variable that has no value", *decisions, detail=names
        )

    def record_per_row(self) -> Question:
        nodes = dict.fromkeys(link.target.partition(".")[0] for link in self.mapping.links)
        repeating = [node for node in nodes if not is_one_per_case(self.proposer.standard, node)]
        return Question("Of which node is each row a record?", [*map(self.as_record_per_row, repeating)])

    def as_record_per_row(self, node: str) -> Choice:
        on = node not in self.mapping.record_per_row
        label = f"Make each row one {node} record" if on else f"Go back to one {node} record for each case"
        return choice(label, switch(Decision(Topic.RECORD_PER_ROW, item=node), on=on))

    def group(self, link: Link) -> Question:
        def joining(group: str) -> Choice:
            return choice(group or "No group", Decision(Topic.GROUP, group or None, link.column, link.target))

        node = link.target.partition(".")[0]
        groups = [other.group for other in self.mapping.links if other.target.startswith(f"{node}.")]
        names = dict.fromkeys((*groups, "", str(link.column)))
        hint = f"The columns and constants of a group make one {node} record. Type a name for a new group."
        return Question(f"The record group of {link.column}", [*map(joining, names)], joining, hint=hint)

    def condition(self, link: Link) -> Question:
        cells = self.proposer.cells

        def on_cell_of(other: ColumnKey) -> Callable[[], Question]:
            chosen = {
                cell for condition in link.when if condition.column == other for cell in condition.cells
            }
            about = Decision(Topic.CONDITION, None, link.column, link.target, other=other)
            return lambda: Question(
                f"Feed {link.target} only where {other} is",
                [
                    choice(
                        f"No longer {cell}" if cell in chosen else cell,
                        switch(about._replace(cell=cell), on=cell not in chosen),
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
            if column != link.column and 0 < cells.profile(column).distinct <= 30
        )
        choices = [
            Choice(str(other), self.targets.get(other) or "", then=on_cell_of(other))
            for other in sorted(others, key=lambda column: column not in used)
        ]
        return Question(f"Which column tells where {link.column} feeds {link.target}?", choices)

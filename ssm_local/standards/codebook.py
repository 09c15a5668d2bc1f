"""A standard that describes the source: its labels go onto a table's columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.missing import MISSING_LABEL, absence, is_missing
from ssm_local.core.errors import SsmError
from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.assemble import Format
from ssm_local.standards.formats.redcap import YES_OR_NO, checkbox_column
from ssm_local.standards.standard import PermissibleValue, Standard, Variable
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.table import Column, ReadOptions, Table

_FORM_STATUS = tuple(
    PermissibleValue(str(code), label=label)
    for code, label in enumerate(("Incomplete", "Unverified", "Complete"))
)
_DESCRIBING = (
    "node", "description", "label", "values", "special_values", "cde_id", "missing_values", "decimal_mark",
    "date_format",
)  # fmt: skip


def describe(table: Table, codebook: Standard) -> Table:
    """The table with the codebook's labels, value labels and context on the columns that it names."""
    entries = _Entries(codebook)
    options = [entries.called(column.key.header) for column in table.columns]
    nodes = _likeliest_nodes(table, options)
    found = [_agreed([v for v in variables if v.node in nodes] or variables) for variables in options]
    if not any(found):
        raise SsmError(f"The codebook {codebook.name} ({codebook.format}) names no column of {table.name}.")
    columns = tuple(
        _described(column, variable, codebook) if variable else column
        for column, variable in zip(table.columns, found, strict=True)
    )
    note = f"The codebook describes {sum(map(bool, found)):,} of the {len(columns):,} columns."
    return replace(table, columns=columns).with_note(note)


def as_table(codebook: Standard) -> Table:
    """A column for each variable, in order, and no rows. `value_labels` hold every permissible value."""
    columns = []
    bare = name_columns([variable.name for variable in codebook.variables])
    for column, variable in zip(bare, codebook.variables, strict=True):
        described = _described(column, variable, codebook)
        listed = {value.value: value.value for value in variable.values}
        columns.append(replace(described, value_labels={**listed, **described.value_labels}))
    return Table(
        codebook.name, None, tuple(columns), ReadOptions(), lambda _: iter(()), (), codebook.notes, ()
    )


class _Entries:
    """The codebook's variables, under each header that a column of theirs may have."""

    def __init__(self, codebook: Standard) -> None:
        self._exact, self._loose, self._labelled, self._aliased = (
            defaultdict[str, list[Variable]](list) for _ in range(4)
        )
        for variable in (*codebook.variables, *_export_columns(codebook)):
            for name in {variable.name, variable.id}:
                self._exact[name].append(variable)
                self._loose[_loosely(name)].append(variable)
            if variable.label:
                self._labelled[variable.label].append(variable)
            for alias in variable.aliases:
                self._aliased[_loosely(alias)].append(variable)

    def called(self, header: str) -> list[Variable]:
        name = one_line(header)
        found = self._exact.get(name) or self._loose.get(_loosely(name)) or self._labelled.get(name)
        return found or self._aliased.get(_loosely(name), [])


def _loosely(name: str) -> str:
    """`Tumor Size` is `tumor_size`, but `q1_1` is not `q11`, nor `ER+` `ER-`."""
    return name.casefold().translate({ord(mark): "_" for mark in " ."})


def _export_columns(codebook: Standard) -> Iterator[Variable]:
    """The columns that REDCap makes of each checkbox and each form."""
    for variable in codebook.variables:
        for choice in variable.values if variable.is_array else ():
            question, answer = variable.label or variable.name, choice.label or choice.value
            name = checkbox_column(variable.name, choice.value)
            yield Variable(variable.node, name, values=YES_OR_NO, label=f"{question}: {answer}")
    if codebook.format == Format.REDCAP:
        for form in dict.fromkeys(variable.node for variable in codebook.variables):
            yield Variable(form, f"{form}_complete", values=_FORM_STATUS, label="Form status")


def _likeliest_nodes(table: Table, options: Sequence[Sequence[Variable]]) -> set[str]:
    """The node that the table is named after or, failing that, those that hold most of its columns."""
    held: dict[str, int] = defaultdict(int)
    for variables in options:
        for node in {variable.node for variable in variables}:
            held[node] += 1
    names = {letters(name) for name in (Path(table.name).stem, table.layout.sheet) if name}
    most = max(held.values(), default=0)
    return {node for node in held if letters(node) in names} or {n for n in held if held[n] == most}


def _agreed(variables: Sequence[Variable]) -> Variable | None:
    """What all the variables that a header may mean have in common."""
    if not variables:
        return None
    first, blank = variables[0], Variable("", "")
    differing = {
        part: getattr(blank, part)
        for part in _DESCRIBING
        if any(getattr(other, part) != getattr(first, part) for other in variables)
    }
    return replace(first, **differing, identifying=any(variable.identifying for variable in variables))


def _described(column: Column, variable: Variable, codebook: Standard) -> Column:
    labels = dict.fromkeys((variable.label, *column.labels, variable.description, variable.name))
    meanings = {v.value: v.label for v in (*variable.values, *variable.special_values) if v.label}
    for code in variable.missing_values:
        if not is_missing(code) and not (code in meanings and absence(meanings[code])):
            meanings[code] = MISSING_LABEL
    order = "".join(re.findall(r"%-?([dmy])", variable.date_format.replace("%Y", "%y")))
    context = (variable.node, codebook.node_descriptions.get(variable.node))
    return replace(
        column,
        labels=tuple(label for label in labels if label and label != column.key.header.strip()),
        cde_id=variable.cde_id or column.cde_id,
        value_labels={**column.value_labels, **meanings},
        identifying=variable.identifying,
        decimal_mark=variable.decimal_mark,
        date_order=order if order in ORDERS else "",
        context=": ".join(filter(None, context)),
    )

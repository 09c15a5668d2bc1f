"""A mapping in the formats that other tools read: SSSOM and bdi-kit's CSV."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Mapping as Lookup
from urllib.parse import quote

from ssm_local import __version__
from ssm_local.cells.missing import is_missing
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import delimited_field, delimited_text
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import conditions_of
from ssm_local.harmonize.harmonized_table import OutputColumn, as_text
from ssm_local.mapping.exchange_files import BY_MODEL, COLUMN, NO_TERM, VARIABLE
from ssm_local.mapping.mapping import GENERATED, Link, Mapping
from ssm_local.mapping.yaml_fields import dump
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.codes import combined, firsts_of
from ssm_local.tables.encoded import CodedColumn
from ssm_local.values.convert import convert
from ssm_local.values.value_map import CellMapping, ValueMap

_SSSOM_COLUMNS = (
    "subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification",
    "confidence", "comment",
)  # fmt: skip
_BDI_KIT_COLUMNS = ("source_attribute", "target_attribute", "source_value", "target_value", "similarity")
_HARMLESS = re.compile(r"[+-][\w +/-]*").fullmatch  # Such as `+ve`: no function, and no other file.


def _settled(mapping: Mapping, standard: Standard) -> Iterator[tuple[Link, list[CellMapping]]]:
    """Each link with the cells that have a value, or that a person has left empty."""
    for key in (mapping.case_key, *mapping.joins):
        if key and key.confirmed and key.column != GENERATED and standard.roles.case_id:
            yield Link(key.column, standard.roles.case_id, decided_by=key.decided_by), []
    for link in mapping.links:
        if (
            link.status == Status.MATCHED
            and standard.find(link.target)
            and not mapping.is_derived(link.column)
        ):
            cells = (cell for cell in link.values.cells if cell.status != Status.REVIEW)
            yield link, [cell for cell in cells if _value(cell) or cell.decided_by != DecidedBy.MODEL]


def _value(cell: CellMapping) -> str:
    return (cell.status == Status.MATCHED and cell.value) or ""


def bdi_kit_lookups(
    mapping: Mapping, cohort: Cohort, written: Lookup[str, OutputColumn]
) -> Iterator[tuple[Link, str, dict[str, str] | None]]:
    """Each link of categories, with its name in the harmonized table and the value of each cell there.

    bdi-kit looks up each cell alone. None stands for a column that it could not reproduce so.
    """
    settled = {
        (link.column, link.target): (link, cells) for link, cells in _settled(mapping, cohort.standard)
    }
    for name, column in written.items():
        if (feed := column.feed) and feed.variable.type in (ValueType.CATEGORY, ValueType.BOOLEAN):
            for link, cells in filter(None, (settled.get((key, feed.variable.id)) for key in feed.columns)):
                is_alone = len(feed.columns) == 1 and not link.conditions and link.column.occurrence == 1
                found = _as_written(cohort.cells[link.column], column) if is_alone else None
                yield link, name, found and _listed(link, cells, feed.variable, found)


def _as_written(source: CodedColumn, column: OutputColumn) -> dict[str, str] | None:
    """Each cell's value, if it is the same in every row."""
    rows = firsts_of(combined(source.codes, column.codes))
    cells, texts = source.distinct.to_pylist(), column.texts.to_pylist()
    pairs = dict.fromkeys((cells[source.codes[row]], texts[column.codes[row]]) for row in rows.tolist())
    found = dict(pairs.keys())
    return found if len(found) == len(pairs) else None


def _listed(
    link: Link, cells: list[CellMapping], variable: Variable, found: dict[str, str]
) -> dict[str, str]:
    """The mapping's cells, and the table's that need no entry in it. Any other may identify someone."""
    spelt = [*dict.fromkeys((*(cell.raw for cell in cells), *found))]
    empty = {cell.raw for cell in cells if not _value(cell)}
    return {
        cell: value
        for cell, result in zip(spelt, convert(spelt, link.values, variable), strict=True)
        if ((value := found.get(cell, as_text(result.values))) and (result.values or is_missing(cell)))
        or cell in empty
    }


def bdi_kit_text(lookups: Iterable[tuple[Link, str, dict[str, str] | None]]) -> str:
    lines = (
        (link.column.name, name, cell, value, "1.0")
        for link, name, values in lookups
        for cell, value in (values or {}).items()
    )
    return "".join(
        ",".join(delimited_field(field, ",", guarded=not _HARMLESS(field)) for field in line) + "\n"
        for line in (_BDI_KIT_COLUMNS, *lines)
    )


def sssom_text(mapping: Mapping, standard: Standard, table_name: str) -> str:
    lines: list[Sequence[str]] = [_SSSOM_COLUMNS]
    for link, cells in _settled(mapping, standard):
        column, variable = COLUMN + _local(str(link.column)), VARIABLE + _local(link.target)
        comment = _comment(link)
        predicate = "skos:closeMatch" if comment else "skos:exactMatch"
        evidence = (_justification(link.decided_by), _score(link.confidence), comment)
        lines.append((column, str(link.column), predicate, variable, link.target, *evidence))
        for cell in cells:
            value = _value(cell)
            subject, permitted = (
                f"{column}/{_local(cell.raw)}",
                f"{variable}/{_local(value)}" if value else NO_TERM,
            )
            evidence = (_justification(cell.decided_by), _score(cell.confidence), comment)
            lines.append((subject, cell.raw, predicate, permitted, value, *evidence))
    body = delimited_text(lines, "\t")
    header = {
        "curie_map": {
            "column": f"urn:ssm-local:table:{_local(table_name)}/",
            "variable": f"urn:ssm-local:standard:{_local(standard.name)}/",
            "semapv": "https://w3id.org/semapv/vocab/",
            "skos": "http://www.w3.org/2004/02/skos/core#",
            "sssom": "https://w3id.org/sssom/",
        },
        "mapping_set_id": f"urn:ssm-local:mapping:{hashlib.sha256(body.encode()).hexdigest()[:16]}",
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "ssm-local",
        "mapping_tool_version": __version__,
        "object_source_version": f"{standard.name} {standard.version}",
    }
    return "".join(f"#{line}\n" for line in dump(header, compact=False).splitlines()) + body


def _comment(link: Link) -> str:
    """What SSSOM has no slot for."""
    values = link.values if link.values.status == Status.MATCHED else ValueMap()
    parts = [
        f"unit: {values.unit}" if values.unit else "",
        f"date order: {values.date_order}" if values.date_order else "",
        "decimal mark: ," if values.decimal_mark == "," else "",
        f"where {conditions_of(link)}" if link.when else "",
        "where the question was answered" if link.needs_any or link.unless else "",
        f"record: {link.group}" if link.group else "",
    ]
    return "; ".join(filter(None, parts))


def _justification(decided_by: DecidedBy) -> str:
    return BY_MODEL if decided_by == DecidedBy.MODEL else "semapv:ManualMappingCuration"


def _score(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"


def _local(name: str) -> str:
    return quote(name, safe="") or "_"

"""A mapping in the formats that other tools read: SSSOM and bdi-kit's CSV."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from ssm_local import __version__
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import delimited_field, delimited_text
from ssm_local.harmonize.findings import conditions_of
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.exchange_files import COLUMN, NO_TERM, VARIABLE
from ssm_local.mapping.mapping import GENERATED, Link, Mapping
from ssm_local.mapping.yaml_fields import dump
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.values.convert import convert
from ssm_local.values.value_map import CellMapping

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


def bdi_kit_text(mapping: Mapping, standard: Standard, table: EncodedTable | None = None) -> str:
    """A line for each settled cell, and for each of the table's that needs no entry in a mapping.

    bdi-kit empties each cell that has no line, and knows no conditions. So only whole categories are listed.
    """
    links = [
        (link, variable, cells)
        for link, cells in _settled(mapping, standard)
        if (variable := standard.variable(link.target)).type in (ValueType.CATEGORY, ValueType.BOOLEAN)
        and not link.conditions
    ]
    lines: list[Sequence[str]] = [_BDI_KIT_COLUMNS]
    names = _names([(link, variable) for link, variable, _ in links], standard)
    for name, (link, variable, cells) in zip(names, links, strict=True):
        spelt = [cell.raw for cell in cells]
        spelt += table[link.column].distinct.to_pylist() if table and link.column in table.columns else []
        empty = {cell.raw for cell in cells if not _value(cell)}
        for cell, result in dict(zip(spelt, convert(spelt, link.values, variable), strict=True)).items():
            if result.values or cell in empty:
                lines.append((link.column.name, name, cell, as_text(result.values), "1.0"))
    return "".join(
        ",".join(delimited_field(field, ",", guarded=not _HARMLESS(field)) for field in line) + "\n"
        for line in lines
    )


def _names(links: Sequence[tuple[Link, Variable]], standard: Standard) -> list[str]:
    """As in the harmonized table. Of two columns with one name, bdi-kit would keep the last."""
    kinds = Counter(target for target, _ in {(link.target, link.group) for link, _ in links})
    nodes = Counter(standard.variable(target).name for target in kinds)
    names: list[str] = []
    for link, variable in links:
        name = (
            variable.name
            if nodes[variable.name] == 1 and standard.find(variable.name) is variable
            else variable.id
        )
        name += f" ({link.group})" if link.group and kinds[link.target] > 1 else ""
        names.append(f"{name} ({link.column})" if name in names else name)
    return names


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
    parts = [
        f"unit: {link.values.unit}" if link.values.unit else "",
        f"where {conditions_of(link)}" if link.when else "",
        "where the question was answered" if link.needs_any or link.unless else "",
        f"record: {link.group}" if link.group else "",
    ]
    return "; ".join(filter(None, parts))


def _justification(decided_by: DecidedBy) -> str:
    return "semapv:CompositeMatching" if decided_by == DecidedBy.MODEL else "semapv:ManualMappingCuration"


def _score(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"


def _local(name: str) -> str:
    return quote(name, safe="") or "_"

"""A mapping in the formats that other tools read: SSSOM and bdi-kit's CSV."""

import hashlib
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from ssm_local import __version__
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import delimited_text
from ssm_local.harmonize.findings import conditions_of
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.yaml_fields import dump
from ssm_local.standards.standard import Standard
from ssm_local.values.value_map import CellMapping

_SSSOM_COLUMNS = (
    "subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification",
    "confidence", "comment",
)  # fmt: skip
_BDI_KIT_COLUMNS = ("source_attribute", "target_attribute", "source_value", "target_value", "similarity")


def _settled(mapping: Mapping, standard: Standard) -> Iterator[tuple[Link, list[CellMapping]]]:
    if mapping.case_key and mapping.case_key.confirmed and standard.roles.case_id:
        yield (
            Link(mapping.case_key.column, standard.roles.case_id, decided_by=mapping.case_key.decided_by),
            [],
        )
    for link in mapping.links:
        if (
            link.status == Status.MATCHED
            and standard.find(link.target)
            and not mapping.is_derived(link.column)
        ):
            yield link, [cell for cell in link.values.cells if cell.status == Status.MATCHED and cell.value]


def bdi_kit_text(mapping: Mapping, standard: Standard) -> str:
    """A line for each mapped cell, or one with no cell for a column that is kept as it is."""
    lines: list[Sequence[str]] = [_BDI_KIT_COLUMNS]
    for link, cells in _settled(mapping, standard):
        names = (link.column.name, standard.key(standard.variable(link.target)))
        lines += [(*names, cell.raw, cell.value or "", _score(cell.confidence) or "1.0") for cell in cells]
        lines += [] if cells else [(*names, "", "", _score(link.confidence) or "1.0")]
    return delimited_text(lines, ",")


def sssom_text(mapping: Mapping, standard: Standard, table_name: str) -> str:
    lines: list[Sequence[str]] = [_SSSOM_COLUMNS]
    for link, cells in _settled(mapping, standard):
        column, variable = f"column:{_local(str(link.column))}", f"variable:{_local(link.target)}"
        comment = _comment(link)
        predicate = "skos:closeMatch" if comment else "skos:exactMatch"
        evidence = (_justification(link.decided_by), _score(link.confidence), comment)
        lines.append((column, str(link.column), predicate, variable, link.target, *evidence))
        for cell in cells:
            value = cell.value or ""
            subject, permitted = f"{column}/{_local(cell.raw)}", f"{variable}/{_local(value)}"
            evidence = (_justification(cell.decided_by), _score(cell.confidence), comment)
            lines.append((subject, cell.raw, predicate, permitted, value, *evidence))
    body = delimited_text(lines, "\t")
    header = {
        "curie_map": {
            "column": f"urn:ssm-local:table:{_local(table_name)}/",
            "variable": f"urn:ssm-local:standard:{_local(standard.name)}/",
            "semapv": "https://w3id.org/semapv/vocab/",
            "skos": "http://www.w3.org/2004/02/skos/core#",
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
        f"record: {link.group}" if link.group else "",
    ]
    return "; ".join(filter(None, parts))


def _justification(decided_by: DecidedBy) -> str:
    return "semapv:CompositeMatching" if decided_by == DecidedBy.MODEL else "semapv:ManualMappingCuration"


def _score(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"


def _local(name: str) -> str:
    return quote(name, safe="") or "_"

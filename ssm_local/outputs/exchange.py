"""A mapping in the formats that other tools read: `source,target` pairs, SSSOM and bdi-kit's CSV."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from ssm_local import __version__
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.outputs.mapping import CASE_ID, Link, Mapping, Pair
from ssm_local.outputs.writers import delimited_field
from ssm_local.outputs.yaml_fields import dump
from ssm_local.standards.standard import Standard
from ssm_local.tables.read import read_table
from ssm_local.values.value_map import CellMapping

_PAIR_COLUMNS = ("source", "target", "occurrence", "suggestion")
_SSSOM_COLUMNS = (
    "subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification",
    "confidence", "comment",
)  # fmt: skip
_BDI_KIT_COLUMNS = ("source_attribute", "target_attribute", "source_value", "target_value", "similarity")


def read_pairs(path: Path) -> tuple[Pair, ...]:
    """The lines of a `source,target` file, which may be one that `ssm-local match` wrote."""
    table = read_table(path)
    found = {column.key.header.strip().lower(): column.position for column in table.columns}
    if not {"source", "target"} <= found.keys():
        raise SsmError(
            f"{path.name} needs the columns source and target. A full mapping's name ends in .yaml."
        )
    names = [name for name in _PAIR_COLUMNS if name in found]
    pairs = []
    for batch in table.batches([found[name] for name in names]):
        for cells in zip(*(array.to_pylist() for array in batch.columns), strict=True):
            line = dict(zip(names, cells, strict=True))
            target, suggestion, occurrence = (
                line.get(name, "").strip() for name in ("target", "suggestion", "occurrence")
            )
            number = int(occurrence) if occurrence.isdecimal() else None
            pairs.append(
                Pair(line["source"], target or suggestion, number, confirmed=bool(target) or not suggestion)
            )
    return tuple(dict.fromkeys(pairs))


def _settled(mapping: Mapping, standard: Standard) -> Iterator[tuple[Link, list[CellMapping]]]:
    if mapping.case_key and mapping.case_key.confirmed and standard.find(CASE_ID):
        yield Link(mapping.case_key.column, CASE_ID), []
    for link in mapping.links:
        if link.status == Status.MATCHED and standard.find(link.target):
            yield link, [cell for cell in link.values.cells if cell.status == Status.MATCHED and cell.value]


def bdi_kit_text(mapping: Mapping, standard: Standard) -> str:
    """A line for each mapped cell, or one with no cell for a column that is kept as it is."""
    lines: list[Sequence[str]] = [_BDI_KIT_COLUMNS]
    for link, cells in _settled(mapping, standard):
        names = (link.column.header, standard.key(standard.variable(link.target)))
        lines += [(*names, cell.raw, cell.value or "", _score(cell.confidence) or "1.0") for cell in cells]
        lines += [] if cells else [(*names, "", "", _score(link.confidence) or "1.0")]
    return _delimited(lines, ",")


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
    body = _delimited(lines, "\t")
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
        *(f"where {condition}" for condition in link.when),
        f"record: {link.group}" if link.group else "",
    ]
    return "; ".join(filter(None, parts))


def _justification(decided_by: DecidedBy) -> str:
    return "semapv:CompositeMatching" if decided_by == DecidedBy.MODEL else "semapv:ManualMappingCuration"


def _score(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"


def _local(text: str) -> str:
    return quote(text, safe="") or "_"


def _delimited(lines: Sequence[Sequence[str]], delimiter: str) -> str:
    return "".join(
        delimiter.join(delimited_field(field, delimiter) for field in line) + "\n" for line in lines
    )

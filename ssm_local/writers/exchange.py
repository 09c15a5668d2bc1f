"""A mapping in the formats that other tools read: `source,target` pairs, SSSOM and bdi-kit's CSV."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from ssm_local import __version__
from ssm_local.cells.numbers import is_missing
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import delimited_field, letters, one_line, spreadsheet_safe
from ssm_local.mapping.mapping import CASE_ID, Link, Mapping, Pair
from ssm_local.mapping.yaml_fields import dump
from ssm_local.standards.standard import Standard
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import rows_of
from ssm_local.values.value_map import CellMapping

_OCCURRENCE = re.compile(r"([1-9]\d{0,8})(?:[.,]0+)?")
_SSSOM_COLUMNS = (
    "subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification",
    "confidence", "comment",
)  # fmt: skip
_BDI_KIT_COLUMNS = ("source_attribute", "target_attribute", "source_value", "target_value", "similarity")


def read_pairs(path: Path) -> tuple[Pair, ...]:
    """The lines of a `source,target` file, which may be one that `ssm-local match` wrote."""
    table = read_table(path)
    headers = [letters(column.key.header) for column in table.columns]
    if any(headers.count(name) != 1 for name in ("source", "target")):
        raise SsmError(
            f"{path.name} needs the columns source and target, once each. "
            "A full mapping's name ends in .yaml. SSSOM and bdi-kit files are written, but not read."
        )
    lines = (dict(zip(headers, row, strict=True)) for row in rows_of(table))
    pairs = (_pair(path, line) for line in lines)
    if found := tuple(dict.fromkeys(pair for pair in pairs if pair.source.strip() or pair.target)):
        return found
    raise SsmError(f"{path.name} lists no column.")


def _pair(path: Path, line: dict[str, str]) -> Pair:
    target, suggestion = (_unguarded(one_line(line.get(name))) for name in ("target", "suggestion"))
    occurrence = one_line(line.get("occurrence"))
    number = _OCCURRENCE.fullmatch(occurrence)
    if not number and not is_missing(occurrence):
        raise SsmError(f"{path.name}: an occurrence must be a whole number, from 1.")
    confirmed = bool(target) or not suggestion
    return Pair(line["source"], target or suggestion, int(number[1]) if number else None, confirmed)


def _unguarded(field: str) -> str:
    return field[1:] if field == spreadsheet_safe(field[1:]) else field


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


def _local(name: str) -> str:
    return quote(name, safe="") or "_"


def _delimited(lines: Sequence[Sequence[str]], delimiter: str) -> str:
    return "".join(
        delimiter.join(delimited_field(field, delimiter) for field in line) + "\n" for line in lines
    )

"""Where a table and its mapping do not cover each other."""

from collections.abc import Iterator

from ssm_local.core.remedies import edit
from ssm_local.harmonize.findings import Finding, Severity, Topic, about
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable


def mismatches(mapping: Mapping, cells: EncodedTable, standard: Standard) -> Iterator[Finding]:
    """What has changed since the mapping was made, or was mistyped in it."""
    inputs = {source for sources in cells.sources.values() for source in sources}
    for column in mapping.unknown_among(column for column in cells.columns if column not in inputs):
        remedy = edit("add it to the links or to no_match")
        message = "not written: the column is new to the mapping"
        yield Finding(Severity.REVIEW, Topic.COLUMN, message, (remedy,), (column,))
    for link in mapping.links:
        for when in (when for when in link.when if when.column in cells.columns and cells.rows):
            if when.column.part != link.column.part:
                message = f"its condition is on {str(when.column)!r}, which another part holds"
                yield about(link, Severity.REVIEW, Topic.COLUMN, message, edit("use a formula"))
            mapped = {cell.raw for other in mapping.links_of(when.column) for cell in other.values.cells}
            if not set(when.cells) & {*mapped, *cells.counts(when.column)}:
                message = f"no row has the cell that its condition on {str(when.column)!r} names"
                yield about(link, Severity.REVIEW, Topic.COLUMN, message, edit("correct `when`"))
    if mapping.version not in ("", standard.version):
        message = f"the mapping was made for version {mapping.version}, not {standard.version}"
        yield Finding(Severity.NOTE, Topic.COLUMN, message)
    for column in mapping.keep_sensitive:
        is_replaced = mapping.pseudonymize and mapping.case_key and mapping.case_key.column == column
        if column in cells.columns and column in mapping.used_columns and not is_replaced:
            message = "may identify people, and is let through by decision"
            yield Finding(Severity.NOTE, Topic.SENSITIVE, message, (), (column,))

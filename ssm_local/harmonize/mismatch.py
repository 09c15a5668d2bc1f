"""Where a table and its mapping do not cover each other."""

from collections.abc import Iterator

from ssm_local.harmonize.converting import IN_MAPPING
from ssm_local.harmonize.findings import Finding, Severity, Topic, about
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable


def drift(mapping: Mapping, cells: EncodedTable, standard: Standard) -> Iterator[Finding]:
    """What has changed since the mapping was made, or was mistyped in it."""
    for column in mapping.unknown_among(cells.columns):
        fix = "add it to the mapping's links or no_match: `ssm-local mapping` proposes which"
        message = "not written: the column is new to the mapping"
        yield Finding(Severity.REVIEW, Topic.COLUMN, message, fix, (column,))
    for link in mapping.links:
        for when in (when for when in link.when if when.column in cells.columns and cells.rows):
            mapped = {cell.raw for other in mapping.links_of(when.column) for cell in other.values.cells}
            if not set(when.cells) & {*mapped, *cells.counts(when.column)}:
                message = f"no row has the cell that its condition on {str(when.column)!r} names"
                yield about(link, Severity.REVIEW, Topic.COLUMN, message, f"correct `when` {IN_MAPPING}")
    if mapping.version not in ("", standard.version):
        message = f"the mapping was made for version {mapping.version}, not {standard.version}"
        yield Finding(Severity.NOTE, Topic.COLUMN, message)


def sensitive_notes(mapping: Mapping, cells: EncodedTable) -> Iterator[Finding]:
    """The identifying columns that need no review: those let through, and those that feed nothing."""
    used = set(mapping.used_columns)
    for column in mapping.keep_sensitive:
        if column in used and column in cells.columns:
            message = "may identify people, and is let through by decision"
            yield Finding(Severity.NOTE, Topic.SENSITIVE, message, "", (column,))
    for column in (entry.column for entry in mapping.no_match if entry.column not in used):
        if column in cells.columns and (sensitive := cells.seems_sensitive(column)):
            message = f"left out: it may identify people ({sensitive})"
            yield Finding(Severity.NOTE, Topic.SENSITIVE, message, "", (column,))

"""When the boxes of a REDCap checkbox were answered at all. Its export has a 0 for every box either way."""

from dataclasses import replace

from ssm_local.cells.lexicon import phrases
from ssm_local.mapping.mapping import Condition, Link
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import in_part

_FILLED_IN = ("1", "2", "Complete", "Unverified")
_TICKED = ("1", "Checked", "Yes")


def with_form_read(link: Link, cells: EncodedTable) -> Link:
    """The link, holding only where some box is ticked or the form is filled in, and no box says why not."""
    field, has_code, _ = link.column.header.partition("___")
    if not has_code or link.needs_any:
        return link
    boxes = [key for key in cells.columns if key.name.startswith(in_part(link.column.part, f"{field}___"))]
    missing = [key for key in boxes if key.header.partition("___")[2].lower() in phrases("redcap_missing")]
    later = [
        c
        for c in cells.table.columns[cells.columns[link.column].position :]
        if c.key.part == link.column.part
    ]
    form = next((column.key for column in later if column.key.header.endswith("_complete")), None)
    if link.column in missing:
        return link
    ticked = [Condition(key, _TICKED) for key in boxes if key not in missing]
    needs_any = (*ticked, *([Condition(form, _FILLED_IN)] if form else []))
    return replace(link, needs_any=needs_any, unless=tuple(Condition(key, _TICKED) for key in missing))

"""A time and its event: the days to the event for those who had it, and a follow-up for the others."""

from collections.abc import Container, Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.link_cells import rows_applied
from ssm_local.mapping.mapping import Condition, Link, Mapping
from ssm_local.mapping.names import variable_is, variables_for
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import ColumnKey

# The kinds of the status and of the time, and the status's values with the event and without.
_EVENTS = (("vital_status", "days_to_death", "dead", "alive"), ("relapse", "days_to_relapse", "yes", "no"))
_MOSTLY = 0.8


def with_survival(
    mapping: Mapping, cells: EncodedTable, standard: Standard, given: Container[ColumnKey]
) -> Mapping:
    """The links that it adds wait for review. The `given` columns' links stay as they are."""

    def links_to(kind: str) -> list[Link]:
        present = (link for link in mapping.links if link.column in cells.columns)
        return [x for x in present if x.status != Status.NO_MATCH and variable_is(kind, x.target, standard)]

    def also_feeding(time: Link, kinds: Sequence[str], when: tuple[Condition, ...], reason: str) -> Mapping:
        """A link that a person has accepted gets the conditions, and the time's unit and cells, again."""
        old = next((link for kind in kinds for link in links_to(kind) if link.column == time.column), None)
        free = (v for kind in kinds if not links_to(kind) for v in variables_for(kind, standard))
        if old and old.follows and old.column not in given:
            return mapping.with_link(old, replace(old, when=old.when or when, values=time.values))
        if old or not (variable := next(free, None)):
            return mapping
        new = Link(
            time.column, variable.id, Status.REVIEW, None, DecidedBy.MODEL, time.values, when,
            reason=reason, follows=time.follows or time.target, origin=time.origin,
        )  # fmt: skip
        return replace(mapping, links=(*mapping.links, new))

    for status_kind, time_kind, had, had_not in _EVENTS:
        for status in (link for link in links_to(status_kind) if link.status == Status.MATCHED):
            event, no_event = _where(status, had), _where(status, had_not)
            is_death = status_kind == "vital_status"
            for time in links_to(time_kind):
                if event.cells and time.column not in given and _is_censored(time, status, no_event, cells):
                    when = tuple(dict.fromkeys((*time.when, *status.when)))
                    mapping = mapping.with_link(time, replace(time, when=(*when, event)))
                    if not time.follows:
                        kinds = ["follow_up"] if is_death else ["follow_up", "event_free"]
                        reason = "those with no event were followed for this long"
                        mapping = also_feeding(time, kinds, when if is_death else (*when, no_event), reason)
            for time in links_to("follow_up") if is_death and event.cells else ():
                if (
                    not time.follows
                    and time.status == Status.MATCHED
                    and _has_one_time(time, status, mapping, cells)
                ):
                    when = tuple(dict.fromkeys((*time.when, *status.when, event)))
                    mapping = also_feeding(
                        time, [time_kind], when, "if the follow-up of the dead ends at death"
                    )
    return mapping


def _where(status: Link, value: str) -> Condition:
    settled = (cell for cell in status.values.cells if cell.status == Status.MATCHED)
    return Condition(
        status.column, tuple(sorted(c.raw for c in settled if (c.value or "").casefold() == value))
    )


def _is_censored(time: Link, status: Link, no_event: Condition, cells: EncodedTable) -> bool:
    """Whether the rows with no event have a time as a rule, and not by mistake."""
    if time.column.part != status.column.part or any(when.column == status.column for when in time.when):
        return False
    rows = (
        cells[status.column].rows_with(no_event.cells)
        & rows_applied(status, cells)
        & rows_applied(time, cells)
    )
    times = cells[time.column].at(rows)
    return rows.sum() > 1 and (~times.missing).mean() >= _MOSTLY and len(times.distinct) > 1


def _has_one_time(time: Link, status: Link, mapping: Mapping, cells: EncodedTable) -> bool:
    """Whether each patient has one row with a time and a status, and not one for each visit."""
    if time.column.part != status.column.part:
        return False
    key = next((key for key in mapping.keys if key.part == time.column.part and key in cells.columns), None)
    rows = rows_applied(time, cells) & ~cells[time.column].missing
    return key is None or cells[key].at(rows & ~cells[key].missing).tally.max(initial=0) < 2

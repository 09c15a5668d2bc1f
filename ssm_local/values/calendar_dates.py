"""Dates for a variable that takes them as they are. They are written as ISO 8601, or as it says."""

import re
from datetime import datetime, time

from ssm_local.cells.dates import read_date
from ssm_local.cells.missing import absence
from ssm_local.core.remedies import Step
from ssm_local.core.status import Status
from ssm_local.standards.standard import Calendar, Variable
from ssm_local.values.converted import MISSING, Conversion, Converted, unsettled, waiting
from ssm_local.values.value_map import ValueMap

_TIME = re.compile(r"[T ](\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?$", re.IGNORECASE)
_PARTIAL = re.compile(r"\d{4}(-\d\d)?")


def convert_date(cell: str, value_map: ValueMap, variable: Variable) -> Converted:
    if absence(cell):
        return MISSING
    if value_map.status != Status.MATCHED:
        return waiting(Step.DATE_ORDER, "confirm the order of day and month")
    if _PARTIAL.fullmatch(cell) and not variable.date_format:
        return Converted((cell,), Conversion.EXACT)
    reading = read_date(cell, value_map.date_order)
    if reading is None:
        return unsettled("is not a whole date in the column's order of day and month")
    if reading.century_assumed:
        return unsettled("has a two-digit year", "write the year in full")
    clock = _TIME.search(cell) if variable.calendar == Calendar.DATETIME else None
    if variable.calendar == Calendar.DATETIME and not clock and ":" in cell:
        return (
            Converted((cell,), Conversion.EXACT)
            if value_map.date_order == "ymd"
            else unsettled("has a time that cannot be read")
        )
    moment = datetime.combine(reading.day, _time(clock) if clock else time())
    spelt = moment.isoformat() if clock else reading.day.isoformat()
    return Converted(
        (moment.strftime(variable.date_format) if variable.date_format else spelt,), Conversion.EXACT
    )


def _time(clock: re.Match[str]) -> time:
    hour, half = int(clock[1]), (clock[4] or "").lower()
    return time(
        (hour % 12 + 12 * (half == "pm") if half else hour) % 24, int(clock[2]) % 60, int(clock[3] or 0) % 60
    )

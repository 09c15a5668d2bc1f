"""Typed values, from a workbook, a statistics file or a DataFrame, become cells."""

import math
from datetime import date, datetime, time
from decimal import Decimal

LARGEST_WHOLE = 2.0**53


def spell(value: object) -> str:
    """The value as a person would type it: `3` rather than `3.0`, and dates in ISO form."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        if value.is_integer() and abs(value) < LARGEST_WHOLE:
            return str(int(value))
        return "" if math.isnan(value) else f"{value:.15g}"  # A spreadsheet's precision.
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction}".rstrip("0").rstrip(".") if value.is_finite() else ""
    if isinstance(value, list):
        return "; ".join(filter(None, map(spell, value)))
    return str(value)

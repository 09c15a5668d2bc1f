"""A standard as JSON, so that the file it was read from need not be kept."""

import json
from dataclasses import fields
from typing import Any

from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable


def dump_standard(standard: Standard) -> str:
    return json.dumps(standard, default=lambda part: {f.name: getattr(part, f.name) for f in fields(part)})


def load_standard(stored: str | bytes) -> Standard:
    """Raises ValueError if the text is damaged."""
    try:
        parts = json.loads(stored)
        tuples = {"variables": tuple(map(_variable, parts["variables"])), "notes": tuple(parts["notes"])}
        return Standard(**parts | tuples)
    except (KeyError, TypeError) as error:
        raise ValueError("not a stored standard") from error


def _variable(parts: dict[str, Any]) -> Variable:
    for key in ("values", "special_values"):
        parts[key] = tuple(PermissibleValue(*value) for value in parts[key])
    parts |= {"type": ValueType(parts["type"]), "example_cells": tuple(parts["example_cells"])}
    return Variable(**parts)

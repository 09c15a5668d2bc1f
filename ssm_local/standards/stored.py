"""A standard as JSON, so that the file it was read from need not be kept. Its profile is not stored."""

from dataclasses import fields

import msgspec

from ssm_local.standards.standard import Standard


def dump_standard(standard: Standard) -> bytes:
    return msgspec.json.encode(
        {f.name: getattr(standard, f.name) for f in fields(Standard) if f.name != "profile"}
    )


def load_standard(stored: bytes) -> Standard:
    """Raises ValueError if it is damaged."""
    return msgspec.json.decode(stored, type=Standard)

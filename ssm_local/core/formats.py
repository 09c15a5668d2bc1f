"""The JSON files of the data folder. Each states its format, so that an older release leaves it alone."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ssm_local.core.errors import NewerFormatError
from ssm_local.core.files import write_private


def read_stored(path: Path, known_format: int) -> dict[str, Any]:
    """Raises OSError, ValueError, KeyError or TypeError if the file is absent or damaged."""
    content: dict[str, Any] = json.loads(path.read_bytes())
    if content["format"] > known_format:
        raise NewerFormatError(path)
    del content["format"]
    return content


def write_stored(path: Path, format: int, content: Mapping[str, object]) -> None:
    write_private(path, json.dumps({"format": format, **content}).encode())

"""Choosing among the tables of a file that holds several."""

from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option


def named_sheet(path: Path, names: tuple[str, ...], wanted: str) -> str:
    found = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    found += [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if not found:
        raise SsmError(f"{path.name} has no sheet {wanted!r}. It has {', '.join(map(repr, names))}.")
    return wanted if wanted in names else found[0]


def note_on_sheets(kind: str, name: str, names: tuple[str, ...]) -> tuple[str, ...]:
    note = f"Read {kind} {name!r}, one of {len(names)}. Choose another with {option('sheet')}."
    return (note,) if len(names) > 1 else ()

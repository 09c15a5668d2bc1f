"""What a person has said of each dictionary's file, so that it is asked once."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from ssm_local.core.errors import SsmError
from ssm_local.core.files import writing
from ssm_local.core.folders import data_folder
from ssm_local.core.formats import read_stored, write_stored
from ssm_local.store.own_standards import GDC, locked, make_folder

ANSWERS = "dictionaries.json"
_FORMAT = 1


class Answers(NamedTuple):
    columns: Mapping[str, str]  # Each header's role.
    accepted: tuple[str, ...]  # What was left out, as the person saw it.
    encoding: str = ""


def answers_for(dictionary: Path) -> Answers:
    return _read().get(str(dictionary.resolve()), Answers({}, ()))


def keep_answers(dictionary: Path, answers: Answers) -> None:
    """Empty answers forget the file."""
    with locked(make_folder(GDC).parent):
        every = _read() | {str(dictionary.resolve()): answers}
        if kept := {path: answers for path, answers in every.items() if any(answers)}:
            write_stored(data_folder() / ANSWERS, _FORMAT, {"files": kept})
        else:
            forget_answers()


def forget_answers() -> None:
    with writing(f"to {data_folder()}"):
        (data_folder() / ANSWERS).unlink(missing_ok=True)


def _read() -> dict[str, Answers]:
    path = data_folder() / ANSWERS
    try:
        return msgspec.convert(read_stored(path, _FORMAT)["files"], dict[str, Answers])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError):
        raise SsmError(
            f"{path} is damaged. Delete it, and you will be asked about your dictionaries again."
        ) from None

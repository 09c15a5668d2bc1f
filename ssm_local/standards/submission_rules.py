"""What a receiver asks of a submission beyond its schemas. `models/profiles` declares it."""

from functools import cache

import msgspec
from msgspec import Struct

from ssm_local.core.folders import SHIPPED_MODELS


class Beside(Struct, frozen=True, forbid_unknown_fields=True):
    """A variable, in the records in which another of its node says something."""

    target: str
    where: str
    says: str
    value: str = ""


class SubmissionRules(Struct, frozen=True, forbid_unknown_fields=True):
    id_characters: str  # As between a pattern's brackets.
    program_separator: str  # In a project's full name, it stands between the program and the code.
    of_every_case: tuple[str, ...]  # The receiver warns of a case with no record of these nodes,
    only_where: tuple[Beside, ...]  # and of these variables in other records.
    required_values: dict[str, Beside]  # By the name under which a person accepts the fix.
    true_of_the_only: Beside  # Of a case's only such record, unless `where` says something else.


@cache
def declared_rules(name: str) -> SubmissionRules:
    text = (SHIPPED_MODELS / "profiles" / f"{name}_submission.toml").read_bytes()
    return msgspec.toml.decode(text, type=SubmissionRules)

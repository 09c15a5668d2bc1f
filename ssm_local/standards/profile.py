"""What a standard means beyond its dictionary. `models/profiles` declares it, and its README explains it."""

from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.remedies import Step
from ssm_local.standards.table_profile import Tables

ID = "submitter_id"  # The name of each node's identifier.


class _Declared(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Parent(NamedTuple):
    node: str
    link: str  # The property that points to it, such as `diagnoses`.
    one_each: bool  # Whether the parent has one such record at most.


class Graph(_Declared, frozen=True):
    case: tuple[str, ...] = ()  # The first of these nodes that the dictionary has stands for the patient.
    parents: tuple[str, ...] = ()  # The nodes that others may hang from, the best first. By default, any.
    of_every_case: tuple[str, ...] = ()  # Nodes of which constants alone make a record.
    of_the_patient: tuple[str, ...] = ()  # Nodes on which a shared name means the same.
    of_relatives: tuple[str, ...] = ()
    visit: str = ""
    specimens: dict[str, str] = field(default_factory=dict)  # A header's word, and the node that it names.
    # The first of each list that a row gives goes into the identifier of its record.
    identify_a_record: tuple[str, ...] = ()
    time_a_record: tuple[str, ...] = ()


class Roles(_Declared, frozen=True):
    """The variables with a part of their own. In a standard's profile each is a `node.name`, or empty."""

    case_id: str = ""
    index_event: str = ""  # It says what day 0 is.
    site: str = ""
    vital_status: str = ""
    days_to_birth: str = ""
    days_to_death: str = ""
    days_to_diagnosis: str = ""
    age_at_index: str = ""
    age_at_diagnosis: str = ""
    year_of_birth: str = ""
    year_of_diagnosis: str = ""
    age_flag: str = ""  # It says that an age was capped.
    follow_up_times: tuple[str, ...] = ()
    event_times: tuple[str, ...] = ()  # Only patients who had the event have one.
    treatment_type: str = ""
    treatment_given: str = ""
    test_value: str = ""
    test_result: str = ""
    test_names: tuple[str, ...] = ()
    name_a_record: tuple[str, ...] = ()  # A header can give their values, which say what a record is of.
    describe_a_record: tuple[str, ...] = ()  # It gives these only where it says so outright.
    may_go_unsaid: tuple[str, ...] = ()  # A record is true without these, whatever its header says of them.


class RowCheck(_Declared, frozen=True):
    """It fails on the rows in which one of `variables` has a value, and all that it states holds."""

    message: str
    advice: str
    variables: tuple[str, ...]
    step: Step = Step.CORRECT_TABLE  # The kind of remedy that the advice is.
    says: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Other variables, with their values.
    lacks: tuple[str, ...] = ()
    below: float | str | None = None  # A number, or another variable.
    above: float | str | None = None
    near: dict[str, float] = field(default_factory=dict)  # It fails far from this sum of other variables,
    plus: tuple[str, ...] = ()  # to which these are added where a row has them.
    slack: float = 0
    index_event: str = ""


class StandardProfile(_Declared, frozen=True):
    writer: str = ""  # `nodes` writes a submission. Any other export is declared by `tables`.
    names_all_exist: bool = False  # Whether a name that the dictionary lacks is worth a note.
    graph: Graph = Graph()
    roles: Roles = Roles()
    tables: Tables = Tables()
    variables: tuple[dict[str, Any], ...] = ()  # Each has `names`, and fields for the variables so named.
    checks: dict[str, RowCheck] = field(default_factory=dict)
    # Patterns for names, the best first: of the variables that can be derived or help to, and of headers.
    derived: dict[str, tuple[str, ...]] = field(default_factory=dict)
    headers: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def exports(self) -> bool:
        """Whether the standard has files of its own, beside the harmonized table."""
        return bool(self.writer or self.tables.formats)

    @property
    def needs_project(self) -> bool:
        return bool(self.writer or self.tables.needs_project)


@cache
def declared_profile(name: str) -> StandardProfile:
    return msgspec.convert(_read(name), StandardProfile)


def _read(name: str) -> dict[str, Any]:
    own: dict[str, Any] = msgspec.toml.decode((SHIPPED_MODELS / "profiles" / f"{name}.toml").read_bytes())
    merged = _read(own.pop("extends")) if "extends" in own else {}
    for key, part in own.items():
        if isinstance(part, dict):
            part = merged.get(key, {}) | part
        merged[key] = merged.get(key, []) + part if isinstance(part, list) else part
    return merged

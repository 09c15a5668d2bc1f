"""The GDC's changes since the pinned snapshot. `models/releases` holds them, and its README explains them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct, field

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.standards.formats.gdc import read_gdc
from ssm_local.standards.standard import PermissibleValue, Standard, Variable

CHANGES = SHIPPED_MODELS / "releases" / "gdc.toml"
_OPEN = "New in the GDC, which has not published its type and values."


class _Listed(Struct, frozen=True, forbid_unknown_fields=True):
    """Of a node's variables, or of a variable's values."""

    new: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    unbounded: tuple[str, ...] = ()
    twins: dict[str, str] = field(default_factory=dict)


class Changes(Struct, frozen=True, forbid_unknown_fields=True):
    release: str
    renamed: dict[str, str]
    moved: dict[str, str]
    assumed: dict[str, str]
    copies: dict[str, str]
    descriptions: dict[str, str]
    nodes: dict[str, _Listed]
    values: dict[str, _Listed]

    def version_of(self, snapshot: str) -> str:
        return f"{snapshot} with changes to {self.release}"

    def listed(self, kind: str) -> set[str]:
        return {f"{node}.{name}" for node, own in self.nodes.items() for name in getattr(own, kind)}


@cache
def published_changes() -> Changes:
    return msgspec.toml.decode(CHANGES.read_bytes(), type=Changes)


def with_published_changes(snapshot: Standard) -> Standard:
    changes = published_changes()
    release = read_gdc(changed_schemas(snapshot), changes.version_of(snapshot.version), is_snapshot=True)
    unknown = changes.listed("new") - changes.assumed.keys() - changes.values.keys()
    variables = (
        replace(v, is_open=v.id in unknown, is_assumed=v.id in changes.assumed) for v in release.variables
    )
    names = ", ".join(sorted(unknown))
    note = (
        f"These are new, and are neither matched nor submitted until `ssm-local standards update`: {names}."
    )
    return with_past(replace(release, variables=tuple(variables), notes=(note,)), snapshot)


def changed_schemas(snapshot: Standard) -> dict[str, Any]:
    changes = published_changes()
    schemas = {node: msgspec.json.decode(schema) for node, schema in snapshot.schemas.items()}

    def definition(target: str) -> dict[str, Any]:
        node, _, name = target.partition(".")
        found: dict[str, Any] = schemas[node]["properties"].setdefault(name, {"description": _OPEN})
        return found

    for target in sorted(changes.listed("new")):
        definition(target)
    for target, values in changes.values.items():
        whole = definition(target)
        item = whole.get("items", whole)
        kept = (value for value in item.get("enum", ()) if value not in values.removed)
        item["enum"] = list(dict.fromkeys((*kept, *values.new)))
        item["deprecated_enum"] = [*(whole | item).get("deprecated_enum", ()), *values.retired]
    for target, model in changes.assumed.items():
        definition(target).update(definition(model))
    for target, description in changes.descriptions.items():
        definition(target)["description"] = description
    for node, own in changes.nodes.items():
        schema = schemas[node]
        for name in own.unbounded:
            del schema["properties"][name]["maximum"]
        for name in own.removed:
            del schema["properties"][name]
        for key, added in (("required", own.required), ("deprecated", own.retired)):
            if added or schema.get(key):
                schema[key] = [name for name in (*(schema.get(key) or ()), *added) if name not in own.removed]
    return schemas


def with_past(release: Standard, snapshot: Standard) -> Standard:
    """A release that still knows what the snapshot had: as retired, and with whatever takes its place."""
    changes = published_changes()
    new, removed = changes.listed("new"), changes.listed("removed")
    present = {variable.id: variable for variable in release.variables}
    live = {target for target, variable in present.items() if not variable.retired}
    earlier = {variable.id: variable for variable in snapshot.variables}
    gone = [
        replace(variable, retired=True, required=False)
        for target, variable in earlier.items()
        if target in removed and target not in present and variable.node in release.schemas
    ]

    def successor(variable: Variable) -> str:
        found = changes.renamed.get(variable.id) or f"{changes.moved.get(variable.node)}.{variable.name}"
        return found if variable.retired and found in live else ""

    variables = [replace(v, successor=successor(v)) for v in (*release.variables, *gone)]
    renamed = {v.successor: v for v in reversed(variables) if v.successor in new}
    copies = {copy: source for copy, source in changes.copies.items() if {copy, source} <= live}
    needed = {source for copy, source in copies.items() if present[copy].required}

    def completed(variable: Variable) -> Variable:
        if old := renamed.get(variable.id):
            variable = replace(variable, formerly=old.id, aliases=(old.name,) * (old.name != variable.name))
        if variable.id in copies:
            return replace(variable, copy_of=copies[variable.id], required=False)
        if variable.id in changes.values and variable.id in earlier:
            variable = _with_former_values(variable, earlier[variable.id], changes.values[variable.id])
        return replace(variable, required=True) if variable.id in needed else variable

    variables = [*map(completed, variables), *_not_yet(present, changes)]
    # A shared name stays on the node that it had.
    variables.sort(key=lambda v: (v.retired, v.id in new and v.name in snapshot.by_name))
    return replace(release, variables=tuple(variables))


def _with_former_values(variable: Variable, earlier: Variable, changes: _Listed) -> Variable:
    listed = {value.value for value in variable.values}
    live = {value.value for value in variable.values if not value.retired}
    gone: list[PermissibleValue] = [v for v in earlier.values if v.value in {*changes.removed} - live]
    former = ((v.value, changes.twins.get(v.value, "")) for v in gone if not v.retired)
    return replace(
        variable,
        values=(*variable.values, *(v._replace(retired=True) for v in gone if v.value not in listed)),
        former_values=tuple((old, twin if twin in live else "") for old, twin in former),
    )


def _not_yet(present: Mapping[str, Variable], changes: Changes) -> Iterator[Variable]:
    """In a release from before a variable was renamed, the new name leads back to the old one."""
    for old, new in changes.renamed.items():
        if changes.assumed.get(new) == old and old in present and new not in present:
            name = new.partition(".")[2]
            yield replace(present[old], name=name, retired=True, required=False, successor=old)

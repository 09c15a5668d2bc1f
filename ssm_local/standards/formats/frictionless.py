"""Reads a Frictionless Table Schema, alone or within a resource or a data package."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import (
    bounds_of,
    declared_calendar,
    declared_type,
    is_yes,
    length,
    pattern_of,
)
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.formats.sheet_roles import Role, roles_worded
from ssm_local.standards.standard import Calendar, PermissibleValue, ValueType, Variable

_ARRAYS = ("list", "array")
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_TRUTHS = {
    "Yes": ("trueValues", ("true", "True", "TRUE", "1")),
    "No": ("falseValues", ("false", "False", "FALSE", "0")),
}
_READ = ("type", "itemType", "format", "unit", "categories")
# Other formats have `fields` too, and give these under keys of their own.
_NEEDED = {Role.TYPE, Role.VALUES, Role.UNIT, Role.MINIMUM, Role.MAXIMUM, Role.RANGE, Role.REQUIRED}


def is_frictionless(document: Entries) -> bool:
    return any(isinstance(document.get(key), list) for key in ("fields", "resources")) or (
        "schema" in document and ("path" in document or "data" in document)
    )


def read_frictionless(files: Mapping[Path, Entries], documents: Documents) -> Dictionary:
    """Each table is a node, if there are several."""
    dictionary = Dictionary(Format.FRICTIONLESS)
    packages = {path: document for path, document in files.items() if "resources" in document} or files
    if len(packages) == 1:
        (only,) = packages.values()
        dictionary.name, dictionary.version = one_line(only.get("name")), one_line(only.get("version"))
    tables = [table for path, package in packages.items() for table in _tables(path, package, documents)]
    tables = [("", *tables[0][1:])] if len(tables) == 1 else tables
    dictionary.node_descriptions = {node: description for node, description, _ in tables}
    dictionary.variables = (
        v for node, _, schema in tables for v in _variables(node, schema, dictionary, documents)
    )
    return dictionary


def _tables(path: Path, package: Entries, documents: Documents) -> Iterator[tuple[str, str, Entries]]:
    for resource in map(entries, items(package.get("resources", package))):
        schema = resource.get("schema", resource)
        if isinstance(schema, str):
            schema = documents.referred(schema, path)[1]
            documents.count(size_of(schema))
        if "fields" in entries(schema):
            description = one_line(resource.get("description") or schema.get("description"))
            yield one_line(resource.get("name")) or path.stem, description, schema


def _variables(
    node: str, schema: Entries, dictionary: Dictionary, documents: Documents
) -> Iterator[Variable]:
    keys = set(map(one_line, items(schema.get("primaryKey"))))
    parents = {
        one_line(name): one_line(entries(foreign.get("reference")).get("resource")) or node
        for foreign in map(entries, items(schema.get("foreignKeys")))
        for name in items(foreign.get("fields"))
    }
    usual_gaps = _values(schema.get("missingValues"))
    for field in map(entries, items(schema["fields"])):
        documents.count(len(usual_gaps))
        for key in field:
            if key not in _READ and _NEEDED.intersection(roles_worded(letters(key[:100]))):
                dictionary.leave_out("Keys that are not Frictionless's were not read", one_line(key))
        name = one_line(field.get("name"))
        yield _variable(node, field, usual_gaps, name in keys, parents.get(name, ""))


def _variable(
    node: str, field: Entries, usual_gaps: tuple[PermissibleValue, ...], is_key: bool, parent: str
) -> Variable:
    constraints, is_array = entries(field.get("constraints")), field.get("type") in _ARRAYS
    spelt = one_line(field.get("itemType" if is_array else "type"))
    unit, calendar = one_line(field.get("unit")), declared_calendar(spelt)
    kind = declared_type(spelt) or (ValueType.NUMBER if unit and not spelt else ValueType.TEXT)
    labels = entries(field.get("enumLabels"))
    values = tuple(
        value._replace(label=value.label or one_line(labels.get(value.value)))
        for value in _values(field.get("categories") or constraints.get("enum"))
    )
    # A field's own list replaces the table's. A number on the table's alone may still be meant as a code.
    gaps = _values(field["missingValues"]) if "missingValues" in field else usual_gaps
    special = [gap for gap in gaps if gap.label]
    if gaps is not usual_gaps and kind in (ValueType.INTEGER, ValueType.NUMBER):
        own = {gap.value for gap in gaps}
        special += [
            gap._replace(label="Missing in other fields") for gap in usual_gaps if gap.value not in own
        ]
    if kind == ValueType.BOOLEAN and ("trueValues" in field or "falseValues" in field):
        spellings = [
            [PermissibleValue(one_line(s), label=label) for s in items(field.get(key)) or usual]
            for label, (key, usual) in _TRUTHS.items()
        ]
        values = tuple(first for first, *_ in spellings)
        special += [other for _, *others in spellings for other in others]
    pattern, date_format = pattern_of(constraints.get("pattern")), one_line(field.get("format"))
    mark = field.get("decimalChar", "." if "groupChar" in field else "")
    return Variable(
        node,
        one_line(field.get("name")),
        one_line(field.get("description")),
        kind,
        values,
        is_array,
        required=is_yes(constraints.get("required")) or is_key,
        label=one_line(field.get("title")),
        special_values=tuple(special),
        unit=unit,
        pattern=f"^(?:{pattern})$" if pattern else "",  # As in XML Schema, it spans the whole text.
        max_length=None if is_array else length(constraints.get("maxLength")),
        missing_values=tuple(gap.value for gap in gaps),
        decimal_mark=mark if mark in (".", ",") else "",
        calendar=calendar,
        date_format=date_format.removeprefix("fmt:")
        if calendar != Calendar.NONE and "%" in date_format
        else "",
        primary_key=is_key,
        foreign_table=parent,
        **bounds_of(*map(constraints.get, _LIMITS))._asdict(),
    )


def _values(listed: object) -> tuple[PermissibleValue, ...]:
    """Each is a value, or a value with its label."""
    labelled = (entries(item) or {"value": item} for item in items(listed))
    found = (PermissibleValue(one_line(v.get("value")), label=one_line(v.get("label"))) for v in labelled)
    return tuple(value for value in found if value.value)

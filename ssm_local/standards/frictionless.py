"""Reads a Frictionless Table Schema, alone or within a resource or a data package."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ssm_local.standards.assemble import Format, Reading, with_unit
from ssm_local.standards.declared import declared_type, is_yes, limit
from ssm_local.standards.documents import Documents, Entries, entries, items, size_of, text
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_ARRAYS = ("list", "array")


def is_frictionless(document: Entries) -> bool:
    return any(isinstance(document.get(key), list) for key in ("fields", "resources")) or (
        "schema" in document and ("path" in document or "data" in document)
    )


def read_frictionless(files: Mapping[Path, Entries], documents: Documents) -> Reading:
    """Each table is a node, if there are several."""
    reading = Reading(Format.FRICTIONLESS)
    packages = {path: document for path, document in files.items() if "resources" in document} or files
    if len(packages) == 1:
        (only,) = packages.values()
        reading.name, reading.version = text(only.get("name")), text(only.get("version"))
    tables = [table for path, package in packages.items() for table in _tables(path, package, documents)]
    tables = [("", *tables[0][1:])] if len(tables) == 1 else tables
    reading.node_descriptions = {node: description for node, description, _ in tables}
    reading.variables = (
        _variable(node, entries(field)) for node, _, schema in tables for field in items(schema["fields"])
    )
    return reading


def _tables(path: Path, package: Entries, documents: Documents) -> Iterator[tuple[str, str, Entries]]:
    for resource in map(entries, items(package.get("resources", package))):
        schema = resource.get("schema", resource)
        if isinstance(schema, str):
            schema = documents.referred(schema, path)[1]
            documents.count(size_of(schema))
        if "fields" in entries(schema):
            description = text(resource.get("description") or schema.get("description"))
            yield text(resource.get("name")) or path.stem, description, schema


def _variable(node: str, field: Entries) -> Variable:
    constraints = entries(field.get("constraints"))
    is_array = field.get("type") in _ARRAYS
    return Variable(
        node,
        text(field.get("name")),
        with_unit(text(field.get("description")), text(field.get("unit"))),
        declared_type(field.get("itemType" if is_array else "type")) or ValueType.TEXT,
        tuple(map(_value, items(field.get("categories") or constraints.get("enum")))),
        is_array,
        limit(constraints.get("minimum")),
        limit(constraints.get("maximum")),
        required=is_yes(constraints.get("required")),
        label=text(field.get("title")),
    )


def _value(category: object) -> PermissibleValue:
    labelled = entries(category)
    return PermissibleValue(text(labelled.get("value", category)), label=text(labelled.get("label")))

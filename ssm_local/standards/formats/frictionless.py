"""Reads a Frictionless Table Schema, alone or within a resource or a data package."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import declared_type, is_yes, limit
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_ARRAYS = ("list", "array")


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
        _variable(node, entries(field)) for node, _, schema in tables for field in items(schema["fields"])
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


def _variable(node: str, field: Entries) -> Variable:
    constraints = entries(field.get("constraints"))
    is_array = field.get("type") in _ARRAYS
    return Variable(
        node,
        one_line(field.get("name")),
        one_line(field.get("description")),
        declared_type(field.get("itemType" if is_array else "type")) or ValueType.TEXT,
        tuple(map(_value, items(field.get("categories") or constraints.get("enum")))),
        is_array,
        limit(constraints.get("minimum")),
        limit(constraints.get("maximum")),
        required=is_yes(constraints.get("required")),
        label=one_line(field.get("title")),
        unit=one_line(field.get("unit")),
    )


def _value(category: object) -> PermissibleValue:
    labelled = entries(category)
    return PermissibleValue(one_line(labelled.get("value", category)), label=one_line(labelled.get("label")))

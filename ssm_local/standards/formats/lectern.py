"""Reads a Lectern dictionary, such as ICGC ARGO's, or its schemas. Each schema is a node."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ssm_local.core.parsing import check_depth
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import all_patterns, bounds_of, declared_type, is_yes, pattern_of
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable


def is_lectern(document: Entries) -> bool:
    fields = (field for schema in _schemas(document) for field in items(schema.get("fields")))
    return any("valueType" in entries(field) for field in fields)


def read_lectern(files: Mapping[Path, Entries], documents: Documents) -> Dictionary:
    """`files` are all of the folder's, since one may hold only the references."""
    dictionary, references = Dictionary(Format.LECTERN), dict[str, object]()
    for path, document in files.items():
        references |= entries(document.get("references", document if path.stem == "references" else None))
    own = [document for document in files.values() if is_lectern(document)]
    if len(own) == 1:
        dictionary.name, dictionary.version = one_line(own[0].get("name")), one_line(own[0].get("version"))
    schemas = [schema for document in own for schema in _schemas(document)]
    reader = _Reader(dictionary, references, documents)
    dictionary.variables = (
        variable
        for schema in schemas
        for variable in reader.variables(one_line(schema.get("name")) if len(schemas) > 1 else "", schema)
    )
    return dictionary


def _schemas(document: Entries) -> list[Entries]:
    return list(map(entries, items(document.get("schemas", document))))


class _Reader:
    def __init__(self, dictionary: Dictionary, references: Entries, documents: Documents) -> None:
        self._dictionary, self._references, self._documents = dictionary, references, documents

    def variables(self, node: str, schema: Entries) -> Iterator[Variable]:
        self._dictionary.node_descriptions[node] = one_line(schema.get("description"))
        of_schema = entries(schema.get("restrictions"))
        keys = set(map(one_line, items(of_schema.get("uniqueKey"))))
        parents = {
            one_line(entries(mapping).get("local")): one_line(foreign.get("schema"))
            for foreign in map(entries, items(of_schema.get("foreignKey")))
            for mapping in items(foreign.get("mappings"))
        }
        for field in map(entries, items(schema.get("fields"))):
            name, meta = one_line(field.get("name")), entries(field.get("meta"))
            every = list(map(entries, items(field.get("restrictions"))))
            rules = {key: rule for restriction in every for key, rule in restriction.items()}
            if "script" in rules or "if" in rules:
                self._dictionary.note("Scripts and conditions are not checked, of", name)
            span = entries(rules.get("range"))
            listed = self._resolved(rules.get("codeList")) or self._of_any_branch(rules) or []
            yield Variable(
                node,
                name,
                one_line(field.get("description")),
                declared_type(field.get("valueType")) or ValueType.TEXT,
                tuple(PermissibleValue(one_line(value)) for value in listed),
                is_yes(field.get("isArray")),
                required=is_yes(rules.get("required")),
                label=one_line(field.get("displayName") or meta.get("displayName")),
                unit=one_line(meta.get("units") or meta.get("unit")),
                pattern=all_patterns(map(pattern_of, self._resolved(rules.get("regex")))),
                primary_key=name in keys or is_yes(meta.get("primaryId")),
                foreign_table=parents.get(name) or one_line(meta.get("foreignKey")).partition(".")[0],
                **bounds_of(*map(span.get, ("min", "max", "exclusiveMin", "exclusiveMax")))._asdict(),
            )

    def _of_any_branch(self, rules: Entries) -> list[object] | None:
        """The values that some condition permits, or None if one permits any."""
        if "codeList" in rules or is_yes(rules.get("empty")):
            return self._resolved(rules.get("codeList"))
        if "if" not in rules:
            return None
        found: list[object] = []
        for branch in ("then", "else"):
            merged = {key: rule for part in items(rules.get(branch)) for key, rule in entries(part).items()}
            if (listed := self._of_any_branch(merged)) is None:
                return None
            found += listed
        return found

    def _resolved(self, value: object, depth: int = 0) -> list[object]:
        """A value or a list, with each `#/list/name` written out. Empty if one leads nowhere."""
        check_depth("A reference", depth)
        self._documents.count(size_of(value))
        found: list[object] = []
        for item in items(value):
            if not (isinstance(item, str) and item.startswith("#/")):
                found.append(item)
                continue
            target: object = self._references
            for step in item[2:].split("/"):
                target = entries(target).get(step)
            if target is None:
                self._dictionary.leave_out("References that are not defined", one_line(item)[:100])
            if not (inner := self._resolved(target, depth + 1)):
                return []
            found += inner
        return found

"""Reads a LinkML schema. Each class is a node, and its slots are the variables."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ssm_local.core.errors import SsmError
from ssm_local.core.parsing import check_depth
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import declared_calendar, declared_type, is_yes, limit, pattern_of
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_SECTIONS = ("classes", "slots", "enums", "types")
_INHERITED = (
    "range",
    "any_of",
    "multivalued",
    "required",
    "minimum_value",
    "maximum_value",
    "unit",
    "pattern",
    "identifier",
    "key",
)
_DYNAMIC = ("reachable_from", "matches", "code_set", "concepts")  # Only an ontology has these values.


def is_linkml(document: Entries) -> bool:
    return any(isinstance(document.get(section), dict) for section in _SECTIONS) or "imports" in document


def read_linkml(files: Mapping[Path, Entries], documents: Documents) -> Dictionary:
    dictionary = Dictionary(Format.LINKML)
    schema = _Schema(files, documents, dictionary)
    top = next(iter(files.values())) if len(files) == 1 else {}
    about = {one_line(name): one_line(entries(c).get("description")) for name, c in schema.classes.items()}
    dictionary.name, dictionary.version = one_line(top.get("name")), one_line(top.get("version"))
    dictionary.variables, dictionary.node_descriptions = schema.variables(), about
    return dictionary


def _is_deprecated(element: Entries) -> bool:
    """LinkML asks for a reason here, and people also write `false`."""
    return one_line(element.get("deprecated")).lower() not in ("", "false", "no")


class _Enum(NamedTuple):
    values: dict[str, PermissibleValue]
    is_open: bool  # Whether it has other values, which the schema does not list.


class _Schema:
    """Some files and all that they import."""

    def __init__(self, files: Mapping[Path, Entries], documents: Documents, dictionary: Dictionary) -> None:
        self._documents, self._dictionary = documents, dictionary
        found, waiting = dict(files), list(files)
        for path in waiting:
            for name in map(one_line, items(found[path].get("imports"))):
                if name.startswith("linkml:"):  # Its built-in types are known by name.
                    continue
                imported, document = documents.referred(f"{name.removesuffix('.yaml')}.yaml", path)
                if imported not in found:
                    found[imported] = entries(document)
                    waiting.append(imported)
        self.classes, self._slots, self._enums, self._types = (
            {name: entry for file in reversed(found.values()) for name, entry in entries(file.get(s)).items()}
            for s in _SECTIONS
        )
        self._default_range = next(
            filter(None, (one_line(f.get("default_range")) for f in found.values())), ""
        )

    def variables(self) -> Iterator[Variable]:
        for name, own in self.classes.items():
            if not any(is_yes(entries(own).get(key)) for key in ("abstract", "mixin", "tree_root")):
                yield from self._of_class(name)
            elif is_yes(entries(own).get("tree_root")):
                yield from self._of_class(name, references=False)
        if not self.classes:
            yield from (self._variable("", name, self._slot(name)) for name in self._slots)

    def _of_class(self, name: str, *, references: bool = True) -> Iterator[Variable]:
        lineage = self._lineage(self.classes, name)[::-1]
        slots: dict[str, dict[str, Any]] = {}
        for ancestor in lineage:
            for slot in map(one_line, items(ancestor.get("slots"))):
                slots.setdefault(slot, self._slot(slot))
            slots |= {slot: dict(entries(own)) for slot, own in entries(ancestor.get("attributes")).items()}
        for ancestor in lineage:
            for slot, usage in entries(ancestor.get("slot_usage")).items():
                slots.get(slot, {}).update(entries(usage))
        for slot, definition in slots.items():
            is_inlined = is_yes(definition.get("inlined")) or is_yes(definition.get("inlined_as_list"))
            if one_line(definition.get("range")) not in self.classes or (references and not is_inlined):
                yield self._variable(one_line(name), slot, definition)

    def _slot(self, name: str) -> dict[str, Any]:
        own, *ancestors = self._lineage(self._slots, name)
        inherited = {key: slot[key] for slot in reversed(ancestors) for key in _INHERITED if key in slot}
        return {**inherited, **own}

    def _lineage(self, section: Entries, name: str) -> list[Entries]:
        """A definition, then those that it inherits from, nearest first."""
        names, seen = [name], {name}
        for heir in names:
            own = entries(section.get(heir))
            self._documents.count(size_of(own))
            for key in ("mixins", "is_a", "typeof"):
                for parent in map(one_line, items(own.get(key))):
                    if parent == name:
                        raise SsmError(f"{name[:200]!r} inherits from itself.")
                    if parent not in seen:
                        seen.add(parent)
                        names.append(parent)
        return [entries(section.get(heir)) for heir in names]

    def _variable(self, node: str, name: str, slot: Entries) -> Variable:
        options = [entries(option) for option in items(slot.get("any_of") or slot.get("exactly_one_of"))]
        ranges = [one_line(option.get("range")) or self._default_range for option in options or [slot]]
        enums = [self._enum({"inherits": range_}) for range_ in ranges if range_ in self._enums]
        values = tuple(value for enum in enums for value in enum.values.values())
        types = [self._type(range_) for range_ in ranges if range_ not in self._enums]
        if any(enum.is_open for enum in enums):
            self._dictionary.note("Ontologies, which are not checked, give the values of", one_line(name))
            types.append(ValueType.TEXT)
        units = entries(slot.get("unit"))
        unit = one_line(units.get("descriptive_name") or units.get("symbol") or units.get("ucum_code"))
        if unit and not options and not slot.get("range") and types == [ValueType.TEXT]:
            types = [ValueType.NUMBER]
        own_name = one_line(slot.get("alias")) or one_line(name)  # The alias is what the data calls it.
        others = dict.fromkeys(map(one_line, (name, *items(slot.get("aliases")))))
        is_key = is_yes(slot.get("identifier")) or is_yes(slot.get("key"))
        return Variable(
            node,
            own_name,
            one_line(slot.get("description")),
            types[0] if types else ValueType.TEXT,
            () if types else values,
            is_yes(slot.get("multivalued")),
            limit(slot.get("minimum_value")),
            limit(slot.get("maximum_value")),
            required=is_yes(slot.get("required")) or is_key,
            retired=_is_deprecated(slot),
            label=one_line(slot.get("title")),
            special_values=values if types else (),
            unit=unit,
            aliases=tuple(other for other in others if other not in ("", own_name)),
            pattern=pattern_of(slot.get("pattern")),
            calendar=declared_calendar(ranges[0] if ranges[0] in ("date", "datetime") else ""),
            primary_key=is_key,
            foreign_table=ranges[0] if ranges[0] in self.classes else "",
        )

    def _type(self, name: str) -> ValueType:
        if name in self.classes:  # The cell holds a record's identifier.
            return ValueType.TEXT
        if name and name not in self._types and not declared_type(name):
            self._dictionary.leave_out("Ranges that are not defined were read as text", name)
        lineage = self._lineage(self._types, name)
        bases = [own.get(key) for own in lineage for key in ("base", "typeof")]
        found = map(declared_type, bases[::-1] if name in self._types else [name])
        return next(filter(None, found), ValueType.TEXT)

    def _enum(self, expression: Entries, depth: int = 0) -> _Enum:
        """Its own values and those it inherits, without `minus`, and then with `include`."""
        check_depth("An enum", depth)
        self._documents.count(size_of(expression))
        parents = [
            one_line(name) for key in ("inherits", "is_a", "mixins") for name in items(expression.get(key))
        ]
        for name in set(parents) - self._enums.keys():
            self._dictionary.leave_out("Enums that are not defined", name)
        inherited, removed, included = (
            [self._enum(entries(part), depth + 1) for part in parts]
            for parts in (
                map(self._enums.get, parents),
                *(items(expression.get(k)) for k in ("minus", "include")),
            )
        )
        values = {value.value: value for value in _values(expression.get("permissible_values"))}
        for enum in inherited:
            values |= {name: value for name, value in enum.values.items() if name not in values}
        values = {name: value for name, value in values.items() if not any(name in e.values for e in removed)}
        for enum in included:
            values |= enum.values
        is_dynamic = not expression.get("permissible_values") and any(map(expression.get, _DYNAMIC))
        return _Enum(values, is_dynamic or any(enum.is_open for enum in (*inherited, *included)))


def _values(listed: object) -> Iterator[PermissibleValue]:
    if not isinstance(listed, dict):
        listed = {one_line(entries(item).get("text", item)): entries(item) for item in items(listed)}
    for value, about in listed.items():
        said = entries(about) or {"description": about}
        prefix, _, code = one_line(said.get("meaning")).partition(":")
        yield PermissibleValue(
            one_line(said.get("text") or value),
            one_line(said.get("description")),
            code if prefix.upper() == "NCIT" else "",
            _is_deprecated(said),
            one_line(said.get("title")),
        )

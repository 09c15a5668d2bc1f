"""Reads a LinkML schema. Each class is a node, and its slots are the variables."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ssm_local.core.errors import SsmError
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format, some_of
from ssm_local.standards.formats.declared import declared_type, is_yes, limit
from ssm_local.standards.formats.documents import Documents, Entries, entries, items, size_of
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_SECTIONS = ("classes", "slots", "enums", "types")
_INHERITED = ("range", "any_of", "multivalued", "required", "minimum_value", "maximum_value", "unit")
_BUILT_IN = re.compile(r"uri|curie|uriorcurie|ncname|(object|node)identifier|json(pointer|path)|sparqlpath")


def is_linkml(document: Entries) -> bool:
    return any(isinstance(document.get(section), dict) for section in _SECTIONS) or "imports" in document


def read_linkml(files: Mapping[Path, Entries], documents: Documents) -> Dictionary:
    schema = _Schema(files, documents)
    top = next(iter(files.values())) if len(files) == 1 else {}
    about = {one_line(name): one_line(entries(c).get("description")) for name, c in schema.classes.items()}
    name, version = one_line(top.get("name")), one_line(top.get("version"))
    return Dictionary(Format.LINKML, schema.variables(), about, name, version, schema.notes)


def _is_deprecated(element: Entries) -> bool:
    """LinkML asks for a reason here, and people also write `false`."""
    return one_line(element.get("deprecated")).lower() not in ("", "false", "no")


class _Schema:
    """Some files and all that they import."""

    def __init__(self, files: Mapping[Path, Entries], documents: Documents) -> None:
        self._documents = documents
        self._undefined: dict[str, None] = {}
        self.notes: list[str] = []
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
        if self._undefined:
            self.notes.append(f"Ranges that are not defined were read as text: {some_of(self._undefined)}.")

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
            for key in ("mixins", "is_a", "inherits", "typeof"):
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
        values = tuple(value for range_ in ranges if range_ in self._enums for value in self._values(range_))
        types = [self._type(range_) for range_ in ranges if range_ not in self._enums]
        unit = entries(slot.get("unit"))
        return Variable(
            node,
            one_line(name),
            one_line(slot.get("description")),
            types[0] if types else ValueType.TEXT,
            () if types else values,
            is_yes(slot.get("multivalued")),
            limit(slot.get("minimum_value")),
            limit(slot.get("maximum_value")),
            required=is_yes(slot.get("required")) or is_yes(slot.get("identifier")),
            retired=_is_deprecated(slot),
            label=one_line(slot.get("title")),
            special_values=values if types else (),
            unit=one_line(unit.get("descriptive_name") or unit.get("symbol") or unit.get("ucum_code")),
        )

    def _type(self, name: str) -> ValueType:
        if name in self.classes:  # The cell holds a record's identifier.
            return ValueType.TEXT
        if name and name not in self._types and not declared_type(name) and not _BUILT_IN.fullmatch(name):
            self._undefined[name] = None
        lineage = self._lineage(self._types, name)
        bases = [own.get(key) for own in lineage for key in ("base", "typeof")]
        found = map(declared_type, bases[::-1] if name in self._types else [name])
        return next(filter(None, found), ValueType.TEXT)

    def _values(self, enum: str) -> Iterator[PermissibleValue]:
        for own in self._lineage(self._enums, enum):
            listed = own.get("permissible_values")
            for value, about in (entries(listed) or dict.fromkeys(map(one_line, items(listed)))).items():
                said = entries(about) or {"description": about}
                prefix, _, code = one_line(said.get("meaning")).partition(":")
                yield PermissibleValue(
                    one_line(said.get("text") or value),
                    one_line(said.get("description")),
                    code if prefix.upper() == "NCIT" else "",
                    _is_deprecated(said),
                    one_line(said.get("title")),
                )

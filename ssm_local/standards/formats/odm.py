"""Reads the metadata of a CDISC ODM file, which Define-XML is. Each dataset is a node."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.declared import bounds_of, declared_calendar, is_yes, length, limit
from ssm_local.standards.formats.xml_files import text_of
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_NCIT = "nci:ExtCodeID"
_TYPES = {
    "integer": ValueType.INTEGER,
    "float": ValueType.NUMBER,
    "double": ValueType.NUMBER,
    "decimal": ValueType.NUMBER,
    "boolean": ValueType.BOOLEAN,
}
_COMPARATORS = ("GE", "LE", "GT", "LT")


def is_odm(root: Element) -> bool:
    return root.tag == "ODM"


def read_odm(roots: Sequence[Element]) -> Dictionary:
    dictionary = Dictionary(Format.ODM, name=text_of(roots[0], ".//StudyName") if len(roots) == 1 else "")
    dictionary.variables = (found for root in roots for found in _Study(root, dictionary).variables())
    return dictionary


def _about(element: Element) -> str:
    """Define-XML 1.0 has a label where later versions have a description."""
    return text_of(element, "Description/TranslatedText") or element.get("Label", "")


def _values(code_list: Element) -> tuple[PermissibleValue, ...]:
    return tuple(
        PermissibleValue(
            item.get("CodedValue", ""),
            _about(item),
            next((a.get("Name", "") for a in item.findall("Alias") if a.get("Context") == _NCIT), ""),
            label=text_of(item, "Decode/TranslatedText"),
        )
        for item in _in_order([item for item in code_list if item.tag in ("CodeListItem", "EnumeratedItem")])
    )


def _in_order(elements: list[Element]) -> list[Element]:
    return sorted(elements, key=lambda element: limit(element.get("OrderNumber")) or 0)


class _Study:
    """Where it has several versions of its metadata, a later definition replaces an earlier one."""

    def __init__(self, root: Element, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._groups, self._items, lists, self._units = (
            {element.get("OID", ""): element for element in root.iter(tag)}
            for tag in ("ItemGroupDef", "ItemDef", "CodeList", "MeasurementUnit")
        )
        self._lists = {oid: _values(code_list) for oid, code_list in lists.items()}

    def variables(self) -> Iterator[Variable]:
        for oid, group in self._groups.items():
            node = group.get("Name") or oid
            self._dictionary.node_descriptions[node] = _about(group)
            keys = {name.strip() for name in group.get("DomainKeys", "").split(",")}
            for use in _in_order(group.findall("ItemRef")):
                if (item := self._items.get(use.get("ItemOID", ""))) is not None:
                    yield self._variable(
                        node, item, use, "KeySequence" in use.attrib or item.get("Name") in keys
                    )
                else:
                    self._dictionary.leave_out("Items that are used and not defined", use.get("ItemOID", ""))

    def _variable(self, node: str, item: Element, use: Element, is_key: bool) -> Variable:
        name, spelt = item.get("Name", ""), item.get("DataType", "")
        if item.find("ValueListRef") is not None:
            self._dictionary.note("Rules for single tests or values were not read, of", f"{node}.{name}")
        checks = {c.get("Comparator"): text_of(c, "CheckValue") for c in item.findall("RangeCheck")}
        others = (alias.get("Name", "") for alias in item.findall("Alias") if alias.get("Context") != _NCIT)
        question, values = text_of(item, "Question/TranslatedText"), self._listed(name, item)
        return Variable(
            node,
            name,
            _about(item) or question,
            _TYPES.get(spelt, ValueType.TEXT),
            values,
            required=is_yes(use.get("Mandatory")),
            label=question or _about(item),
            unit=self._unit(name, item),
            aliases=tuple(dict.fromkeys(other for other in others if other not in ("", name))),
            max_length=length(item.get("Length")),
            calendar=declared_calendar(spelt.removeprefix("incomplete")),
            primary_key=is_key,
            **bounds_of(*map(checks.get, _COMPARATORS))._asdict(),
        )

    def _listed(self, name: str, item: Element) -> tuple[PermissibleValue, ...]:
        if (reference := item.find("CodeListRef")) is None:
            return ()
        if (values := self._lists.get(oid := reference.get("CodeListOID", ""))) is None:
            self._dictionary.leave_out("Code lists that were not found", oid)
        elif not values:
            self._dictionary.note("Outside dictionaries, which are not checked, give the values of", name)
        return values or ()

    def _unit(self, name: str, item: Element) -> str:
        units = [
            self._units.get(use.get("MeasurementUnitOID", "")) for use in item.findall("MeasurementUnitRef")
        ]
        if len(units) == 1 and (unit := units[0]) is not None:
            return text_of(unit, "Symbol/TranslatedText") or unit.get("Name", "")
        if units:
            self._dictionary.leave_out("Units that are several, or not defined, were not read, of", name)
        return ""

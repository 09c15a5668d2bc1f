"""Fills what follows from the rest: keys, links, sequence numbers and the labels of codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from ssm_local.destinations.blocks import Block, Texts
from ssm_local.destinations.layout import Layout
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.standards.athena import NO_CONCEPT
from ssm_local.standards.standard import Variable
from ssm_local.standards.table_profile import Fill, Source

_WHOLE = re.compile(r"[1-9][0-9]{0,8}")


def each(texts: Texts, change: Callable[[str], object], dtype: type = object) -> Texts:
    """Each distinct text is changed once."""
    listed = texts.tolist()
    changed = {text: change(text) for text in set(listed)}
    return np.fromiter(map(changed.__getitem__, listed), dtype, len(listed))


class Filler:
    def __init__(self, cohorts: Sequence[Cohort], layout: Layout, project: str) -> None:
        self._layout, self._project = layout, project
        self._keys = {c: np.array(c.key.distinct.to_pylist(), object)[c.key.codes] for c in cohorts if c.key}
        in_order = dict.fromkeys(key for c, keys in self._keys.items() for key in keys[~c.keyless].tolist())
        self.are_keys_whole = all(map(_WHOLE.fullmatch, in_order))
        self._numbers = {key: str(number) for number, key in enumerate(in_order, 1)}
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def keys_of(self, block: Block) -> Texts:
        keys: Texts = self._keys[block.cohort][block.firsts]
        return keys

    def places_of(self, block: Block) -> Texts:
        """Of each record's patient, among all of them."""
        return each(self.keys_of(block), lambda key: int(self._numbers[key]), int)

    def fill(self, block: Block, tables: dict[str, list[Block]]) -> None:
        """All but the numbers, which wait until it is known which records are kept."""
        layout = self._layout
        for variable in layout.variables[block.node]:
            if variable == layout.patient_ids.get(block.node):
                keys, is_kept = self.keys_of(block), self.are_keys_whole or not variable.is_numeric
                block.columns[variable.name] = keys if is_kept else each(keys, self._numbers.__getitem__)
            elif fill := layout.fill_of(variable):
                self._declared(block, variable, fill, tables)
            elif coding := layout.declared.coding_of(variable):
                is_due = variable.name in block.feeds or not coding.is_optional
                if (wanted := variable.required | (is_due & (block[coding.source] != ""))).any():
                    block.fill(variable.name, np.where(wanted, NO_CONCEPT, "").astype(object))
            elif variable.name not in block.feeds:
                if key := self.linked_to(variable):
                    block.fill(variable.name, _beside(block, tables.get(key.node, []), key.name))
                if variable.primary_key and variable != layout.key_of(block.node):
                    block.fill(variable.name, _constant_of_namesake(variable, block.cohort))

    def linked_to(self, variable: Variable) -> Variable | None:
        """A record points to the one that its row makes, if it must, or if that is no patient's own."""
        key = self._layout.parent_of(variable)
        return key if key and (variable.required or key.node not in self._layout.patient_ids) else None

    def is_numbered(self, block: Block, variable: Variable) -> bool:
        layout = self._layout
        if variable.name in block.feeds or variable == layout.patient_ids.get(block.node):
            return False
        if fill := layout.fill_of(variable):
            return fill.source == Source.SEQUENCE
        return variable == layout.key_of(block.node) and not (variable.foreign_table or variable.values)

    def number(self, blocks: Sequence[Block], order: Texts) -> None:
        """`order` is that of the table's records, among those of all its blocks."""
        for variable in self._layout.variables[blocks[0].node]:
            wanted = np.concatenate([np.full(len(b), self.is_numbered(b, variable)) for b in blocks])
            if not wanted.any():
                continue
            places, numbers = order[wanted[order]], np.full(len(order), "", object)
            if self._layout.fill_of(variable):  # Tables that share the variable share the count.
                numbers[places] = [
                    *self._counted(variable, np.concatenate([*map(self.keys_of, blocks)])[places])
                ]
            else:
                taken = {text for block in blocks for text in block[variable.name].tolist()}
                free = (text for text in map(str, count(1)) if text not in taken)
                numbers[places] = [next(free) for _ in places]
            for block, own in zip(blocks, np.split(numbers, np.cumsum([*map(len, blocks)])), strict=False):
                if self.is_numbered(block, variable):
                    block.columns[variable.name] = own

    def _counted(self, variable: Variable, keys: Texts) -> Iterator[str]:
        counts = self._counts[variable.name]
        for key in keys.tolist():
            counts[key] += 1
            yield str(counts[key])

    def _declared(self, block: Block, variable: Variable, fill: Fill, tables: dict[str, list[Block]]) -> None:
        name, other = variable.name, self._layout.find(block.node, fill.of)
        match fill.source:
            case Source.CASE if name not in block.feeds:
                block.fill(name, self.keys_of(block))
            case Source.PROJECT:
                block.fill(name, _beside(block, tables.get(self._layout.patients, []), name))
                block.fill(name, self._project)
            case Source.PREFIX:
                block.fill(name, block.node[:2].upper())
            case Source.LABEL if other:
                labels = {v.value: v.label or _alike(v.value, variable) for v in other.values}
                block.fill(name, each(block[other.name], lambda code: labels.get(code, "")))
            case Source.CODE if other:
                uses = Counter((v.label or v.value).lower() for v in variable.values)
                codes = {
                    text: v.value for v in variable.values if uses[text := (v.label or v.value).lower()] == 1
                }
                block.fill(name, each(block[other.name], lambda label: codes.get(label.lower(), "")))
            case Source.DAY if other:
                block.fill(name, each(block[other.name], lambda moment: moment[:10]))


def _alike(code: str, variable: Variable) -> str:
    """A code with no label serves as its own, unless the variable lists others."""
    return code if not variable.values or any(code == value.value for value in variable.values) else ""


def _constant_of_namesake(variable: Variable, cohort: Cohort) -> str:
    """A part of every table's key, such as the programme's code, is given once."""
    given = (c for c in cohort.constants if c.variable.primary_key and c.variable.name == variable.name)
    return next((as_text(constant.values[0]) for constant in given if not constant.group), "")


def _beside(block: Block, parents: Sequence[Block], name: str) -> Texts | str:
    """From the parent's record in each record's row: that of its group, or of none, or the only one."""
    own = {parent.group: parent for parent in parents if parent.cohort is block.cohort}
    for group in (block.group, "", *(own if len(own) == 1 else ())):
        if group in own:
            texts: Texts = np.append(own[group][name], "")[own[group].records[block.firsts]]
            return texts
    return ""

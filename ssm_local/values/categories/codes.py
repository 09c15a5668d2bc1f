"""Permissible values that are codes with labels. Cells are read against the labels, and become the codes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ssm_local.cells.missing import MISSING_LABEL
from ssm_local.cells.numbers import plain_code
from ssm_local.core.status import Status
from ssm_local.core.text import words
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import Column
from ssm_local.values.categories.value_names import EXACT, POSSIBLE
from ssm_local.values.value_map import CellMapping

_TELLING_LENGTH = 4  # Two studies that both use `8507` mean the same by it. With `1` or `M` they may not.


class CodeList:
    def __init__(self, variable: Variable) -> None:
        uses = Counter((value.label or value.value).casefold() for value in variable.values)
        self._label_of = {
            value.value: f"{value.label} {value.value}"
            if value.label and uses[value.label.casefold()] > 1
            else value.label or value.value
            for value in variable.values
        }
        self._code_of = {label: code for code, label in self._label_of.items()}
        self._codes = {
            _plain(value.value): value.value
            for value in variable.values
            if value.label
            and _plain(self._label_of[value.value]) != _plain(value.value)
            and not value.retired
        }
        values = tuple(v._replace(value=self._label_of[v.value]) if v.label else v for v in variable.values)
        # The vocabulary knows variables by names such as `vital_status`.
        self.in_words = replace(variable, name="_".join(words(variable.name)), values=values)

    def examples_in_words(self, examples: Sequence[Example]) -> list[Example]:
        return [
            replace(example, values=tuple(self._label_of.get(v or "", v) for v in example.values))
            for example in examples
        ]

    def encoded(self, mapping: CellMapping, column: Column) -> CellMapping:
        """A mapping to a label, as one to its code."""
        value = mapping.value and self._code_of.get(mapping.value, mapping.value)
        candidates = tuple((self._code_of.get(label, label), score) for label, score in mapping.candidates)
        reason = mapping.reason
        if value != mapping.value:
            reason = f"labelled '{mapping.value}'; {reason}"
        mapping = replace(mapping, value=value, candidates=candidates, reason=reason)
        code = self._codes.get(_plain(mapping.raw))
        if not code or _plain(mapping.raw) in map(_plain, column.value_labels):
            return mapping
        if mapping.status != Status.REVIEW and value == code:
            return mapping
        label = self._label_of[code]
        if mapping.status != Status.MATCHED and len(code) >= _TELLING_LENGTH:
            return CellMapping(mapping.raw, code, Status.MATCHED, EXACT, f"the code of '{label}'")
        reason = f"the standard's code for '{label}', but the table may have its own codes"
        others = tuple((other, min(score, POSSIBLE)) for other, score in candidates if other != code)
        return CellMapping(mapping.raw, code, Status.REVIEW, POSSIBLE, reason, ((code, POSSIBLE), *others))


def decoded(column: Column, cells: Iterable[str]) -> Iterator[CellMapping]:
    """For a variable that takes any text: each coded cell as its label."""
    labels = {_plain(code): label for code, label in column.value_labels.items() if label != code}
    for cell in cells if labels else ():
        if (label := labels.get(_plain(cell))) == MISSING_LABEL:
            yield CellMapping(cell, None, Status.NO_MATCH, EXACT, "the file labels it as missing")
        elif label:
            yield CellMapping(cell, label, Status.MATCHED, EXACT, "the file's label for it")


def _plain(code: str) -> str:
    return plain_code(code).casefold()

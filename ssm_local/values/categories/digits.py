"""Bare numbers in a column of categories. They are safe only as steps of a scale, or as explained flags."""

from collections.abc import Collection, Mapping

from ssm_local.cells.numbers import plain_number
from ssm_local.core.text import fold
from ssm_local.meaning.header_words import pieces
from ssm_local.values.categories.flags import Flags
from ssm_local.values.categories.scales import interval_holding
from ssm_local.values.categories.value_names import POSSIBLE, Reading
from ssm_local.values.categories.variable_vocabulary import Vocabulary

_UNEXPLAINED = "a code that nothing explains"


class Digits:
    def __init__(
        self,
        header: str,
        counts: Mapping[str, int],
        labelled: Collection[str],
        known: Vocabulary,
        flags: Flags,
    ) -> None:
        self._header, self._known, self._flags = header, known, flags
        self._rows: dict[str, int] = {}
        for cell, count in counts.items():
            if (number := plain_number(cell)) and not _is_filler(number):
                self._rows[number] = self._rows.get(number, 0) + count
        self._others_labelled = "0" in labelled or "2" in labelled
        self._doubt = self._doubt_about_scale(self._rows.keys() - set(labelled))

    def read(self, cell: str, number: str) -> Reading:
        known = self._known
        if found := known.exact(cell) or known.exact(number) or self._step(number):
            return found.doubted(self._doubt) if self._doubt else found
        if found := known.coded(cell) or interval_holding(float(number), known.values):
            return found
        is_flag = number in ("0", "1") and self._rows.keys() <= {"0", "1"}
        flag = self._flags.meaning(number == "1", is_digit=True) if is_flag else None
        if flag:
            return (
                flag.doubted("the file labels other codes, but not this one")
                if self._others_labelled
                else flag
            )
        customary = None if "0" in self._rows else known.lexicon.find((number,), {})
        usual = (customary and customary.value) or known.seen_under(self._header, number)
        usual = usual or (known.live("Unknown") if _is_filler(number) else None)
        return Reading(usual, POSSIBLE if usual else 0, _UNEXPLAINED)

    def _step(self, number: str) -> Reading | None:
        return self._known.scale.read(number) if self._known.scale and number.isdigit() else None

    def _doubt_about_scale(self, numbers: set[str]) -> str:
        """Why the numbers may be the column's own codes, rather than the steps of the scale."""
        scale = self._known.scale
        if not scale or not numbers:
            return ""
        if not all(self._step(number) or self._known.exact(number) for number in numbers):
            return "the column has other numbers that are off the scale"
        if scale.axis in ("n", "m", "r") and "0" not in self._rows:
            return "with no 0 in the column, the numbers may be codes"
        said = {*pieces(self._header)}
        is_named = not said.isdisjoint(
            (scale.axis, *(f"{p}{scale.axis}" for p in "cp"), *pieces(self._known.variable.name))
        )
        has_two_steps = self._known.live("0") or (scale.axis in ("m", "r") and is_named)
        counts_nodes = scale.axis == "n" and "pos" not in fold(self._header)
        if numbers == {"0", "1"} and not (has_two_steps or counts_nodes):
            return "0 and 1 alone may mean no and yes"
        return ""


def _is_filler(number: str) -> bool:
    """Numbers that commonly stand for a missing value."""
    return number in ("8", "9", "88", "98", "99", "999") or number.startswith("-")

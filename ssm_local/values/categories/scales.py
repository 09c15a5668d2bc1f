"""Stages, grades and other ordered codes, which are read by their grammar and never by their looks."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ssm_local.cells.lexicon import family
from ssm_local.core.text import fold
from ssm_local.values.categories.terms import HEDGES, terms
from ssm_local.values.categories.value_names import LIKELY, POSSIBLE, SYNONYM, Reading

_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5"}
_ORDINALS = {word: number for number, spelt in family("ordinal").items() for word in spelt}
_LEVEL = r"(iv|v|i{1,3}|\d{1,3}|x)"
_PREFIXES = (
    "stage|pstage|cstage|grade|grado|group|pattern|class|level|estadio|stadium|stade|stadio|"
    "figo|ajcc|ecog|kps|who|ps|gg|[gvcp]"
)
_ORDERED_VALUE = re.compile(
    rf"(?:(stage|grade|group|pattern|class) |(g))?{_LEVEL}(?:st|nd|rd|th|([a-e](?:\d|i+)?|i?s))?"
)
_ORDERED_CELL = re.compile(
    rf"(?<![a-z\d.])(?:(?:yp|{_PREFIXES})[\s._-]*)?{_LEVEL}(?:\.0+)?"
    r"(?:st|nd|rd|th|[\s-]?([a-e](?:\d|i+)?)|(i?s))?(?![a-z\d]|\.\d)"
)
_TNM_VALUE = re.compile(r"c?([tnmr])(\d|x|is|a)(.*)")
_TNM_DETAIL = (
    r"(\d|x|is|a)(?:\.0+)?(\s?mic?(?:ro)?|[a-e](?:\d|iv|i+)?|\s[a-e]\b)?(\s?\(?(?:i|mol)\s?[+-]\)?)?"
)
_AFTER_TNM = r"(?![a-z\d](?<![nm])|[nm](?![\dx]))"  # `T2N0` goes on; `T2z` and `T10` are no codes.
_ANY_TNM = re.compile(rf"(?<![a-z])(?:[yra]?[cp]?\s?(?:[tnmrlvg]|pn)\s?{_TNM_DETAIL}\s?)+(?![a-z])")
_PREFIX = re.compile(
    r"(?<![a-z\d])(?:[yra][cp]|[yrcp])(?=\s?(?:[tnm](?:\s?$|\s?[\dxia])|stage|\d|[iv]+[a-c]?\b|$))"
)
_CAN_ACCOMPANY = frozenset(
    terms(_PREFIXES.replace("|", " "))
    + terms(
        "uicc tnm clinical pathologic pathological histologic histological nuclear tumor edition ed version"
    )
    + terms("nottingham sbr fuhrman isup gleason score performance status karnofsky clark % ann arbor iss sn")
)
_OR_BEYOND = {"<=", ">=", "higher", "lower", "above", "below"}
_WEAKENS = HEDGES | _OR_BEYOND | {"<", ">", "+", "not", "to"}
_INTERVAL = re.compile(r"(\d+)(?:[-,](\d+))?( or more)?(?: - .*)?")


class Code(NamedTuple):
    level: str  # 3 in `Stage IIIA1`.
    detail: str = ""  # a1.


class Scale:
    """The codes of one variable. `axis` is t, n, m or r for TNM, and empty for numbered stages and grades."""

    def __init__(self, axis: str, values: dict[Code, str], name: str) -> None:
        self.axis = axis
        self.values = values
        self._other_basis = "p" if "clinical" in name else "c" if "pathologic" in name else ""
        self._in_text = re.compile(rf"(?<![a-z])(?:[yra]?([cp])|[yr])?\s?{axis}\s?{_TNM_DETAIL}{_AFTER_TNM}")
        self._in_run = re.compile(rf"(?:[tn](?:\d|x|is)[a-e]?)+([cp])?{axis}{_TNM_DETAIL}{_AFTER_TNM}")
        self._bare = re.compile(rf"y?([cp])?{_TNM_DETAIL}")

    def read(self, cell: str, context: Collection[str] = ()) -> Reading | None:
        """The value of the one code in the cell. `context` holds further words that may stand beside it."""
        text = fold(cell).replace("_", " ")
        if text.startswith(("not ", "non ", "non-")):
            return None
        return self._read_tnm(text, context) if self.axis else self._read_ordered(text, context)

    def _read_tnm(self, text: str, context: Collection[str]) -> Reading | None:
        bare = self._bare.fullmatch(text)
        found = [bare] if bare else [*self._in_text.finditer(text), *self._in_run.finditer(text)]
        if not found:
            return None
        meaning = self._value(
            [Code(match[2], _plain(f"{match[3] or ''}{match[4] or ''}")) for match in found]
        )
        before, after = text[: found[0].start()], text[found[0].end() :]
        if meaning and (doubt := self._doubt_about_prefix(text[: found[0].start(2)], meaning.value)):
            return meaning.doubted(doubt)
        spans = re.match(r"\s*(?:[-/]|or|to)\s*(?:\d|[a-e])\b|\s*[+?]", after)
        if meaning and (
            spans or _WEAKENS & set(terms(before)) or (HEDGES | _OR_BEYOND) & set(terms(after)[:2])
        ):
            return meaning.doubted("does not commit to one code")
        rest = set(terms(_ANY_TNM.sub(" ", "" if bare else text))) - _CAN_ACCOMPANY - {*context}
        is_stage = all(_ORDERED_CELL.fullmatch(term) or _is_year(term) for term in rest)
        return meaning.doubted("says more than the code") if meaning and not is_stage else meaning

    def _doubt_about_prefix(self, before: str, value: str | None) -> str:
        """`before` is the text up to a code. In `cT2N1` the prefix holds for both, and `T1c` has none."""
        prefix = next(reversed([found[0] for found in _PREFIX.finditer(before)]), "")
        prefix = next((word[0] for word in ("clinical", "pathologic") if word in before), prefix)
        if prefix[:1] in ("y", "r", "a") and not (value or "").lower().startswith(prefix):
            return f"its prefix '{prefix[0]}' says that it is not the stage at diagnosis"
        # There is no pathologic M0: a clinical one stands in for it.
        if prefix and prefix == self._other_basis and not (before.endswith("cm") and value in ("M0", "MX")):
            return "clinical and pathologic staging differ"
        return ""

    def _read_ordered(self, text: str, context: Collection[str]) -> Reading | None:
        text = re.sub(r"[^\W\d_]+", lambda word: _ORDINALS.get(word[0], word[0]), text)
        text = re.sub(r"(?<![a-z])y?[cp]?[tnm]\d\w*", " ", text)  # TNM, as in `pT1a (FIGO IA)`.
        found = list(_ORDERED_CELL.finditer(text))
        if not found or re.search(r"\d\s?\+\s?\d", text):  # A sum, such as 3+4, is on no one step.
            return None
        codes = [Code(_ROMAN.get(match[1], match[1]), match[2] or match[3] or "") for match in found]
        rest = set(terms(_ORDERED_CELL.sub(" ", text)))
        unexplained = {term for term in rest - _CAN_ACCOMPANY if term not in context and not _is_year(term)}
        meaning = self._value(codes)
        if meaning and (doubt := self._doubt_about_prefix(text, meaning.value)):
            return meaning.doubted(doubt)
        is_score = "score" in rest or ("gleason" in rest and not re.search("group|gg", text))
        if meaning and is_score and (meaning.value or "").startswith("G"):
            return meaning.doubted("a score is not a grade")
        if meaning and rest & _WEAKENS:
            return meaning.doubted("does not commit to one code")
        return meaning.doubted("says more than the code") if meaning and unexplained else meaning

    def _value(self, codes: Sequence[Code]) -> Reading | None:
        meanings = list(dict.fromkeys(map(self._nearest, codes)))
        known = [meaning for meaning in meanings if meaning]
        if len(meanings) > 1 and known:
            values = tuple(meaning.value for meaning in known if meaning.value)
            return Reading(values[0], POSSIBLE, "holds more than one code", values[1:])
        return meanings[0]

    def _nearest(self, code: Code) -> Reading | None:
        """The code's value, or that of the nearest code that includes it: `T1b3` is a `T1b`."""
        details = (code.detail, re.sub(r"(i|mol)[+-]$|\d$|(?<=[a-e])(iv|i+)$", "", code.detail), "")
        for detail in dict.fromkeys(details):
            if value := self.values.get(Code(code.level, detail)):
                if detail == code.detail:
                    return Reading(value, SYNONYM, "the same code")
                return Reading(
                    value, SYNONYM if "s" not in code.detail else LIKELY, "the code that includes it"
                )
        return None


def scale_of(name: str, values: Sequence[str]) -> Scale | None:
    """The scale that most of a variable's values are on, if any."""
    tnm = {value: found for value in values if (found := _TNM_VALUE.fullmatch(value.lower()))}
    axes = {found[1] for found in tnm.values() if found[2].isdigit()}
    if len(axes) == 1 and len(tnm) * 2 >= len(values):
        [axis] = axes
        codes = {Code(found[2], _plain(found[3])): value for value, found in tnm.items() if found[1] == axis}
        return Scale(axis, codes, name)
    ordered = {value: found for value in values if (found := _ORDERED_VALUE.fullmatch(value.lower()))}
    if len(ordered) < 2 or len(ordered) * 3 < len(values):
        return None
    return Scale("", {Code(_ROMAN.get(f[3], f[3]), f[4] or ""): value for value, f in ordered.items()}, name)


def interval_holding(number: float, values: Sequence[str]) -> Reading | None:
    """The one value, such as `1-3` or `4 or More`, that holds the number."""
    holding = []
    for value in values:
        if found := _INTERVAL.fullmatch(value.lower()):
            low = float(found[1])
            if low <= number <= (float("inf") if found[3] else float(found[2] or low)):
                holding.append(value)
    return Reading(holding[0], SYNONYM, "the value that holds the number") if len(holding) == 1 else None


def _plain(detail: str) -> str:
    return re.sub(r"mic(ro)?", "mi", re.sub(r"[\s()]", "", detail))


def _is_year(term: str) -> bool:
    return len(term) == 4 and term.isdigit()

"""Keys to a column's codes, as a header or a description gives them."""

import re
from collections.abc import Sequence
from unicodedata import normalize

_LONGEST_LEGEND = 3000  # Characters. The patterns below take time by the square of the length.
_CODED = re.compile(
    r"(?<![\w.])(-?\d{1,2}|[A-Za-z])\s*[=:]\s*([^\W\d][^=:;,|()\[\]]*?)\s*(?=[;,|/]?\s*(?:-?\d{1,2}|\b[A-Za-z])\s*[=:]|[;,|)\]]|$)"
)
_CODED_IN_NUMBERS = re.compile(
    r"(?<=[(\[,;|])\s*(-?\d{1,3})\s*=\s*([^=;,|()\[\]]+?)\s*(?=[;,|]\s*-?\d{1,3}\s*=|[)\]]|$)"
)
_CODED_LOOSELY = re.compile(r"[:(\[,;/]\s*(\d)[\s-]+([^\W\d][^\d,;/()\[\]]*?)\s*(?=[,;/)\]]|$)")
_CODED_AFTER = re.compile(r"([^\W\d][^=:;,|/()\[\]]*?)(?<![<>!\s])\s*=\s*(-?\d{1,2})\b")
_CODED_TIGHTLY = re.compile(r"(?<![\w.])(\d)\s?([^\W\d][^\d,;/()\[\]=:]*?)\s*(?=[,;/)\]\d]|$)")
_CODED_TIGHTLY_AFTER = re.compile(r"([^\W\d][^\d,;/()\[\]=:]*?)\s?(\d)(?=[,;/ ]*[^\W\d]|[)\]]|$)")
_TIGHT = (_CODED_TIGHTLY, _CODED_TIGHTLY_AFTER)
_FORMS = (
    (_CODED_IN_NUMBERS, 2),
    (_CODED, 1),
    (_CODED_AFTER, 1),
    (_CODED_LOOSELY, 2),
    *((form, 2) for form in _TIGHT),
)  # With the fewest codes.


def legend(texts: Sequence[str]) -> dict[str, str]:
    """The codes that the first text with a key explains, as in `Sex (1=male, 2=female)`."""
    return next(filter(None, (split_legend(text)[0] for text in texts)), {})


def split_legend(text: str) -> tuple[dict[str, str], str]:
    """The text's key, and the rest of it."""
    if len(text) > _LONGEST_LEGEND or not re.search(r"[\d=:]", text):
        return {}, text
    text = " ".join(normalize("NFKC", text).replace("、", ",").split())
    for form, fewest in _FORMS:
        found = list(form.finditer(text))
        pairs = [
            each.groups()[:: -1 if form in (_CODED_AFTER, _CODED_TIGHTLY_AFTER) else 1] for each in found
        ]
        key = {pair[0]: pair[1] for pair in pairs}
        # Set tight, `1 year` is no key. Codes that count up within brackets are.
        if len(key) >= fewest and (form not in _TIGHT or _counts_up(key, text[: found[0].start()])):
            # In `Dead=1` the label is the header too.
            kept = found[0][1] if form is _CODED_AFTER and not found[0].start() else ""
            return key, kept + form.sub(" ", text)
    return {}, text


def _counts_up(key: dict[str, str], before: str) -> bool:
    first, second, *_ = sorted(map(int, key))
    has_words = len(set(key.values())) == len(key)
    return before.rstrip().endswith(("(", "[", ":")) and has_words and first < 2 and second == first + 1

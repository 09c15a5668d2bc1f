"""Finds the compound units that a header or a description states, however they are written."""

import re
from functools import lru_cache

from ssm_local.cells.units import conversion, unit_spelt
from ssm_local.core.text import CASE_BOUNDARY, fold

_LONGEST = 400  # Characters.
_TOKEN = re.compile(r"/?[^\s_,;:()\[\]/-]+|/")
_MAY_BE_COMPOUND = re.compile(r"/|(^| )per |^(m?g%|bpm|[cm]?m[23])$")
# Such as `d/m/y` and `y/n`.
_NO_UNITS = re.compile(r"\b[dmy]+(/[dmy]+){2}\b|\b[a-fh-tv-z]/[a-z]\b(?<!m/s)(?<!k/l)")
_RATE = re.compile(r"/ ?(\w+)")
_MOST_TOKENS = 6
_ADVERBS = {"daily": "per day", "weekly": "per week", "monthly": "per month", "yearly": "per year"}
# With no slash to show it, two words are a unit only if they make one of these kinds.
_KINDS = ("g/L", "mol/L", "Eq/L", "U/L", "10^9/L", "mmol/mol", "kg/m2", "g/day", "mL/min")


@lru_cache(maxsize=4096)
def compound_units(text: str) -> tuple[tuple[str, ...], str]:
    """The units in `Glucose (mg/dl)`, `hdl_mmol_l`, `glucoseMgDl` or `drinks per week`, and the rest."""
    text = _NO_UNITS.sub(
        lambda found: found[0].replace("/", "."), fold(CASE_BOUNDARY.sub(" ", text[:_LONGEST]))
    )
    tokens, found, rest, start, done = list(_TOKEN.finditer(text)), [], [], 0, 0
    while start < len(tokens):
        spans = (
            tokens[start : start + size] for size in range(min(_MOST_TOKENS, len(tokens) - start), 0, -1)
        )
        span, unit = next(((s, u) for s in spans if (u := _unit(tuple(t[0] for t in s)))), ([], ""))
        if unit:
            found.append(unit)
            rest.append(text[done : span[0].start()])
            done = span[-1].end()
        start += len(span) or 1
    return tuple(dict.fromkeys(found)), " ".join((*rest, text[done:]))


@lru_cache(maxsize=20_000)
def _unit(tokens: tuple[str, ...]) -> str:
    text = " ".join(tokens).replace(" /", "/").rstrip(".?")
    if text in _ADVERBS:
        return _ADVERBS[text]
    if _MAY_BE_COMPOUND.search(text):
        unit = unit_spelt(text) or ""
        if unit[:1] == "/" and not any(conversion(unit, kind) for kind in ("/min", "/L", "/m2")):
            return ""
        if rate := _RATE.fullmatch(unit):
            return unit_spelt(f"per {unit_spelt(rate[1]) or ''}".removesuffix("s")) or unit
        return unit
    if len(tokens) > 2 or len(text) > 10 or unit_spelt(text) or tokens[-1].endswith("s"):
        return ""
    cuts = [tokens] if len(tokens) == 2 else [(text[:cut], text[cut:]) for cut in range(2, len(text))]
    joined = (unit_spelt("/".join(cut)) for cut in cuts if len(text) > 3)
    return next((u for u in joined if u and u[0] != "/" and any(conversion(u, kind) for kind in _KINDS)), "")

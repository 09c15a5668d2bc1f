"""Takes apart the cells that hold several clinical facts. What a cell does not say is `None`."""

import re
from functools import cache

import msgspec

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.text import letters
from ssm_local.values.categories.icdo import topography_codes

_CATEGORY = re.compile(
    r"(?P<prefix>[ycpra]{0,3})(?P<axis>[TNM]) ?"
    r"(?P<code>is|[xX]|a(?![a-z])|[0-4](?:mi|[a-e](?![ycpr]*[TNM])[12]?|[abde](?=[ycpr]*[TNM])"
    r"|c(?=[ycpr]+[TNM]))?)(?P<c>c(?=[TNM]))?"
)
_HAS_C = ("T1", "T2", "T3", "T4", "N1", "N2", "N3")
_MARKERS = {"er": "ER", "pr": "PR|PgR", "her2": r"HER-? ?2(?:/neu)?"}
_RESULT = r"[ :=(]*(?:(?P<yes>\+(?!\+|/?-)|-?pos[a-z]*)|(?P<no>-?neg[a-z]*|[-−–](?=$|[\s/,;)]|[EPH][RgE])))"
_ICD_10 = re.compile(r"([CD])(\d[\dAB])(?:\.?(\d)\w{0,3}|\.-)?(?: .*)?", re.IGNORECASE)
_ICD_10_KINDS = (
    ("C77", "C79", "metastasis"), ("C7B", "C7B", "metastasis"), ("C00", "C97", "primary"),
    ("D00", "D09", "in situ"), ("D10", "D36", "benign"), ("D3A", "D3A", "benign"),
    ("D37", "D44", "uncertain"), ("D48", "D49", "uncertain"),
)  # fmt: skip
_OTHER_TOPOGRAPHY = {"C261": "C42.2", "C450": "C38.4", "C451": "C48.2", "C452": "C38.0"}


def tnm(cell: str, wanted: str, unmarked: str = "") -> str | None:
    """A prefix holds for the categories that follow it. `unmarked` is that of a cell which has none.

    The `c` of `pT1cN0` ends the T.
    """
    prefix, carried = unmarked, ""
    for found in _CATEGORY.finditer(cell):
        prefix = carried or found["prefix"] or prefix
        code = found["axis"] + found["code"].replace("x", "X")
        ends_in_c = bool(found["c"]) and code in _HAS_C
        if ends_in_c and (code != "T1" or prefix == "c" or "cM" in cell):
            raise ValueError  # `pT2cN0` is as likely to hold a clinical N.
        carried = "c" if found["c"] and not ends_in_c else ""
        if found["axis"] == wanted[-1:].upper() and wanted[:-1] in ("", prefix.removeprefix("y")):
            return code + "c" * ends_in_c
    return None


def marker(cell: str, name: str) -> str | None:
    spelt = _MARKERS.get(name.lower(), re.escape(name))
    if found := re.search(rf"(?<![a-z])(?:{spelt}){_RESULT}", cell, re.IGNORECASE):
        return "Positive" if found["yes"] else "Negative"
    if re.search(rf"(?<![a-z])(?:{spelt})(?![a-z])", cell, re.IGNORECASE):
        raise ValueError
    return None


def part(cell: str, place: str) -> str | None:
    parts = re.split(r"\s*(?:[/;|]|\bof\b)\s*", cell)
    if len(parts) < 2:
        raise ValueError
    return parts[int(place) - 1] if 0 < int(place) <= len(parts) else None


@cache
def regimens() -> dict[str, list[str]]:
    listed = msgspec.toml.decode((SHIPPED_MODELS / "profiles" / "regimens.toml").read_bytes())
    return {letters(name): agents for names, agents in listed.items() for name in names.split()}


def agents(cell: str) -> str:
    """A name that is no known regimen stays as it is."""
    names = re.split(r"\s*[+;]\s*", cell)
    return "; ".join(
        dict.fromkeys(agent for name in names for agent in regimens().get(letters(name), [name]))
    )


def icd10_kind(cell: str) -> str | None:
    if not (found := _ICD_10.fullmatch(cell)):
        raise ValueError
    code = f"{found[1]}{found[2]}".upper()
    return next((kind for first, last, kind in _ICD_10_KINDS if first <= code <= last), None)


def icd10_site(cell: str) -> str | None:
    """The ICD-O topography of a primary malignancy. A secondary or benign tumor's code names no origin."""
    found = _ICD_10.fullmatch(cell)
    if icd10_kind(cell) != "primary" or not found:
        return None
    site, code = f"C{found[2]}".upper(), f"C{found[2]}{found[3] or ''}"
    if code in _OTHER_TOPOGRAPHY or site in ("C45", "C46", "C4A") or (site > "C76" and site != "C80"):
        return _OTHER_TOPOGRAPHY.get(code)
    if site in ("C22", "C80"):  # Their parts tell the histology or the spread.
        return "C80.9" if site == "C80" else "C22.1" if code == "C221" else "C22.0"
    return min(topography_codes(code))

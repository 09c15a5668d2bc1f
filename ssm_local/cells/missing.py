"""The ways of saying that there is no value. Each is kept apart from the others."""

import re
from enum import StrEnum

from ssm_local.core.text import letters


class Absence(StrEnum):
    UNKNOWN = "unknown"
    NOT_REPORTED = "not reported"
    NOT_APPLICABLE = "not applicable"
    NOT_ASSESSED = "not assessed"
    UNDETERMINED = "could not be determined"
    WITHHELD = "not allowed to collect"
    BLANK = "blank"  # Such as `NA`, which gives no reason.


_PHRASES = {
    Absence.UNKNOWN: "unknown|unknown value|"
    "unk|unkn|ukn|uknown|unkown|not known|don't know|do not know|dk|unsure|nk|"
    "not sure|status unknown|desconocido|desconocida|se desconoce|inconnu|inconnue|unbekannt|sconosciuto|"
    "desconhecido|onbekend",
    Absence.NOT_REPORTED: "not reported|unreported|not available|unavailable|not avail|nr|"
    "not recorded|unrecorded|"
    "not documented|undocumented|not stated|not given|not provided|not collected|not specified|unspecified|"
    "not obtained|not answered|not mentioned|no data|no information|no info|no answer|missing|missing data|"
    "data not available|not recorded in database|"
    "does not state|declined|declined to answer|patient declined|refused|"
    "patient refused|refused to answer|prefer not to say|prefer not to answer|not disclosed|no consta|"
    "no disponible|sin datos|sin dato|no reportado|non renseigne|non disponible|manquant|keine angabe|"
    "fehlend|non disponibile|nao informado|sem informacao",
    Absence.NOT_APPLICABLE: "not applicable|inapplicable|does not apply|no aplica|no aplicable|no procede|"
    "non applicable|sans objet|nicht zutreffend|entfallt|non applicabile|nao se aplica",
    Absence.NOT_ASSESSED: "not evaluated|not assessed|never assessed|not done|not performed|"
    "not tested|untested|"
    "not examined|not measured|not asked|nd|no evaluado|no realizado|non evalue|non fait|"
    "nicht bestimmt",
    Absence.UNDETERMINED: "cannot be assessed|could not be assessed|cannot be evaluated|cannot be determined|"
    "could not be determined|unable to assess|unable to determine|not determined|undetermined|not evaluable|"
    "not assessable|unevaluable|no valorable|nicht beurteilbar|non valutabile",
    Absence.WITHHELD: "not allowed to collect",
    Absence.BLANK: "na|n/a|nan|null|nat",
}  # fmt: skip
_MEANINGS = {
    letters(phrase): meaning for meaning, phrases in _PHRASES.items() for phrase in phrases.split("|")
}
_LONGEST_MARKER = 100  # Characters.
_LONGEST_REASON = 6  # Words.
_ALTERNATIVES = re.compile(r"\s*(?:[/,;(:]|\bor\b| - )\s*")


def absences(cell: str) -> list[Absence]:
    """The reasons in a cell such as `[Not Available]` or `Unknown/not reported`, if it says no more."""
    if len(cell) > _LONGEST_MARKER:
        return []
    if meaning := _MEANINGS.get(letters(cell).removeprefix("#")):
        return [meaning]
    meanings = [_MEANINGS.get(letters(part)) for part in _ALTERNATIVES.split(cell) if part]
    if all(meanings):
        return list(dict.fromkeys(filter(None, meanings)))
    return [Absence.UNKNOWN] if cell == "?" else []


def absence(cell: str) -> Absence | None:
    return next(iter(absences(cell)), None)


def ending_in_absence(cell: str) -> tuple[str, str]:
    """`Stage not known` gives `Stage` and `not known`. The second is empty if no reason ends the cell."""
    spoken = cell.split()
    cuts = range(max(1, len(spoken) - _LONGEST_REASON), len(spoken))
    cut = next((cut for cut in cuts if absence(" ".join(spoken[cut:]))), len(spoken))
    return " ".join(spoken[:cut]), " ".join(spoken[cut:])

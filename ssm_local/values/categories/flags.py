"""Yes and no, 1 and 0: cells that mean nothing until the header is read."""

import re
from collections.abc import Collection, Sequence

from ssm_local.cells.answers import WORDS
from ssm_local.core.text import fold, letters, words
from ssm_local.values.categories.terms import NEGATIONS, Terms, header_terms, terms
from ssm_local.values.categories.value_names import (
    LIKELY,
    POSSIBLE,
    SAFE,
    SYNONYM,
    Basis,
    Reading,
    ValueNames,
)

_INITIALS = ("yn", "tf", "sn", "on", "jn", "x ")  # Yes, then no.
_FOUND = frozenset(terms("present positive identified seen detected observed found noted involved ever +"))
_NOT_FOUND = NEGATIONS | {"nil", "denies", "denied", "uninvolved"}
_BESIDE = frozenset(terms("evidence history any known is was has had"))
# Where yes can only be the first of the two.
_ANSWERS = (
    ("yes", "no"), ("true", "false"), ("present", "absent"), ("positive", "negative"),
    ("metastasis, nos", "no metastasis"),
)  # fmt: skip
# Where the header must say which; failing that, 1 is more often the first.
_OPPOSITES = (
    ("dead", "alive"), ("male", "female"), ("involved", "uninvolved"), ("with tumor", "tumor free"),
    ("wt-with tumor", "tf-tumor free"), ("hispanic or latino", "not hispanic or latino"), ("msi", "mss"),
    ("multifocal", "unifocal"), ("tumor", "normal"), ("amplified", "not amplified"), ("m1", "m0"),
    ("postmenopausal", "premenopausal"),
    ("unfavorable", "favorable"), ("distant metastasis", "no metastasis"), ("prospective", "retrospective"),
)  # fmt: skip
_REVERSES = (NEGATIONS - {"-"}) | frozenset(
    terms("naive alive living lack absence sin sans ohne refused refusal declined omitted")
)
_ONLY_MEANT = frozenset(terms("planned intended scheduled recommended offered eligible"))
_OF_ONE_CAUSE = re.compile(r"\b((died|dead|death|deceased) (of|from|due)|specific|related|[cd]ss)\b")
_MAY_BE_REVERSED = "the header may reverse it"
_MAY_NOT_BE_SO = "the header may not say that it happened"
_LONGEST_LEGEND = 3000  # Characters. The patterns below take time by the square of the length.
_CODED = re.compile(
    r"(?<![\w.])(-?\d{1,2}|[A-Za-z])\s*[=:]\s*([^\W\d][^=:;,|()\[\]]*?)\s*(?=[;,|/]?\s*(?:-?\d{1,2}|\b[A-Za-z])\s*[=:]|[;,|)\]]|$)"
)
_CODED_LOOSELY = re.compile(r"[:(\[,;/]\s*(\d)[\s-]+([^\W\d][^\d,;/()\[\]]*?)\s*(?=[,;/)\]]|$)")
_CODED_AFTER = re.compile(r"([^\W\d][^=:;,|/()\[\]]*?)\s*=\s*(-?\d{1,2})\b")


def legend(texts: Sequence[str]) -> dict[str, str]:
    """The codes that a header or a description explains, as in `Sex (1=male, 2=female)`."""
    for text in (" ".join(text.split()) for text in texts if len(text) <= _LONGEST_LEGEND):
        if found := dict(_CODED.findall(text)) or {code: word for word, code in _CODED_AFTER.findall(text)}:
            return found
        if len(listed := dict(_CODED_LOOSELY.findall(text))) > 1:
            return listed
    return {}


class Flags:
    """Reads the flags of one column for one variable."""

    def __init__(
        self,
        names: Sequence[str],
        cells: Collection[str],
        variable_name: str,
        values: Sequence[str],
        lexicon: ValueNames,
    ) -> None:
        self._header = header_terms(names[0])
        self._own_terms = set(header_terms(variable_name))
        self._subject = {*self._header, *self._own_terms} - _NOT_FOUND - _REVERSES - _FOUND - WORDS.keys()
        by_case = {value.lower(): value for value in values}
        answers, opposites = (
            [(by_case[a], by_case[b]) for a, b in pairs if a in by_case and b in by_case]
            for pairs in (_ANSWERS, _OPPOSITES)
        )
        self._answers = answers[0] if answers else None
        self._pairs = [*answers, *opposites]
        self._is_yes_or_no = bool(answers) and answers[0][0].lower() in ("yes", "true", "present")
        self._plain_answers = {WORDS[word] for cell in cells if (word := fold(cell)) in WORDS}
        self._has_plus = any("+" in cell for cell in cells)
        self._names, self._lexicon = names, lexicon
        initials = {fold(cell) for cell in cells if len(cell) == 1 and cell.isalpha()} - {"u"}
        fitting = (
            pair
            for pair in _INITIALS
            if initials == set(pair.strip()) or (pair == "yn" and initials < set(pair))
        )
        self._initials = dict(zip(next(fitting, ""), (True, False), strict=False))

    def read(self, cell: str) -> Reading | None:
        """For a word, or for a sentence such as `No recurrence` under `Recurrence`."""
        plain = fold(cell).rstrip(".")
        truth = WORDS.get(plain, self._initials.get(plain))
        if truth is not None:
            return self.meaning(truth)
        truth = self._is_found(terms(cell)) if self._answers else None
        if truth is None or not self._answers:
            return None
        meaning = Reading(self._answers[not truth], SYNONYM, "says so in other words")
        if cell == "-" and not self._has_plus:
            return meaning.doubted("a dash may also be a missing value")
        return meaning.doubted(_MAY_BE_REVERSED, Basis.DOUBTFUL_HEADER) if self._is_reversed(()) else meaning

    def otherwise(self) -> Reading | None:
        """For a cell that nothing else explains, such as a drug's name in a column that also says `No`."""
        if self._answers and self._is_yes_or_no and self._plain_answers == {False}:
            return Reading(self._answers[0], POSSIBLE, "says something other than no")
        return None

    def _is_found(self, found: Terms) -> bool | None:
        said = set(found) - self._subject - _BESIDE
        negations = said & _NOT_FOUND
        if said - negations - _FOUND - {"with"} or len(negations) > 1 or not found or {"+", "-"} <= said:
            return None
        if said & {"negative", "absent"} and said & {"positive", "present"}:  # Neither negates the other.
            return None
        if not said and not (self._is_yes_or_no and set(found) & self._subject):
            return None
        return not negations

    def meaning(self, truth: bool, *, is_digit: bool = False) -> Reading | None:
        """What yes or no, or 1 or 0, stands for under this header."""
        named = None if self._is_yes_or_no else self._named_value()
        name, yes = named or ((), None)
        if yes is None and self._answers:
            yes = Reading(self._answers[0], SYNONYM, "yes or no")
        elif yes is None and self._pairs:
            is_event = "event" in self._header and self._pairs[0][0].lower() == "dead"
            reason = "the header says that 1 is the event" if is_event else "the header does not explain it"
            yes = Reading(self._pairs[0][0], SAFE if is_event else POSSIBLE, reason)
        if yes is None:
            return None
        if self._is_reversed(name):
            # In survival data 1 is the event, even under `disease-free status`.
            counts_events = (
                is_digit and "free" in self._header and {"status", "survival", "event"} & {*self._header}
            )
            yes, truth = yes.doubted(_MAY_BE_REVERSED, Basis.DOUBTFUL_HEADER), truth == bool(counts_events)
        elif _ONLY_MEANT & ({*self._header} - self._own_terms - {*name}):
            yes = yes.doubted(_MAY_NOT_BE_SO, Basis.DOUBTFUL_HEADER)
        if truth:
            return yes
        opposite = next((pair[pair[0] == yes.value] for pair in self._pairs if yes.value in pair), None)
        if opposite and opposite.lower() == "alive" and _OF_ONE_CAUSE.search(" ".join(words(self._names[0]))):
            return yes._replace(value=opposite).doubted("the patient may have died of another cause")
        if opposite:
            return yes._replace(value=opposite)
        return Reading(None, min(yes.confidence, LIKELY), "says only what the value is not")

    def _is_reversed(self, name: Terms) -> bool:
        """By the header, or by its first label."""
        for spoken in (header_terms(re.sub(r"(?i)\bor not\b", "", text)) for text in self._names[:2]):
            said = set(spoken) - self._own_terms - set(name)
            if said & {"yes", "si", "oui"}:
                said -= {"no", "non"}
            if "positive" in spoken:
                said -= {"negative"}
            if said & _REVERSES or any(term.startswith(("cens", "non")) for term in said - {"nonsmall"}):
                return True
        return False

    def _named_value(self) -> tuple[Terms, Reading] | None:
        """The value that the header names, as `Dead` is in `is_dead` and `deadstatus`."""
        entries = [(name, e) for name, e in self._lexicon if e.value and not e.sites and len(e.text) > 2]
        for text in self._names:
            spoken, joined = set(header_terms(text)), letters(text)
            found = [(name, entry) for name, entry in entries if spoken.issuperset(name)] or [
                (name, entry)
                for name, entry in entries
                if any(entry.value in pair for pair in self._pairs) and len(name) == 1 and len(name[0]) > 3
                if (joined.startswith(name[0]) or joined.removeprefix("is") == name[0])
            ]
            longest = [
                (name, e) for name, e in found if not any(set(name) < set(other) for other, _ in found)
            ]
            if longest:
                name, entry = max(longest, key=lambda pair: pair[1].confidence)
                if len({other.value for _, other in longest}) > 1:
                    return (
                        None
                        if self._pairs
                        else (name, Reading(entry.value, POSSIBLE, "the header names several values"))
                    )
                return name, Reading(
                    entry.value, min(entry.confidence, SYNONYM), "the header names the value"
                )
        return None

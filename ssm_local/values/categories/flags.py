"""Yes and no, 1 and 0: cells that mean nothing until the header is read."""

from collections.abc import Callable, Collection
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ssm_local.cells.answers import WORDS, truth
from ssm_local.cells.legends import split_legend
from ssm_local.cells.lexicon import phrases
from ssm_local.core.text import fold, letters
from ssm_local.matching.meanings import Direction, Meanings
from ssm_local.meaning.header_words import phrases_in, pieces
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import Column
from ssm_local.values.categories.terms import NEGATIONS, Terms, header_terms, is_negated, terms
from ssm_local.values.categories.value_names import (
    LIKELY,
    POSSIBLE,
    SAFE,
    SYNONYM,
    Basis,
    Reading,
)
from ssm_local.values.categories.variable_vocabulary import Vocabulary

_LONGEST_NAME = 300  # Characters.
_STEM = 5
_MOST_ANSWERS = 50
_HAPPENED = terms("occur followup")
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
_EVENT_IS_FREE = frozenset({"status", "survival", "event"})


class Header(NamedTuple):
    column: Column
    variable: Variable
    meanings: Callable[[], Meanings]


class Flags:
    """Reads the flags of one column for one variable."""

    def __init__(
        self,
        header: Header,
        cells: Collection[str],
        known: Vocabulary,
    ) -> None:
        column, values = header.column, known.values
        names = [split_legend(name[:_LONGEST_NAME])[1] for name in (column.key.header, *column.labels)]
        self._about, self._known, self._header = header, known, header_terms(names[0])
        self._subject = (
            {*self._header, *header_terms(known.variable.name)} - _NOT_FOUND - _FOUND - WORDS.keys()
        )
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
        self._names = names
        # The cells that only repeat words of the header which are not the variable's.
        foreign = self._subject - {*header_terms(known.variable.name)}
        self._echoes = {
            said for said in map(terms, islice(cells, _MOST_ANSWERS)) if said and foreign.issuperset(said)
        }
        self._directions: dict[Terms, Direction] = {}
        self.names_one_of_several = False  # Whether a yes has been read as one value of many.
        initials = {fold(cell) for cell in cells if len(cell) == 1 and cell.isalpha()} - {"u"}
        if any(truth(cell) for cell in cells):
            initials -= {"x"}  # Beside another way of saying yes, it is no tick.
        fitting = (
            pair
            for pair in _INITIALS
            if initials == set(pair.strip()) or (pair == "yn" and initials < set(pair))
        )
        self._initials = dict(zip(next(fitting, ""), (True, False), strict=False))

    def read(self, cell: str) -> Reading | None:
        """For a word, or for a sentence such as `No recurrence` under `Recurrence`."""
        plain = fold(cell).rstrip(".")
        is_yes = WORDS.get(plain, self._initials.get(plain))
        if is_yes is None and plain in phrases("present", "absent") and (self._answers or self._named_value):
            is_yes = plain in phrases("present")
        if is_yes is not None:
            return self.meaning(is_yes)
        is_yes = self._is_found(terms(cell)) if self._answers else None
        if is_yes is None or not self._answers:
            return None
        meaning = Reading(self._answers[not is_yes], SYNONYM, "says so in other words")
        if cell == "-" and not self._has_plus:
            return meaning.doubted("a dash may also be a missing value")
        if len(self._echoes) > 1 and terms(cell) in self._echoes:
            return meaning.doubted("the header lists several answers, and does not say which is yes")
        direction = self._direction(())
        return meaning.doubted(direction.doubt, Basis.DOUBTFUL_HEADER) if direction.is_reversed else meaning

    def are_no_and_yes(self, no: str, yes: str) -> bool:
        """Whether two labels differ only in a negation, and say no more than that it happened."""
        denied, said = ({*terms(label)} - _BESIDE for label in (no, yes))
        is_about_header = all(
            term in self._subject or phrases_in(pieces(term)) or self._is_like_subject(term) for term in said
        )
        return (
            is_about_header
            and not is_negated(said)
            and is_negated(denied)
            and denied - _NOT_FOUND - {"a"} == said
        )

    def _is_like_subject(self, term: str) -> bool:
        return any(term[:_STEM] == other[:_STEM] for other in (*self._subject, *_HAPPENED))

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

    def meaning(self, is_yes: bool, *, is_digit: bool = False) -> Reading | None:
        """What yes or no, or 1 or 0, stands for under this header."""
        named = None if self._is_yes_or_no else self._named_value
        name, yes = named or ((), None)
        if yes is None and self._answers:
            yes = Reading(self._answers[0], SYNONYM, "yes or no")
        elif yes is None and self._pairs:
            is_event = "event" in self._header and self._pairs[0][0].lower() == "dead"
            reason = "the header says that 1 is the event" if is_event else "the header does not explain it"
            yes = Reading(self._pairs[0][0], SAFE if is_event else POSSIBLE, reason)
        if yes is None:
            return None
        direction = self._direction(name)
        if direction.doubt:
            yes = yes.doubted(direction.doubt, Basis.DOUBTFUL_HEADER)
        # In survival data 1 is the event, even under `disease-free status`.
        if direction.is_reversed and not (
            is_digit and "free" in self._header and _EVENT_IS_FREE & {*self._header}
        ):
            is_yes = not is_yes
        self.names_one_of_several = not any(yes.value in pair for pair in self._pairs)
        if is_yes:
            return yes
        opposite = next((pair[pair[0] == yes.value] for pair in self._pairs if yes.value in pair), None)
        if opposite and opposite.lower() == "alive" and direction.is_of_one_cause:
            return yes._replace(value=opposite).doubted("the patient may have died of another cause")
        if opposite and direction.narrowed_by:
            reason = f"a no says nothing beyond '{direction.narrowed_by}'"
            return yes._replace(value=opposite).doubted(reason, Basis.DOUBTFUL_HEADER)
        if opposite:
            return yes._replace(value=opposite)
        # Another column may give the value, and this one rightly gives none.
        is_sure = yes.is_safe and not direction.is_reversed
        return Reading(
            None, SYNONYM if is_sure else min(yes.confidence, LIKELY), "says only what the value is not"
        )

    def _direction(self, named: Terms) -> Direction:
        if named not in self._directions:
            column, variable, meanings = self._about
            said = [piece for name in self._names[:2] for piece in pieces(name) if {*terms(piece)} & {*named}]
            self._directions[named] = meanings().direction(column, variable, (*named, *said))
        return self._directions[named]

    @cached_property
    def _named_value(self) -> tuple[Terms, Reading] | None:
        """The value that the header names, as `Dead` is in `is_dead` and `deadstatus`."""
        column, variable, meanings = self._about
        if not self._pairs and (value := self._known.live(meanings().named_value(column, variable))):
            return terms(value), Reading(value, SYNONYM, "the header names the value")
        entries = [
            (name, e) for name, e in self._known.lexicon if e.value and not e.sites and len(e.text) > 2
        ]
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

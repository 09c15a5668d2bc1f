"""Why a person must look at a column, however confident the models are."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssm_local.cells.lexicon import spellings
from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import letters
from ssm_local.matching.classes import is_whole
from ssm_local.matching.column_text import ColumnText, plain_prose
from ssm_local.matching.index import Index, Slot
from ssm_local.matching.retrieve import Option, Retrieval
from ssm_local.matching.tokens import flag_share
from ssm_local.meaning.accounting import (
    Leftover,
    Sense,
    allowed_roles,
    asks_whether_known,
    qualifiers,
    vocabulary_of,
)
from ssm_local.meaning.concepts import Concept
from ssm_local.meaning.header_words import pieces, role_names, role_phrases, roles_in
from ssm_local.meaning.implications import Implications
from ssm_local.meaning.origins import BIRTH, DIAGNOSIS, ENROLMENT, INDEX_DATE, split_origin
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.table import Column, ColumnKey

_CODE = re.compile(r"\d")
_BAND = re.compile(r"[\d.]+ ?(-|to) ?[\d.]+")
_ABBREVIATION = re.compile(r"\w{0,3}")
_USUAL_QUALIFIER, _USUAL_ASPECT = 0.15, 0.02  # The share of a class's known headers that have the role.
_MOST_VALUES = 60  # The words of a longer list of values explain nothing by themselves.
_SAME_SPELLING = 0.99
_MOST_NAMED = 3
_CLOSE_RIVALS = 5
_BRIEF = 8  # Words. A longer description explains a variable, and does not name it.
_FAINT_RIVAL = math.log(0.003)
_ALSO_THE_CONCEPT = 0.25  # Its share among those that a variable may be.
_OF_TREATMENT = ("when.treatment", "when.surgery")


@dataclass(frozen=True)
class Doubts:
    standard: Standard
    index: Index
    catalogue: Index  # The GDC's index.
    implications: Implications

    def __call__(self, retrieval: Retrieval, option: Option) -> str:
        """Why the variable may not be used for the column unreviewed, or nothing."""
        text, variable = retrieval.column_text, self.standard.variable(option.slot.target)
        if variable.retired:
            return "the variable is retired"
        if not self.index.is_catalogue and (lacking := self._lacking(retrieval, option, variable)):
            return f"the variable says '{lacking}', and the column does not"
        if not self.index.is_catalogue and self._is_on_other_nodes(retrieval, option, variable):
            return "other tables have this variable too"
        if self.index.is_catalogue and (other := _of_the_tables_own(retrieval, option)):
            return f"the rest of its table is about {other.node}, so it may be {other.name}"
        if _is_of_another_type(text.cells, variable):
            return "the cells do not fit it"
        if option.slot == retrieval.named and not text.labels:
            return "a numbered name does not confirm it" if _is_placeholder(text.header) else ""
        concept = self.index.concept(option.place)
        if concept and option.slot != retrieval.named and not is_whole(concept.route, self.standard):
            return f"it seems to be '{concept.name}', which is not quite the same"
        if self.index.is_catalogue and (called := self.concept_so_called(text)):
            return f"it may be '{called.name}', which is not quite the same"
        if flag_share(text.cells) and (
            word := asks_whether_known(text.names[:2], f"{variable.name} {variable.label}")
        ):
            return f"'{word}' may say only that it was looked for"
        variables_with_it = self.index.value_names.dot(
            {letters(text.header): 1}, len(self.index.starts)
        ).sum()
        if (
            variables_with_it > 1
            and not (text.labels or (concept and option.spelling > _SAME_SPELLING))
            and flag_share(text.cells)
        ):
            return "the header is a value that several variables have"
        if self._has_no_value_to_flag(retrieval, variable):
            return "the cells say yes or no, and the header names none of its values"
        if left := self._left_over(retrieval, option, variable):
            return "; ".join(map(str, [*dict.fromkeys(left)][:_MOST_NAMED]))
        is_terse = _ABBREVIATION.fullmatch(text.header) and text.header.isascii() and not text.labels
        if is_terse and variable.type == ValueType.CATEGORY and all(map(_CODE.fullmatch, text.cells)):
            return "neither so short a header nor bare codes confirm it"
        return ""

    def concept_so_called(self, text: ColumnText) -> Concept | None:
        """The one concept that has this very header, if the standard has no place for it."""
        index, first = self.index, len(self.index.slots)
        having = index.whole_headers.dot({text.header.replace(" ", ""): 1}, len(index.starts))
        places = (having[first:].nonzero()[0] + first).tolist()
        concept = index.concept(places[0]) if len(places) == 1 else None
        return concept if concept and not concept.route else None

    def _is_on_other_nodes(self, retrieval: Retrieval, option: Option, variable: Variable) -> bool:
        """A table's columns follow each other to one node, so together they can be sure and wrong."""
        namesakes = (other for other in retrieval.options if other.slot.name == option.slot.name)
        is_said = letters(variable.node) in letters(retrieval.column_text.header)
        return not is_said and any(
            other.slot != option.slot and other.score > _FAINT_RIVAL for other in namesakes
        )

    def _has_no_value_to_flag(self, retrieval: Retrieval, variable: Variable) -> bool:
        text = retrieval.column_text
        if not text.column or len(variable.values) <= _MOST_VALUES or flag_share(text.cells) < 1:
            return False
        return variable.id not in self.implications(text.column, variable).implied

    def _left_over(self, retrieval: Retrieval, option: Option, variable: Variable) -> list[Leftover]:
        text = retrieval.column_text
        column = text.column or Column(ColumnKey(text.header), 0, text.labels)
        sense = self._sense(retrieval, option, variable)
        naming = self.implications(column, variable).words
        # `Radiotherapy` is no other time where it names the treatment.
        roles = {role for role in roles_in(" ".join(naming)) if role in _OF_TREATMENT}
        sense = replace(sense, words=sense.words | retrieval.affixes | naming, roles=sense.roles | roles)
        header = sense.left_over(_from_day_0(column.key.header, variable))
        sense = replace(sense, words=sense.words | _boilerplate(text, column))
        labels = [sense.left_over(_from_day_0(label, variable)) for label in column.labels[:2]]
        if option.slot == retrieval.named:
            header = []
        # A label tells what a coded header stands for. A description is prose, so only its roles count.
        plain = labels[0] if labels and (header or len(pieces(column.labels[0])) < 6) else header
        telling = [each for found in (header, *labels[:2]) for each in found if each.role]
        return telling + [each for each in plain if not each.role]

    def _sense(self, retrieval: Retrieval, option: Option, variable: Variable) -> Sense:
        index, concept = self.index, self.index.concept(option.place)
        classes = [(index, place) for place in {option.place, int(index.class_slots[option.place])}]
        if (shared := self._shared_concept(retrieval, option)) is not None:
            classes.append((self.catalogue, shared))
        own = roles_in(f"{variable.name} {variable.label}") | roles_in(variable.node)
        if index.is_catalogue:
            own |= roles_in(concept.name) | declared_roles(concept) if concept else frozenset()
        else:
            own |= roles_in(variable.description)
        usual = {
            role
            for known, place in classes
            for role, share in zip(role_names(), known.role_shares[:, place], strict=True)
            if share >= (_USUAL_QUALIFIER if qualifiers([role]) else _USUAL_ASPECT)
        }
        values = variable.values if len(variable.values) <= _MOST_VALUES else ()
        words = {word for known, place in classes for word in known.vocabulary.at(place).split()}
        words.update(index.node_words.at(index.nodes[index.class_slots[option.place]]).split())
        words.update(vocabulary_of([variable.node, *(value.label or value.value for value in values)]))
        return Sense(
            frozenset(words),
            allowed_roles(own, usual - {"origin"}),
            variable.type != ValueType.CATEGORY,
            self.catalogue.words_in_full,
        )

    def _shared_concept(self, retrieval: Retrieval, option: Option) -> int | None:
        """The place of the concept that both the column and another standard's variable are."""
        if retrieval.concept is None:
            return None
        shares = self.index.recognized.dot({str(retrieval.concept): 1}, len(self.index.starts))
        return retrieval.concept if shares[option.place] >= _ALSO_THE_CONCEPT else None

    def _lacking(self, retrieval: Retrieval, option: Option, variable: Variable) -> str:
        """A word of the variable's own name that narrows it, and that nothing of the column accounts for."""
        text, shared = retrieval.column_text, self._shared_concept(retrieval, option)
        if option.slot == retrieval.named or self.index.entry_counts[option.place] > 4:
            return ""  # Its example columns show what it takes.
        words, roles = (
            set(vocabulary_of((*text.names, text.context, variable.node))),
            roles_in(" ".join(text.names)),
        )
        if shared is not None:
            words.update(self.catalogue.vocabulary.at(shared).split())
            shares = zip(role_names(), self.catalogue.role_shares[:, shared], strict=True)
            roles |= {role for role, share in shares if share >= _USUAL_QUALIFIER}
            if concept := self.catalogue.concept(shared):
                roles |= roles_in(f"{concept.name} {concept.definition}")
        if not words.isdisjoint(spellings("in_blood")):
            words.update(spellings("in_blood"))
        kinds = set(role_names()) - qualifiers(role_names())
        sense = Sense(frozenset(words), allowed_roles(roles, kinds), takes_units=True)
        is_brief = len(pieces(variable.description)) <= _BRIEF
        names = variable.name, variable.label or variable.description * is_brief
        left = [sense.left_over(name) for name in names if name]
        telling = [each for found in left for each in found if each.role]
        return next((each.word for each in (*telling, *min(left, key=len))), "")


def declared_roles(concept: Concept) -> frozenset[str]:
    return frozenset(
        f"{kind}.{name}" for kind, name in (("whose", concept.whose), ("when", concept.when)) if name
    )


def _of_the_tables_own(retrieval: Retrieval, option: Option) -> Slot | None:
    """A variable of its table's node that the header names too, as `Sex` does in a sheet of relatives."""
    if option.slot.name == ID:  # Every table has identifiers of other nodes.
        return None
    said = set(pieces(retrieval.column_text.header))
    rivals = (
        other.slot for other in retrieval.options[:_CLOSE_RIVALS] if other.slot.twin != option.slot.twin
    )
    of_table = (slot for slot in rivals if slot.node == retrieval.table_node != option.slot.node)
    return next((slot for slot in of_table if said.issubset(pieces(slot.name))), None)


def _is_of_another_type(cells: Sequence[str], variable: Variable) -> bool:
    """Bands for a number, or measurements for a category."""
    if variable.is_numeric:
        return sum(bool(_BAND.fullmatch(cell)) for cell in cells) >= max(1, len(cells) / 2)
    fractions = [cell for cell in cells if (parse_number(cell) or 0) % 1]
    is_listed = variable.type in (ValueType.CATEGORY, ValueType.BOOLEAN)
    permitted = {parse_number(value.value) for value in variable.values}
    return (
        is_listed and len(fractions) > len(cells) / 2 and permitted.isdisjoint(map(parse_number, fractions))
    )


def _boilerplate(text: ColumnText, column: Column) -> set[str]:
    """The pieces of its labels that say only where the question stands."""
    telling = {*pieces(" ".join(text.labels))}
    own = (label for label in column.labels[:2] if text.header not in plain_prose(label))
    return {*pieces(" ".join(own))} - telling


def _is_placeholder(header: str) -> bool:
    """Such as `V12` or `question 3b`."""
    said = pieces(header)
    return any(map(str.isdigit, said)) and all(
        len(piece) < 3 or piece.isdigit() or (piece,) in role_phrases() for piece in said
    )


def _from_day_0(name: str, variable: Variable) -> str:
    """The name without the part that says that its days count from the usual index date."""
    origin, rest = split_origin(name)
    usual = (BIRTH, DIAGNOSIS, INDEX_DATE) if variable.is_age else (DIAGNOSIS, ENROLMENT, INDEX_DATE)
    return rest if variable.takes_dates and origin in usual else name

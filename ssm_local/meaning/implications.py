"""What a header's words imply beside its variable: `Adj. cisplatin dose` names a drug, a type and an intent.

The phrases are learnt from the routes of the concepts and the studies, and the rest are permissible values.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from ssm_local.cells.answers import truth
from ssm_local.cells.legends import split_legend
from ssm_local.cells.lexicon import spellings
from ssm_local.cells.missing import absence
from ssm_local.cells.stated_units import compound_units
from ssm_local.meaning.accounting import qualifiers
from ssm_local.meaning.concepts import Route, parse_route
from ssm_local.meaning.header_words import Pieces, longest_phrases, phrases_in, pieces, role_phrases, segments
from ssm_local.meaning.knowledge import Knowledge
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.table import Column

Implied = dict[str, str]  # Variables and their values.
Phrases = dict[str, Implied]  # By phrase, with no spaces.

_LONGEST_PHRASE = 12  # Pieces.
_LONGEST_MODIFIER = 4
_AGREEING = 0.75
_MODIFIES_FROM = 3  # Different things.


class HeaderReading(NamedTuple):
    implied: Implied
    words: frozenset[str]  # Those of the header that say so.


class NodePhrases(NamedTuple):
    names: Phrases  # Of things.
    modifiers: Phrases  # They stand beside any thing, as `adjuvant` does.


def learn_phrases(knowledge: Knowledge, standard: Standard) -> dict[str, NodePhrases]:
    by_node: dict[str, list[_Line]] = defaultdict(list)
    for header, route, is_of_concept in _routed(knowledge):
        by_node[route.target.partition(".")[0]].append(
            _Line(_said(header), route.target, dict(route.implied), is_of_concept)
        )
    learnt, roles = {}, standard.roles
    for node, lines in by_node.items():
        naming, describing = (
            {t for t in targets if t.startswith(f"{node}.")}
            for targets in (roles.name_a_record, roles.describe_a_record)
        )
        flagged = {line.target for line in lines if line.target in line.implied} - describing
        names = _value_names(naming, standard) | _kept(_names(lines), naming | flagged)
        names |= {
            core: {} for core in (_other_things(knowledge, names) if naming else ()) if core not in names
        }
        modifiers = {name: implied for name, implied in _modifiers(lines).items() if len(implied) == 1}
        learnt[node] = NodePhrases(names, _value_names(describing, standard) | _kept(modifiers, describing))
    return learnt


@dataclass(frozen=True)
class Implications:
    standard: Standard
    phrases_of: Callable[[str], NodePhrases]  # Of a node.

    def __call__(self, column: Column, variable: Variable) -> HeaderReading:
        """From the column's header, or else from its label."""
        names = column.key.header, *column.labels[:1]
        readings = (self._read_once(name, variable.node, variable.id) for name in names)
        return next((reading for reading in readings if reading.implied), HeaderReading({}, frozenset()))

    @cached_property
    def _read_once(self) -> Callable[[str, str, str], HeaderReading]:
        """Every decision in a review has the whole table judged again."""
        return lru_cache(maxsize=50_000)(self._read)

    def _read(self, name: str, node: str, target: str) -> HeaderReading:
        known, implied, telling = self.phrases_of(node), Implied(), set[str]()
        roles = self.standard.roles
        # The value of any other variable may narrow this one: not vaping is not the same as not smoking.
        explaining = {target, *roles.name_a_record, *roles.describe_a_record}
        for phrases in known:
            said = tuple(part for piece in _said(name) for part in _parts(piece, known, phrases))
            spans = longest_phrases(said, _Joined(phrases), _LONGEST_PHRASE)
            # In `after surgery`, surgery is a time.
            times = {stop for _, stop in longest_phrases(said, set(map(pieces, spellings("precedes_event"))))}
            found = [said[a:b] for a, b in spans if a not in times or not _is_event(said[a:b])]
            given = {pair for phrase in found for pair in phrases["".join(phrase)].items()}
            counts = Counter(t for t, _ in given)
            # Two genes, or two kinds of treatment, are left to a person.
            implied |= {t: value for t, value in sorted(given) if counts[t] == 1 and self._permits(t, value)}
            telling.update(
                *(
                    phrase
                    for phrase in found
                    if any(t in explaining for t, _ in phrases["".join(phrase)].items() & implied.items())
                )
            )
        return HeaderReading(implied, frozenset(telling))

    def _permits(self, target: str, value: str) -> bool:
        variable = self.standard.find(target)
        live = (permitted.value for permitted in variable.values if not permitted.retired) if variable else ()
        return value in live


def _parts(piece: str, known: NodePhrases, sought: Phrases) -> list[str]:
    """A word that is run together, taken apart."""

    def is_known(word: str) -> bool:
        is_phrase = word in sought or (word != piece and (word in known.names or word in known.modifiers))
        roles = role_phrases().get((word,))
        return bool(roles) or (len(word) > 2 and is_phrase) or (len(word) > 3 and roles is not None)

    return [piece] if piece in sought else segments(piece, is_known) or [piece]


def _is_event(phrase: Pieces) -> bool:
    return any(role.startswith("when") for found in phrases_in(phrase) for role in found.roles)


def _kept(phrases: Phrases, targets: set[str]) -> Phrases:
    kept = {name: {t: v for t, v in implied.items() if t in targets} for name, implied in phrases.items()}
    return {name: implied for name, implied in kept.items() if implied}


class _Line(NamedTuple):
    said: Pieces
    target: str
    implied: Implied
    is_of_concept: bool  # Otherwise it is a study's, whose header may lean on its table.


@lru_cache(maxsize=100_000)
def _said(header: str) -> Pieces:
    return pieces(compound_units(split_legend(header)[1])[1])


def _routed(knowledge: Knowledge) -> Iterator[tuple[str, Route, bool]]:
    for concept in knowledge.concepts:
        if concept.route and not concept.route.is_loose:
            yield from (
                (header, concept.route, True) for header in (concept.name, *concept.headers, *concept.foreign)
            )
    for column in (column for study in knowledge.studies for column in study.columns):
        if route := parse_route(column.answer):
            yield column.header, route, False


def _core(said: Pieces) -> str:
    """A header without the harmless words and the aspects at its ends."""
    plain = {place for p in phrases_in(said) if not qualifiers(p.roles) for place in range(p.start, p.stop)}
    kept = [place for place in range(len(said)) if place not in plain]
    core = "".join(said[kept[0] : kept[-1] + 1]) if kept else ""
    return "".join(said) if core.isdigit() else core  # `her` is harmless, but `HER2` is a name.


def _other_things(knowledge: Knowledge, names: Phrases) -> Iterator[str]:
    """The names that hold another and mean something else: `Creatinine clearance` is no creatinine."""
    for concept in (concept for concept in knowledge.concepts if not concept.route):
        for said in map(_said, (concept.name, *concept.headers, *concept.foreign)):
            if len(said) > 1 and any(longest_phrases(said, _Joined(names), _LONGEST_PHRASE)):
                yield _core(said)


def _agreed(lines: list[_Line]) -> Implied:
    """The values that most of the lines give, of the variables that enough of them speak of."""
    agreed = {}
    for target in sorted({target for line in lines for target in line.implied}):
        given = Counter(line.implied[target] for line in lines if target in line.implied)
        silent = sum(target not in (*line.implied, line.target) for line in lines)
        [(value, count)] = given.most_common(1)
        if count >= _AGREEING * given.total() and 3 * count >= silent:
            agreed[target] = value
    return agreed


def _names(lines: list[_Line]) -> Phrases:
    """The phrases that people use alone for a thing. Wherever else one occurs, it must imply the same."""
    names = _Joined(
        {core for line in lines if line.implied and len(core := _core(line.said)) > 1 and not core.isdigit()}
    )
    seen = defaultdict(list)
    for line in lines:
        for name in {"".join(line.said[a:b]) for a, b in longest_phrases(line.said, names, _LONGEST_PHRASE)}:
            seen[name].append(line)
    return {
        name: _agreed(each) for name, each in sorted(seen.items()) if each[0].is_of_concept or len(each) > 1
    }


def _modifiers(lines: list[_Line]) -> Phrases:
    """The phrases that imply one value beside many different things, as `adj` does."""
    seen = defaultdict(list)
    for line in lines:
        starts, sizes = range(len(line.said)), range(1, _LONGEST_MODIFIER)
        for run in {line.said[start : start + size] for start, size in product(starts, sizes)}:
            if len(name := "".join(run)) > 1 and not run[0].isdigit() and _core(run) == name:
                seen[name].append(line)
    return {
        name: _agreed(each)
        for name, each in sorted(seen.items())
        if len({(line.target, *line.implied.values()) for line in each}) >= _MODIFIES_FROM
    }


def _value_names(targets: set[str], standard: Standard) -> Phrases:
    names: dict[str, Implied] = {}
    for variable in filter(None, map(standard.find, sorted(targets))):
        for value in variable.values:
            said = pieces(value.value.removesuffix(", NOS"))
            is_plain = (
                len("".join(said)) < 2
                or not _core(said)
                or truth(value.value) is not None
                or absence(value.value)
            )
            if not (value.retired or is_plain):
                names.setdefault("".join(said), {variable.id: value.value})
    return names


@dataclass(frozen=True)
class _Joined:
    names: Container[str]

    def __contains__(self, run: object) -> bool:
        return isinstance(run, tuple) and "".join(run) in self.names

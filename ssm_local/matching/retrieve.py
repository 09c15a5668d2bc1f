"""The first stage: weighs the evidence, and keeps each column's best options."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters, words
from ssm_local.core.threads import map_ahead
from ssm_local.matching.boilerplate import without_boilerplate
from ssm_local.matching.calibration import Calibration, shipped_calibration
from ssm_local.matching.column_text import A_DATE, ColumnText, serialize
from ssm_local.matching.evidence import RECOGNIZED, Evidence, Scores, Witness
from ssm_local.matching.index import Index, Places, Slot
from ssm_local.matching.postings import Bag
from ssm_local.matching.series import SAMPLED, numbered_series
from ssm_local.matching.table_evidence import TableWitness, house_style, log_shares, table_vector
from ssm_local.meaning.accounting import repeated_affixes
from ssm_local.runtime.encoder import Encoder, Vectors
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import ValueType

# The corpus has no caDSR ids to fit this on. An id multiplies its variable's odds by 20, and no more,
# since forms reuse ids loosely.
_SAME_CDE = 3.0
OPTIONS = 64
_COLUMNS_A_REPORT = 64
_RECOGNIZED_AS = 8  # Classes.
_CLEAR_CONCEPT = 0.5
_SHARPER = 1.5  # Or thousands of faint concepts would outweigh a plain one.
_UNKNOWN_CONCEPT = 0.02  # The share at which a lone concept is as likely as one that we lack.
_SPELT_ALIKE = 0.7


class Option(NamedTuple):
    slot: Slot
    score: float  # Its log-probability among all the slots.
    similarity: float = 0.0  # To its nearest entry.
    spelling: float = 0.0  # The same for the header's letters.
    permissible: float = 0.0  # The share of the column's commonest cells that are permissible values.
    context: float = 0.0  # The part of `score` that is owed to the column's table.
    place: int = 0  # In the index: of the likeliest class that leads to the slot,
    like: int = -1  # and of the entry that the column is most like.


@dataclass(frozen=True)
class Retrieval:
    column_text: ColumnText
    options: tuple[Option, ...]  # Best first.
    none: Option
    named: Slot | None = None  # The variable that the header names. It is always among the options.
    contradicted: bool = False  # Whether the cells speak against the named variable.
    concept: int | None = None  # In the catalogue, if the column is clearly one.
    affixes: frozenset[str] = frozenset()  # The words that many of its table's headers begin or end with.
    table_node: str = ""  # The node that most of its table's other columns feed.


class Shortlist(NamedTuple):
    """A column's best slots by its own evidence, and last "no variable"."""

    slots: Places
    shares: Scores
    classes: Places
    facts: Scores  # Rows of similarity, spelling and permissible cells.
    like: Places
    namesakes: Sequence[int]
    contradicted: Container[int]
    concept: int | None

    @property
    def first(self) -> int:
        return int(self.slots[self.shares.argmax()])


@dataclass(frozen=True)
class Retriever:
    index: Index
    encoder: Encoder
    calibration: Calibration
    catalogue: "Retriever | None" = field(default=None, repr=False)  # For a standard other than the GDC.

    @classmethod
    def of(cls, index: Index, encoder: Encoder, catalogue: "Retriever | None" = None) -> "Retriever":
        return cls(index, encoder, shipped_calibration(index.weighed_as), catalogue)

    def __call__(
        self, column_texts: Sequence[ColumnText], count: int = OPTIONS, progress: Progress = silent
    ) -> list[Retrieval]:
        """For all the columns of one file."""
        column_texts = without_boilerplate(column_texts)
        affixes, weights = (
            repeated_affixes([text.header for text in column_texts]),
            self.calibration.table_weights,
        )
        found = [
            self._retrieval(text, shortlist, log_shares(_weighed(kinds, weights)), affixes)
            for text, (shortlist, kinds) in zip(
                column_texts, self.in_tables(column_texts, count, progress), strict=True
            )
        ]
        return _with_table_nodes(found)

    def in_tables(
        self, column_texts: Sequence[ColumnText], count: int = OPTIONS, progress: Progress = silent
    ) -> Iterator[tuple[Shortlist, dict[str, Scores]]]:
        """Each column's shortlist, with what its table tells of it."""
        vectors, shortlists = self._alone(column_texts, count, progress)
        # A study's forms are parts of one table, while a database's tables each have their own target.
        contexts = ["" if self.index.is_catalogue else text.context for text in column_texts]
        members = defaultdict(list)
        for place, context in sorted(enumerate(contexts), key=lambda pair: pair[1]):
            members[context].append(place)
        tables = [
            table_vector(
                np.array([vectors[place] for place in places]),
                self.encoder.embed([context])[0] if context else None,
            )
            for context, places in members.items()
        ]
        witnesses = {
            context: TableWitness(
                self.index,
                [column_texts[place] for place in places],
                vector - house_style(self.index, tables),
                [shortlists[place][:2] for place in places],
            )
            for (context, places), vector in zip(members.items(), tables, strict=True)
        }
        for context, shortlist in zip(contexts, shortlists, strict=True):
            yield shortlist, witnesses[context](shortlist.slots, shortlist.shares)

    def _alone(
        self, texts: Sequence[ColumnText], count: int, progress: Progress
    ) -> tuple[list[Vectors], list[Shortlist]]:
        """Each column's vector and shortlist. Where a series' sample agrees, the rest take its first's."""
        found: dict[int, tuple[Vectors, Shortlist]] = {}

        def weigh(places: Sequence[int]) -> None:
            weighed = self.evidence([texts[place] for place in places], progress)
            for place, (text, vector, evidence, concept) in zip(places, weighed, strict=True):
                found[place] = vector, self._shortlist(text, evidence, count, concept)

        series = numbered_series(texts, self._is_known)
        weigh([place for places in series for place in places[:SAMPLED]])
        for places in series:
            if len({found[place][1].first for place in places[:SAMPLED]}) == 1:
                found.update(dict.fromkeys(places[SAMPLED:], found[places[0]]))
        weigh([place for place in range(len(texts)) if place not in found])
        ordered = [found[place] for place in range(len(texts))]
        return [vector for vector, _ in ordered], [shortlist for _, shortlist in ordered]

    def _is_known(self, text: ColumnText) -> bool:
        """Whether its header is a variable's name, an example's or a value's, as `CD4` is."""
        name, size = letters(text.header), len(self.index.starts)
        having = (self.index.whole_headers, self.index.value_names)
        return name in self._by_name or any(each.dot({name: 1, f"={name}": 1}, size).any() for each in having)

    def evidence(
        self, column_texts: Sequence[ColumnText], progress: Progress = silent, step: str = "Matching columns"
    ) -> Iterator[tuple[ColumnText, Vectors, Evidence, int | None]]:
        starts = range(0, len(column_texts), _COLUMNS_A_REPORT)
        chunks = [column_texts[start : start + _COLUMNS_A_REPORT] for start in starts]
        embedded = map_ahead(lambda chunk: self.encoder.embed(list(map(serialize, chunk))), chunks)
        for start, chunk in zip(starts, chunks, strict=True):
            progress(step, start, len(column_texts))
            vectors = next(embedded)
            bags = self.catalogue.shares(chunk) if self.catalogue else []
            concepts = list(map(clear_concept, bags)) or [None] * len(chunk)
            yield from zip(chunk, vectors, self._witness(chunk, vectors, bags), concepts, strict=True)

    def shares(self, column_texts: Sequence[ColumnText], progress: Progress = silent) -> list[Bag]:
        """Of the catalogue: the concepts that each column may be, by number, and its GDC variables."""
        index, bags = self.index, list[Bag]()
        for _, _, evidence, _ in self.evidence(column_texts, progress, "Recognizing the variables"):
            shares = np.exp(log_shares(self.weigh(evidence)))
            # The other classes hold examples of the concepts too, so they are left out.
            concepts = shares[len(index.slots) :] ** _SHARPER
            concepts /= concepts.sum() + _UNKNOWN_CONCEPT**_SHARPER
            bag = {
                str(len(index.slots) + place): concepts[place] for place in _best(concepts, _RECOGNIZED_AS)
            }
            bag[RECOGNIZED] = sum(bag.values())
            by_slot = np.bincount(index.class_slots, shares)[:-1].astype(float)
            for place in _best(by_slot, _RECOGNIZED_AS):
                bag[index.slots[place].twin] = bag.get(index.slots[place].twin, 0) + by_slot[place]
            bags.append(bag)
        return bags

    def weigh(self, evidence: Evidence) -> Scores:
        """Each class's score."""
        scores, none = _weighed(evidence.kinds, self.calibration.weights), len(self.index.slots) - 1
        scores[none] = sum(
            w * evidence.kinds[kind][none] for kind, w in self.calibration.none_weights.items()
        )
        return scores

    @cached_property
    def _witness(self) -> Witness:
        return Witness(self.index)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, slot in enumerate(self.index.slots[:-1]):
            for name in {
                letters(slot.target),
                letters(slot.name),
                letters(slot.former_name),
                _in_any_order(slot.name),
                f"#{slot.cde_id}",
            }:
                places[name].append(place)
        return {name: found for name, found in places.items() if name not in ("", "#")}

    def _shortlist(self, text: ColumnText, evidence: Evidence, count: int, concept: int | None) -> Shortlist:
        index, named, scores = self.index, self._by_name, self.weigh(evidence)
        if same_cde := named.get(f"#{text.cde_id}"):
            scores += _SAME_CDE * np.isin(index.class_slots, same_cde)
        by_class = np.exp(log_shares(scores))
        shares = np.bincount(index.class_slots, by_class).astype(float)
        namesakes = named.get(letters(text.header)) or named.get(_in_any_order(text.header), [])
        slots = np.array([*dict.fromkeys([*_best(shares[:-1], count), *namesakes]), len(shares) - 1])
        classes = np.arange(len(shares))
        likely = np.flatnonzero(by_class[len(shares) :] > 1e-6) + len(shares)
        for place in likely[by_class[likely].argsort(kind="stable")].tolist():
            slot = index.class_slots[place]
            if by_class[place] > by_class[slot] * _CLEAR_CONCEPT**4:
                classes[slot] = place
        classes = classes[slots]
        facts = np.array(
            [
                np.maximum(evidence.kinds[k][classes], evidence.kinds[k][slots])
                for k in ("nearest", "spelling", "permissible")
            ]
        )
        contradicted = {
            place for place in namesakes if _contradicts(text, index.slots[place], evidence, place)
        }
        like = np.array(
            [self._most_like(evidence, *pair) for pair in zip(slots[:3], classes[:3], strict=True)]
            + [self._most_like(evidence, slots[-1], classes[-1])]
        )
        return Shortlist(slots, shares[slots], classes, facts, like, namesakes, contradicted, concept)

    def _most_like(self, evidence: Evidence, slot: int, place: int) -> int:
        index, spelling = self.index, evidence.kinds["spelling"]
        place = max((slot, place), key=spelling.__getitem__)
        if spelling[place] >= _SPELT_ALIKE:
            start = index.starts[place]
            return int(start + evidence.spelling[start : start + index.entry_counts[place]].argmax())
        near = evidence.nearest[index.class_slots[index.embedded_classes[evidence.nearest]] == slot]
        return int(index.embedded[near[0]]) if len(near) else -1

    def _retrieval(
        self, text: ColumnText, shortlist: Shortlist, scores: Scores, affixes: frozenset[str]
    ) -> Retrieval:
        places = shortlist.slots.tolist()
        slots = [self.index.slots[place] for place in places]
        context = scores - np.log(np.maximum(shortlist.shares, 2.0**-30))
        *first, last = shortlist.like.tolist()
        like = [*[*first, *[-1] * len(places)][: len(places) - 1], last]
        columns = (
            scores.tolist(),
            *shortlist.facts.tolist(),
            context.tolist(),
            shortlist.classes.tolist(),
            like,
        )
        *options, none = map(Option, slots, *columns)
        order = sorted(range(len(options)), key=lambda at: -options[at].score)
        named = next((places[at] for at in order if places[at] in shortlist.namesakes), None)
        if text.context and not self.index.is_catalogue and named != places[order[0]]:
            named = None  # A namesake in an unlike node does not lead.
        return Retrieval(
            text,
            tuple(options[at] for at in order),
            none,
            None if named is None else self.index.slots[named],
            named in shortlist.contradicted,
            shortlist.concept,
            affixes,
        )


def _with_table_nodes(found: list[Retrieval]) -> list[Retrieval]:
    firsts = (max(each.options[0], each.none, key=lambda option: option.score).slot for each in found)
    nodes = ["" if slot.name == ID else slot.node for slot in firsts]
    counts = Counter(filter(None, nodes))
    # A column's own vote is left out, so that of two columns each has the other's node.
    rivals = {own: max(counts.keys() - {own}, key=lambda n: (counts[n], n), default="") for own in {*nodes}}
    return [
        replace(each, table_node=rivals[own])
        if 2 * counts[rivals[own]] > counts.total() - bool(own)
        else each
        for each, own in zip(found, nodes, strict=True)
    ]


def _weighed(kinds: dict[str, Scores], weights: dict[str, float]) -> Scores:
    return np.asarray(reduce(np.add, (weight * kinds[kind] for kind, weight in weights.items())))


def clear_concept(shares: Bag) -> int | None:
    return next(
        (int(key) for key, share in shares.items() if key.isdigit() and share >= _CLEAR_CONCEPT), None
    )


def _best(scores: Scores, count: int) -> list[int]:
    """The places of the highest scores, best first, and the earlier of equals first."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= least)
    best: list[int] = places[(-scores[places]).argsort(kind="stable")[:count]].tolist()
    return best


def _in_any_order(name: str) -> str:
    """The same for `year_of_birth` and `Birth year`."""
    return " ".join(sorted(word for word in words(name) if word not in ("at", "of", "to")))


def _contradicts(column_text: ColumnText, slot: Slot, evidence: Evidence, place: int) -> bool:
    """Whether the cells are not of the variable's type, or are known better as another variable's."""
    cells = column_text.cells
    if not cells or slot.type == ValueType.TEXT:
        return False
    if slot.type in (ValueType.INTEGER, ValueType.NUMBER):
        return sum(cell != A_DATE and not any(map(str.isdigit, cell)) for cell in cells) > len(cells) / 2
    permissible = evidence.kinds["permissible"]
    known = np.maximum(permissible, evidence.kinds["example_cells"])
    return bool(permissible[place] < 0.5 and known[place] < max(0.5, known.max()))

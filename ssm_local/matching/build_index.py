"""Builds the index of a standard."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ssm_local.cells.answers import truth
from ssm_local.cells.missing import absence
from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import fold, letters
from ssm_local.matching import tokens
from ssm_local.matching.classes import Class, Classes, is_whole
from ssm_local.matching.column_text import A_DATE, ColumnText, plain_prose, serialize
from ssm_local.matching.index import Index, KnownTables, Places
from ssm_local.matching.postings import Bag, Postings, Texts
from ssm_local.matching.retrieve import clear_concept
from ssm_local.matching.table_evidence import table_stems, table_vector
from ssm_local.meaning.accounting import vocabulary_of
from ssm_local.meaning.concepts import Concept
from ssm_local.meaning.header_words import role_names, roles_in
from ssm_local.runtime.encoder import Encoder, Vectors, embed_all, unit
from ssm_local.runtime.search import as_bytes
from ssm_local.standards.standard import ValueType, Variable

Recognize = Callable[[Sequence[ColumnText], Progress], list[Bag]]  # `Retriever.shares` of the catalogue.

_STEP = "Indexing the standard"
_TYPICAL_CELLS = {
    ValueType.INTEGER: ("1", "7", "60", "500"),
    ValueType.NUMBER: ("0.5", "7", "60", "500"),
    ValueType.BOOLEAN: ("yes", "1"),
    ValueType.TEXT: ("text", "some text", "a1", "60", A_DATE),
}
_WIDEST = 1e30
_FEWEST_SHARING, _SHARING = 8, 0.25  # Of a node's variables, for a word to be the node's.


def build_index(
    known: Classes,
    encoder: Encoder,
    progress: Progress = silent,
    *,
    recognize: Recognize | None = None,
    like: Index | None = None,
) -> Index:
    """`recognize` reads another standard's variables as concepts. `like` lends the vectors that it has."""
    classes, slots = known.classes, known.slots
    entries = [entry for each in classes for entry in each.entries]
    starts = np.cumsum([0, *(len(each.entries) for each in classes[:-1])])
    embedded = np.flatnonzero([entry.is_embedded for entry in entries])
    own = [each.entries[0].text for each in classes]
    recognized = recognize(own[:-1], progress) if recognize else []
    hashes, packed = _embed([serialize(entries[place].text) for place in embedded], encoder, like, progress)
    vectors, firsts = unit(packed.astype(np.float32)), embedded.searchsorted(starts)
    seen = [_seen_cells(each) for each in classes]
    values = [_values(each.variable) for each in classes]
    nodes = {node: place for place, node in enumerate(dict.fromkeys(slot.node for slot in slots))}
    slot_nodes = np.array([nodes[slot.node] for slot in slots])
    tables = _tables(known, dict(zip(embedded.tolist(), vectors, strict=True)), list(nodes), slot_nodes)
    vocabularies = _vocabularies(known)
    return Index(
        slots=slots,
        weighed_as=known.weighed_as,
        nodes=slot_nodes,
        headers=Texts.of(entry.header for entry in entries),
        entry_trigrams=Postings.of_rare([tokens.trigrams(entry.text.header) for entry in entries]),
        embedded=embedded,
        hashes=hashes,
        vectors=packed,
        starts=starts,
        class_slots=np.array([each.slot for each in classes]),
        centroids=unit(np.add.reduceat(vectors, firsts)),
        own_vectors=vectors[firsts],
        header_trigrams=_pooled(classes, lambda text: tokens.trigrams(text.header)),
        header_stems=_pooled(classes, lambda text: tokens.stems(text.names)),
        whole_headers=Postings.of(
            [{entry.text.header.replace(" ", ""): 1 for entry in each.entries} for each in classes]
        ),
        prose=Postings.of_rare([tokens.prose_grams(text.names) for text in own]),
        cell_stems=_pooled(classes, lambda text: tokens.stems(text.cells)),
        permissible=Postings.of(
            [
                dict.fromkeys(tokens.cell_keys(values[each.slot]), 1)
                if len(values[each.slot]) < 60 or each.variable
                else {}
                for each in classes
            ]
        ),
        example_cells=Postings.of([dict.fromkeys(tokens.cell_keys(cells), 1) for cells in seen]),
        value_names=Postings.of(_value_names(known, values)),
        shapes=Postings.of(
            [tokens.shapes([*_typical_cells(c), *cells]) for c, cells in zip(classes, seen, strict=True)]
        ),
        role_shares=np.array(list(map(_role_shares, classes)), np.float32).T.copy(),
        ranges=np.array(list(map(_range, classes)), np.float32).T.copy(),
        vocabulary=Texts.of(map(" ".join, vocabularies)),
        concepts=Texts.of(_stored(each.concept) if each.concept else "" for each in classes),
        recognized=Postings.of(recognized),
        recognized_as=np.array([clear_concept(bag) or -1 for bag in recognized], np.int64),
        known=_known_tables(tables, len(slots), encoder, progress),
        table_stems=Postings.of_rare([table_stems(table.texts) for table in tables]),
        node_words=Texts.of(_node_words(vocabularies, slot_nodes)),
        concept_words=Texts.of(
            [" ".join(vocabulary_of(each.concept.name for each in classes if each.concept))]
        ),
        phrases=Texts.of(
            msgspec.json.encode(known.phrases[n]).decode() if n in known.phrases else "" for n in nodes
        ),
    )


def _embed(
    texts: list[str], encoder: Encoder, like: Index | None, progress: Progress
) -> tuple[NDArray[np.uint64], NDArray[np.int8]]:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    hashes = np.frombuffer(b"".join(digests), np.uint64)
    vectors = dict(zip(like.hashes.tolist(), like.vectors, strict=True)) if like else {}
    new = {key: text for key, text in zip(hashes.tolist(), texts, strict=True) if key not in vectors}
    vectors.update(zip(new, as_bytes(embed_all(encoder, list(new.values()), _STEP, progress)), strict=True))
    return hashes, np.array([vectors[key] for key in hashes.tolist()])


def _pooled(classes: list[Class], bag_of: Callable[[ColumnText], Bag]) -> Postings:
    counts = [Counter(token for entry in each.entries for token in bag_of(entry.text)) for each in classes]
    return Postings.of_rare([{token: count**0.5 for token, count in bag.items()} for bag in counts])


def _values(variable: Variable | None) -> list[str]:
    values = variable.values if variable else ()
    return [fold(text) for value in values for text in (value.value, value.label) if text]


def _value_names(known: Classes, values: list[list[str]]) -> list[Bag]:
    """The headers that would make a column a flag for one value, or the result of one test."""
    roles, slots = known.standard.roles, known.slots
    names = [[letters(name) for name in each if truth(name) is None and not absence(name)] for each in values]
    tests = [
        name
        for slot, each in zip(slots, names, strict=False)
        if slot.target in roles.test_names
        for name in each
    ]
    for place, slot in enumerate(slots[:-1]):
        if slot.target in (roles.test_result, roles.test_value, *roles.test_names):
            names[place] = [] if slot.target in roles.test_names else [f"={name}" for name in tests]
    return [{name: 1 for name in each if len(name) > 2 and not name.isdigit()} for each in names]


def _seen_cells(known: Class) -> list[str]:
    own = known.variable and not known.variable.example_cells
    return [
        cell
        for entry in known.entries
        if not own or entry.text.cells != known.entries[0].text.cells
        for cell in entry.text.cells
    ]


def _typical_cells(known: Class) -> Iterable[str]:
    variable = known.variable
    if not variable:
        return ()
    return known.entries[0].text.cells[:4] or (
        *_TYPICAL_CELLS.get(variable.type, ()),
        *[A_DATE] * variable.takes_dates,
    )


def _role_shares(known: Class) -> list[float]:
    entries = [entry for entry in known.entries if entry.vouches]
    counts = Counter(role for entry in entries for role in roles_in(" ".join(entry.text.names[:2])))
    return [counts[role] / len(entries) for role in role_names()]


def _range(known: Class) -> tuple[float, float]:
    if known.concept and (units := known.concept.units):
        return min(unit.low for unit in units), max(unit.high for unit in units)
    return -_WIDEST, _WIDEST


def _vocabularies(known: Classes) -> list[list[str]]:
    """The words that each class vouches for. What only a loose concept says, its variable may not."""
    words = [
        {*vocabulary_of(_wordings(each))} if each.variable or each.concept else set()
        for each in known.classes
    ]
    loose, exact = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
    for each, own in zip(known.classes, words, strict=True):
        if concept := each.concept:
            own.update(vocabulary_of((*concept.headers, *concept.foreign), with_roles=True))
            if concept.route and not is_whole(concept.route, known.standard):
                loose[each.slot].update(vocabulary_of((concept.name, *concept.headers)))
            elif concept.route:
                exact[each.slot] |= own
                words[each.slot] |= set() if concept.route.implied else own
    for slot in loose:
        words[slot] -= loose[slot] - exact[slot] - {*vocabulary_of(known.classes[slot].entries[0].text.names)}
    return list(map(sorted, words))


def _wordings(known: Class) -> list[str]:
    said = (text for entry in known.entries if entry.vouches for text in (entry.header, entry.meaning))
    return [*said, *known.entries[0].text.labels]


def _node_words(vocabularies: list[list[str]], slot_nodes: Places) -> Iterator[str]:
    counts = [Counter[str]() for _ in range(slot_nodes.max() + 1)]
    for vocabulary, node in zip(vocabularies, slot_nodes, strict=False):
        counts[node].update(vocabulary)
    for count, size in zip(counts, np.bincount(slot_nodes), strict=True):
        yield " ".join(
            word for word, times in count.items() if times >= max(_FEWEST_SHARING, size * _SHARING)
        )


def _stored(concept: Concept) -> str:
    """Its headers are in the index already."""
    return msgspec.json.encode(msgspec.structs.replace(concept, headers=(), foreign=(), labels=())).decode()


class _Table(NamedTuple):
    context: str
    texts: list[ColumnText]
    vectors: list[Vectors]
    slots: list[int]


def _tables(
    known: Classes, vectors: dict[int, Vectors], nodes: list[str], slot_nodes: Places
) -> list[_Table]:
    described = known.standard.node_descriptions
    titles = [*known.tables, *(f"{node} {described.get(node, '')}" for node in nodes)]
    tables = [_Table(plain_prose(title), [], [], []) for title in titles]
    entries = ((each, entry) for each in known.classes for entry in each.entries)
    for place, (each, entry) in enumerate(entries):
        is_own = each.variable and entry is each.entries[0] and len(known.classes) == len(known.slots)
        number = len(known.tables) + slot_nodes[each.slot] if is_own else entry.table
        if number is not None:
            tables[number].texts.append(entry.text)
            tables[number].vectors.append(vectors[place])
            tables[number].slots.append(each.slot)
    return [table for table in tables if table.texts]


def _known_tables(tables: list[_Table], slots: int, encoder: Encoder, progress: Progress) -> KnownTables:
    contexts = embed_all(encoder, [table.context for table in tables], _STEP, progress)
    counts = Counter((number, slot) for number, table in enumerate(tables) for slot in table.slots)
    numbers, places = np.array(list(counts), np.int64).reshape(-1, 2).T.copy()
    repeated = np.bincount(places, np.array(list(counts.values())) > 1, slots)
    vectors = [
        table_vector(np.array(t.vectors), context) for t, context in zip(tables, contexts, strict=True)
    ]
    repeats = repeated / (1 + np.bincount(places, minlength=slots))
    return KnownTables(np.array(vectors), numbers, places, repeats.astype(np.float32))

"""The event from which a header says that its days are counted."""

from itertools import takewhile

from ssm_local.cells.lexicon import spellings
from ssm_local.meaning.header_words import Pieces, longest_phrases, phrases_in, pieces

DIAGNOSIS, BIRTH, ENROLMENT, ANOTHER_EVENT = "Diagnosis", "Birth", "Study Enrollment", "Another event"
INDEX_DATE = "the index date"
_LOOKED_AHEAD = 5  # Pieces.
_EVENTS = {"when.birth": BIRTH, "when.enrolment": ENROLMENT, "when.baseline": INDEX_DATE}


def event_in(said: Pieces) -> str:
    """The first event that some words name, or ""."""
    listed = {
        pieces(phrase): event
        for name, event in (("diagnosis", DIAGNOSIS), ("index_date", INDEX_DATE))
        for phrase in spellings(name)
    }
    found = [(start, listed[said[start:stop]]) for start, stop in longest_phrases(said, listed)]
    for phrase in phrases_in(said):
        events = [
            _EVENTS.get(role, ANOTHER_EVENT)
            for role in sorted(phrase.roles)
            if role.startswith(("when", "scope.second", "scope.distant"))
        ]
        # The `initial` of `initial diagnosis` leaves it to the next word.
        found += [(len(said) if event == INDEX_DATE else phrase.start, event) for event in events[:1]]
    return min(found)[1] if found else ""


def split_origin(name: str) -> tuple[str, str]:
    """The event that `Days from diagnosis to death` counts from, or "", and the name without that part."""
    said = pieces(name)
    for phrase in phrases_in(said):
        if "origin" in phrase.roles or (
            "when.after" in phrase.roles and event_in(said[phrase.stop :][:2]) == DIAGNOSIS
        ):
            after = [
                *takewhile(lambda piece: piece not in ("to", "until"), said[phrase.stop :][:_LOOKED_AHEAD])
            ]
            rest = (*said[: phrase.start], *said[phrase.stop + len(after) :])
            return event_in(said[phrase.start : phrase.stop + len(after)][1:]) or ANOTHER_EVENT, " ".join(
                rest
            )
    return "", name

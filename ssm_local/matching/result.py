"""What matching says about a column."""

from dataclasses import dataclass
from enum import StrEnum

from ssm_local.core.status import DecidedBy, Status
from ssm_local.tables.table import ColumnKey


@dataclass(frozen=True)
class Candidate:
    target: str  # `node.name`
    score: float  # Its share of the evidence, from 0 to 1.


class Caution(StrEnum):
    """Why the right variable may yet not be safe to write. Only a person who was shown one lifts it."""

    SECOND_KEY = "another column is the case key"
    CENSORED = "patients with no such event have a time too, so the link needs a condition"
    NO_EVENT = "no column says who died, so the time may be to death or to the last contact"
    UNNAMED_TEST = "nothing says which test it is of"
    UNNAMED_TREATMENT = "nothing says which kind of treatment it is"


@dataclass(frozen=True)
class ColumnMatch:
    key: ColumnKey
    status: Status
    confidence: float | None  # The chance that the first candidate is right. None for a person's decision.
    candidates: tuple[Candidate, ...]
    reason: str  # Quotes no cell.
    retrieved: str | None = None  # What retrieval ranked first.
    llm_asked: bool = False
    llm_selected: str | None = None  # None when the LLM was not asked, or selected none.
    decided_by: DecidedBy = DecidedBy.MODEL
    cautions: tuple[Caution, ...] = ()  # Those that apply to the first candidate,
    lifted: tuple[Caution, ...] = ()  # and those that the person who decided on it was shown.
    concept: str = ""  # What the column seems to hold, in plain words.

    @property
    def target(self) -> str | None:
        """The first candidate, unless nothing fits."""
        return self.candidates[0].target if self.candidates and self.status != Status.NO_MATCH else None

    @property
    def stages(self) -> str:
        """What each stage chose, in words, if the LLM was asked."""
        if not self.llm_asked:
            return ""
        retrieved, selected = ((t or "none").rpartition(".")[2] for t in (self.retrieved, self.llm_selected))
        return "the LLM agrees" if retrieved == selected else f"retrieval: {retrieved}, LLM: {selected}"


def with_candidate(match: ColumnMatch, target: str, place: int = 0) -> tuple[Candidate, ...]:
    """As many candidates as before, with the target in this place."""
    others = [candidate for candidate in match.candidates if candidate.target != target]
    known = next((found for found in match.candidates if found.target == target), Candidate(target, 0.0))
    return (*others[:place], known, *others[place:])[: max(len(match.candidates), 1)]

"""What matching says about a column."""

from dataclasses import dataclass

from ssm_local.core.status import DecidedBy, Status
from ssm_local.tables.table import ColumnKey


@dataclass(frozen=True)
class Candidate:
    target: str  # `node.name`
    score: float  # Its share of the evidence, from 0 to 1.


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

"""The decisions of other runs that may be used again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import structs

from ssm_local.core.text import letters
from ssm_local.decisions.decision import CellDecision, ColumnDecision, Decision, Subject, UnitDecision
from ssm_local.decisions.entry import Action, Entry, Traits
from ssm_local.decisions.history import History
from ssm_local.decisions.sealing import Seal
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey

Remembered = ColumnDecision | CellDecision | UnitDecision


class Precedent(NamedTuple):
    """A standing decision about a column, its unit or one of its cells."""

    entry: Entry
    decision: Remembered
    traits: Traits

    @classmethod
    def of(cls, entry: Entry) -> Precedent | None:
        return (
            cls(entry, entry.decision, entry.traits)
            if isinstance(entry.decision, Remembered) and entry.traits
            else None
        )

    @property
    def column(self) -> ColumnKey:
        return self.decision.column

    @property
    def subject(self) -> Subject:
        """The same in every table."""
        kind, _, *rest = self.decision.subject
        return kind, known_as(self.column), *rest

    def following(self, standard: Standard, suggested: str | None) -> Precedent:
        """Under the name that its variable has now. `suggested` is what the machine says of the column."""
        if not self.decision.target:
            return self
        target = standard.current_id(self.decision.target)
        target = suggested if suggested and standard.current_id(suggested) == target else target
        return self._replace(decision=structs.replace(self.decision, target=target))


def known_as(column: ColumnKey) -> ColumnKey:
    """Columns are the same if their headers are, with case, spacing and punctuation set aside."""
    signs = "".join(sign for sign in column.header if sign in "<>≤≥")
    return ColumnKey(letters(column.header) + signs, column.occurrence, letters(column.part))


class Memory:
    def __init__(
        self,
        seal: Seal,
        entries: Iterable[Entry] = (),
        digests: Mapping[int, str | None] | None = None,
        without_run: int | None = None,
    ) -> None:
        """`entries` is the history of every run, and `digests` has the digest of each run's file."""
        self.seal, self.digests = seal, digests or {}
        self.precedents = [found for found in _unforgotten(entries) if found.entry.run != without_run]
        self._by_subject: dict[Subject, list[Precedent]] = defaultdict(list)
        self._cells: dict[str, dict[str, list[Precedent]]] = defaultdict(dict)
        for precedent in self.precedents:
            self._by_subject[precedent.subject].append(precedent)
            if isinstance(decision := precedent.decision, CellDecision):
                self._cells[decision.target].setdefault(decision.cell.digest, []).append(precedent)

    def about(self, kind: type[Decision], column: ColumnKey, *target: str) -> list[Precedent]:
        """The decisions on the same column, newest first."""
        return self._by_subject.get((kind, known_as(column), *target), []) if self.precedents else []

    def cells_of(self, target: str) -> Mapping[str, list[Precedent]]:
        """The decisions on the cells of any column that fed the variable, by hash and newest first."""
        return self._cells.get(target, {})

    def latest(self) -> list[Precedent]:
        """The newest decision on each subject, newest first."""
        return [precedents[0] for precedents in self._by_subject.values()]


def _unforgotten(entries: Iterable[Entry]) -> list[Precedent]:
    """Newest first. To forget a decision forgets the earlier ones on its subject, which it had replaced."""
    by_run: dict[int, list[Entry]] = defaultdict(list)
    by_id: dict[int, Entry] = {}
    forgotten: dict[Subject, int] = {}
    for entry in entries:
        by_run[entry.run].append(entry)
        by_id[entry.id] = entry
        if entry.action == Action.FORGET and (precedent := Precedent.of(by_id[entry.step])):
            forgotten[precedent.subject] = entry.id
    standing = (entry for of_run in by_run.values() for entry in History(of_run).standing.values())
    lasting = (e for e in standing if not (isinstance(e.decision, ColumnDecision) and e.decision.once))
    precedents = filter(None, map(Precedent.of, sorted(lasting, key=lambda entry: -entry.id)))
    return [
        found for found in precedents if not forgotten or found.entry.id > forgotten.get(found.subject, 0)
    ]

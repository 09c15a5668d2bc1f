"""Folds a run's history into the decisions that stand."""

from collections.abc import Iterable

from ssm_local.decisions.decision import Decision, Subject
from ssm_local.decisions.entry import Action, Entry


class History:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self.steps: dict[int, list[Entry]] = {}
        self.done: list[int] = []  # The steps in force, oldest first.
        self.undone: list[int] = []  # The steps that can be redone, next last.
        self.standing: dict[Subject, Entry] = {}
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        added: list[Entry] = []
        rewound = False
        for entry in entries:
            self.entries.append(entry)
            if entry.action == Action.DECIDE:
                if entry.step not in self.steps:
                    self.done.append(entry.step)
                    self.undone.clear()
                self.steps.setdefault(entry.step, []).append(entry)
                added.append(entry)
            elif entry.action == Action.UNDO and entry.step in self.done:
                self.done.remove(entry.step)
                self.undone.append(entry.step)
                rewound = True
            elif entry.action == Action.REDO and entry.step not in self.done:
                self.undone = [step for step in self.undone if step != entry.step]
                self.done.append(entry.step)
                added += self.steps[entry.step]
        if rewound:
            self.standing, added = {}, [entry for step in self.done for entry in self.steps[step]]
        self.standing |= {entry.decision.subject: entry for entry in added if entry.decision}

    def decisions(self) -> list[Decision]:
        return [entry.decision for entry in self.standing.values() if entry.decision]

    def decisions_of(self, step: int) -> list[Decision]:
        return [entry.decision for entry in self.steps.get(step, ()) if entry.decision]

    def standing_on(self, kind: type[Decision], *about: object) -> Entry | None:
        return self.standing.get((kind, *about))

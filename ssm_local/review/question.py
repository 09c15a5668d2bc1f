"""A question to a person, with the decisions that each answer stands for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ssm_local.decisions.decision import Decision
from ssm_local.store.runs import Place


class Choice(NamedTuple):
    label: str
    detail: str = ""
    decisions: tuple[Decision, ...] = ()
    then: Callable[[], Question] | None = None  # It leads to another question,
    place: Place | None = None  # or to a place in the review.


class Question(NamedTuple):
    title: str
    choices: Sequence[Choice] = ()
    typed: Callable[[str], Choice] | None = None  # Takes an answer that is typed. It may raise `SsmError`.
    search: Callable[[str], Sequence[Choice]] | None = None  # In place of a search of `choices` by words.
    hint: str = ""
    text: str = ""  # The typed answer to start from.
    shows_cells: bool = False
    previews: bool = False  # The detail of the typed answer is shown in place of the hint.
    numbered: bool = False  # Until something is typed, a digit takes one of the first choices.
    secret: bool = False  # What is typed is not shown, and keeps its spaces.


def choice(label: str, *decisions: Decision, detail: str = "") -> Choice:
    return Choice(label, detail, decisions)

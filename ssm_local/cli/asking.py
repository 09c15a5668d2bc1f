"""Asks on a terminal what only a person can say about how to read a file."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ssm_local.core.errors import SsmError

if TYPE_CHECKING:
    from collections.abc import Callable

    from ssm_local.tables.questions import ReadingQuestionError
    from ssm_local.tables.table import ReadOptions


def asks_how_to_read(command: Callable[..., Any]) -> Callable[..., Any]:
    """If a question stops the command, ask it and run the command again with the answer in `options`."""

    @functools.wraps(command)
    def asking(options: ReadOptions | None = None, encoding: str | None = None, **arguments: Any) -> Any:
        from ssm_local.cli.console import is_interactive
        from ssm_local.tables.questions import PasswordError, ReadingQuestionError
        from ssm_local.tables.table import ReadOptions

        options = options or ReadOptions(encoding=encoding)
        while True:
            try:
                return command(options=options, **arguments)
            except ReadingQuestionError as question:
                # An answer does not reach a run that is pooled with this one.
                if is_interactive() and not getattr(options, question.option):
                    options = _answered(question, options)
                elif isinstance(question, PasswordError):  # An option would show it to other users.
                    raise SsmError(
                        f"{question.path.name}: {question.cause}. Run this on a terminal, which asks for it."
                    ) from None
                else:
                    raise

    return asking


def _answered(question: ReadingQuestionError, options: ReadOptions) -> ReadOptions:
    from ssm_local.api.dictionaries import DictionaryEncodingError
    from ssm_local.api.opening import hold_password
    from ssm_local.cli.console import note
    from ssm_local.tables.questions import GuessedEncodingError, PasswordError

    note(f"{question.path.name}: {question.cause}.")
    if isinstance(question, PasswordError):
        hold_password(question.path, click.prompt("Password", hide_input=True, err=True))
        return options
    if isinstance(question, GuessedEncodingError):
        if question.sample:
            note(f"It gives: {question.sample}")
        encoding = click.prompt("If that is wrong, name the encoding", question.guess, err=True)
        if isinstance(question, DictionaryEncodingError):
            question.answer(encoding)
            return options
        return replace(options, encoding=encoding)
    answer = click.prompt("Keep them, or omit them?", type=click.Choice(["keep", "omit"]), err=True)
    return replace(options, hidden_rows=answer)

"""Checks what a program passes to a verb, so that a mistake says what to pass in its place."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import cache, wraps
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from ssm_local import api
from ssm_local.cells.dates import ORDERS
from ssm_local.core.errors import ArgumentError, refused_paths
from ssm_local.values.value_map import Several

Test = Callable[[Any], bool]


class _Kind(NamedTuple):
    fits: Test
    words: str


def _is(*types: type) -> Test:
    return lambda value: isinstance(value, types)


def _is_ours(*names: str) -> Test:
    """By name, so that nothing is imported for an argument that was not given."""
    return lambda value: any(
        each.__name__ in names and each.__module__.startswith("ssm_local") for each in type(value).__mro__
    )


def _either(*tests: Test) -> Test:
    return lambda value: any(test(value) for test in tests)


def _list_of(test: Test) -> Test:
    return lambda value: isinstance(value, Collection) and not _is_text(value) and all(map(test, value))


def _dict_of(test: Test) -> Test:
    return lambda value: isinstance(value, Mapping) and all(_is_text(k) and test(v) for k, v in value.items())


def _one_of(*names: str) -> _Kind:
    *first, last = (f'"{name}"' for name in names)
    return _Kind(lambda value: _is_text(value) and value in names, f"{', '.join(first)} or {last}")


def _takes_progress(value: Any) -> bool:
    try:
        inspect.signature(value).bind("", 0, 0)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # A built-in may have no signature.
    return True


def _is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


_is_text, _is_path, _is_whole = _is(str), _is(str, os.PathLike), _is(Integral)
_is_dictionary = _either(_is_path, _is_frame, _is_ours("Standard"))
_PATH, _TEXT = _Kind(_is_path, "a path"), _Kind(_is_text, "text")
_TEXTS = _Kind(_list_of(_is_text), "a list of names")
_RUN = _Kind(_is_whole, "a run's number, such as `Run.id`")
_DICTIONARY = _Kind(_is_dictionary, "a path or a DataFrame")
_PAIRS = _Kind(
    _list_of(lambda pair: _TEXTS.fits(pair) and len(pair) == 2), "a list of pairs, such as `dict.items()`"
)
# By a parameter's name. Tables and mappings are checked where they are read, and the rest by their defaults.
_KINDS = {
    **dict.fromkeys(("db", "file", "folder", "gdc", "location", "output", "path", "report", "since"), _PATH),
    "export": _PATH,
    **dict.fromkeys(("export_format", "name", "project", "text"), _TEXT),
    **dict.fromkeys(("methods", "forget_decisions.columns"), _TEXTS),
    **dict.fromkeys(("run", "runs"), _RUN),
    **dict.fromkeys(("add_standard.path", "check_dictionary.path", "codebook"), _DICTIONARY),
    "harmonize.codebook": _Kind(
        _either(_is_dictionary, _list_of(_is_dictionary)), "a path or a DataFrame, or a list of them"
    ),
    "standard": _Kind(
        _either(_is_dictionary, _is_ours("Target")), "a standard's name, a path or a DataFrame"
    ),
    "options": _Kind(_is_ours("ReadOptions"), "`ReadOptions(...)`"),
    "choices": _Kind(_is_ours("Choices"), "`Choices(...)`"),
    "plan": _Kind(_is_ours("Plan"), "the result of `plan`"),
    "plans": _Kind(_list_of(_is_ours("Plan")), "a list of results of `plan`"),
    "result": _Kind(_is_ours("Run", "Plan"), "the result of `match` or `plan`"),
    "progress": _Kind(_takes_progress, "a function of a step's name, the work done and the total"),
    "llm": _one_of("auto", "all", "off"),
    "ids": _Kind(_list_of(_is_whole), "a list of numbers"),
    "also_for": _Kind(lambda value: not _is_text(value) and hasattr(value, "__iter__"), "a list of names"),
    "columns": _Kind(_dict_of(_is_text), "a dict from headers to roles"),
    "decide.columns": _Kind(_dict_of(_is(str, type(None))), "a dict from headers to variables"),
    "decide.cells": _Kind(_dict_of(_is(Mapping)), "a dict from headers to dicts of cells and their values"),
    "decide.units": _Kind(_dict_of(_is_text), "a dict from headers to units"),
    **dict.fromkeys(("Choices.units", "Choices.derive"), _PAIRS),
    "Choices.constants": _Kind(
        _list_of(lambda each: _is_ours("Constant")(each) and _TEXTS.fits((each.target, each.value))),
        "a list of `Constant(variable, value)`, both as text",
    ),
    "Choices.date_order": _one_of(*ORDERS),
    "Choices.several": _one_of(*Several),
    **dict.fromkeys(("Choices.case_key", "Choices.index_date", "Choices.site", "Choices.keep_rows"), _TEXT),
    **dict.fromkeys(("ReadOptions.sheet", "ReadOptions.delimiter", "ReadOptions.encoding"), _TEXT),
    "ReadOptions.header_row": _Kind(_is_whole, "a whole number"),
}
_BY_DEFAULT = {
    bool: _Kind(lambda value: _is_whole(value) or type(value).__name__.startswith("bool"), "True or False"),
    int: _Kind(_is_whole, "a whole number"),
    str: _Kind(_is_path, "text"),
}


@cache
def checked(verb: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(verb)

    @wraps(verb)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise ArgumentError(f"`{verb.__name__}`: {error}. {_advice(signature, kwargs)}") from None
        for name, value in given.items():
            parameter = signature.parameters[name]
            for each in value if parameter.kind == parameter.VAR_POSITIONAL else [value]:
                _check(verb.__name__, name, each, parameter.default)
        with refused_paths():
            return verb(*map(_expanded, args), **{name: _expanded(each) for name, each in kwargs.items()})

    if "." not in verb.__qualname__:
        call.__module__ = api.__name__  # Where `pickle` finds it.
    return call


def _expanded(value: object) -> object:
    """A notebook has no shell to do it."""
    return str(Path(value).expanduser()) if isinstance(value, str) and value.startswith("~/") else value


def _advice(signature: inspect.Signature, given: Collection[str]) -> str:
    parameters = {name: p for name, p in signature.parameters.items() if name != "self"}
    named = [name for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY]
    for name in (name for name in given if name not in parameters):
        for holder, kind in (("choices", "Choices"), ("options", "ReadOptions")):
            if holder in named and name in inspect.signature(getattr(api, kind)).parameters:
                return f"Pass `{holder}={kind}({name}=...)`."
        if near := get_close_matches(name, parameters):
            return f"Did you mean `{near[0]}`?"
    return f"It takes: {', '.join(f'{name}=' if name in named else name for name in parameters)}."


def _check(owner: str, name: str, value: object, default: object) -> None:
    kind = _KINDS.get(f"{owner}.{name}") or (None if owner[0].isupper() else _KINDS.get(name))
    kind = kind or (_TEXTS if owner == "Choices" and default == () else _BY_DEFAULT.get(type(default)))
    if kind and value is not default and not kind.fits(value):
        raise ArgumentError(
            f"`{name}` of `{owner}` must be {kind.words}. This {type(value).__name__} is not."
        )
    if name in ("choices", "options") and value is not None:
        for field, usual in vars(type(value)()).items():
            _check(type(value).__name__, field, getattr(value, field), usual)

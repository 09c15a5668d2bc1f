"""Parses and evaluates a formula, with simpleeval. Only the listed operators and functions exist."""

import ast
import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ssm_local.core.errors import SsmError
from ssm_local.formulas.functions import FUNCTIONS, OPERATORS, all_of, any_of
from ssm_local.formulas.operands import Operand, as_cell, holds

TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    r"|\[(?P<cell>(?:[^\[\]]|\[[^\[\]]*\])*)\]|\{(?P<value>(?:[^{}]|\{[^{}]*\})*)\}"
)
_ALLOWED = (
    ast.Name, ast.Load, ast.Constant, ast.Call, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or,
    ast.Compare, ast.IfExp, *OPERATORS,
)  # fmt: skip
_LONGEST, _MOST_NODES = 5000, 600


class Input(NamedTuple):
    name: str
    is_mapped: bool  # `{name}` is the value that the column's link gives, and `[name]` its cell.

    def __str__(self) -> str:
        return f"{{{self.name}}}" if self.is_mapped else f"[{self.name}]"


class Formula:
    def __init__(self, text: str) -> None:
        """Raises `SsmError`, in words that quote no text of the formula's."""
        from simpleeval import SimpleEval

        self.inputs: list[Input] = []
        self._tree = _parsed(with_inputs(text, self._placeholder))
        self._names = [f"_{place}" for place in range(len(self.inputs))]
        _check(self._tree, self._names)
        self._evaluator = SimpleEval(OPERATORS, FUNCTIONS, {})
        self._evaluator.nodes |= {ast.IfExp: self._either, ast.BoolOp: self._joined}

    def __call__(self, operands: Sequence[Operand]) -> str | None:
        """The cell that it gives, with an operand for each input. None if it cannot be worked out."""
        self._evaluator.names = dict(zip(self._names, operands, strict=True))
        try:
            return as_cell(self._value(self._tree))
        except (ArithmeticError, TypeError, ValueError, RecursionError):
            return None

    def _placeholder(self, found: Input) -> str:
        self.inputs += [] if found in self.inputs else [found]
        return f" _{self.inputs.index(found)} "

    def _value(self, node: ast.expr) -> Operand:
        operand: Operand = self._evaluator.eval("", node)
        return operand

    def _either(self, node: ast.IfExp) -> Operand:
        answer = holds(self._value(node.test))
        return None if answer is None else self._value(node.body if answer else node.orelse)

    def _joined(self, node: ast.BoolOp) -> Operand:
        return (all_of if isinstance(node.op, ast.And) else any_of)(*map(self._value, node.values))


def with_inputs(text: str, spelt: Callable[[Input], str]) -> str:
    """The formula's text with each input spelt anew."""
    return TOKEN.sub(
        lambda found: (
            found["text"] or spelt(Input(found["cell"] or found["value"] or "", bool(found["value"])))
        ),
        text,
    )


def _parsed(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise SsmError("The formula is too long.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.replace("\n", " ").strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise SsmError(
            "The formula cannot be read. Put a column in [brackets] and a text in quotes, and "
            "compare with ==."
        ) from None


def _check(tree: ast.expr, names: Sequence[str]) -> None:
    nodes = list(ast.walk(tree))
    if len(nodes) > _MOST_NODES:
        raise SsmError("The formula is too long.")
    called = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        is_odd = isinstance(node, ast.Constant) and not isinstance(node.value, str | int | float | None)
        if is_odd or not isinstance(node, _ALLOWED):
            raise SsmError("A formula has only + - * / **, comparisons, and, or, not, if-else and functions.")
        if isinstance(node, ast.Name) and node not in called and node.id not in names:
            raise SsmError(f"The formula does not know {node.id!r}. Put a column in [brackets].")
    for function, call in called.items():
        if not isinstance(function, ast.Name) or function.id not in FUNCTIONS:
            raise SsmError(f"A formula's functions are {', '.join(FUNCTIONS)}.")
        try:
            with suppress(ValueError):  # `min` and `max` have no signature.
                inspect.signature(FUNCTIONS[function.id]).bind(*call.args)
        except TypeError:
            raise SsmError(f"`{function.id}` is given too many or too few inputs.") from None
    if not names:
        raise SsmError("The formula uses no column. Put one in [brackets].")

"""Keeps the table out of the database: cells become keyed hashes, and what a person types is encrypted."""

from __future__ import annotations

import hmac
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from ssm_local.cells.lists import splits
from ssm_local.decisions.decision import (
    Cell,
    CellDecision,
    ConditionDecision,
    Decision,
    FilterDecision,
    FormulaDecision,
)
from ssm_local.standards.public_words import public_among
from ssm_local.tables.table import ColumnKey

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

_AS_IT_STANDS = "\0cell"  # In place of an answer that repeats a cell which may not be stored.


@dataclass(frozen=True)
class Seal:
    key: bytes = field(repr=False)

    def of(self, cell: str) -> str:
        return hmac.digest(self.key, cell.encode(errors="surrogatepass"), "sha256")[:16].hex()

    def sealed(self, decision: Decision, categories: Collection[str]) -> Decision:
        """The decision as it may be stored. `categories` are the recurring ones of the cell's column."""
        if isinstance(decision, FormulaDecision | FilterDecision) and decision.formula:
            return structs.replace(decision, formula=self.encrypted(decision.formula))
        if not isinstance(decision, CellDecision | ConditionDecision):
            return decision
        text = decision.cell.text
        if text in categories and text in public_among(categories):
            return structs.replace(decision, cell=Cell(text, self.of(text)))
        if isinstance(decision, CellDecision) and decision.value == text:
            decision = structs.replace(decision, value=_AS_IT_STANDS)
        return structs.replace(decision, cell=Cell("", self.of(text)))

    def with_formula(self, decision: Decision) -> Decision:
        """A stored decision with its formula, which may quote cells, readable again."""
        if isinstance(decision, FormulaDecision | FilterDecision) and decision.formula:
            return structs.replace(decision, formula=self.decrypted(decision.formula))
        return decision

    def by_digest(self, cells: Iterable[str]) -> dict[str, str]:
        """The cells, and the parts of those that hold several values."""
        parts = (part for cell in cells for way in ([cell], *splits(cell)) for part in way)
        return {self.of(part): part for part in parts}

    def encrypted(self, text: str) -> str:
        return self.cipher.encrypt(text.encode(errors="surrogatepass"), None).hex()

    def decrypted(self, text: str) -> str:
        from cryptography.exceptions import InvalidTag

        try:
            return self.cipher.decrypt(bytes.fromhex(text), None).decode(errors="surrogatepass")
        except (InvalidTag, ValueError):
            raise sqlite3.DatabaseError from None

    @cached_property
    def cipher(self) -> AESSIV:
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV

        return AESSIV(hmac.digest(self.key, b"encryption", "sha512"))


def value_for(decision: CellDecision, cell: str) -> str | None:
    """The value that a sealed decision gives this cell."""
    return cell if decision.value == _AS_IT_STANDS else decision.value


def unsealed(decision: Decision, cells_of: Callable[[ColumnKey], Mapping[str, str]]) -> Decision:
    """The decision with its cell's text again, if the column has it. `cells_of` gives cells by digest."""
    if isinstance(decision, ConditionDecision):
        text = cells_of(decision.other).get(decision.cell.digest)
        return decision if text is None else structs.replace(decision, cell=Cell(text))
    if isinstance(decision, CellDecision) and (text := cells_of(decision.column).get(decision.cell.digest)):
        return structs.replace(decision, cell=Cell(text), value=value_for(decision, text))
    return decision

"""Keeps the table out of the database: cells become keyed hashes, and what a person types is encrypted."""

from __future__ import annotations

import hmac
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ssm_local.decisions.decision import Decision, Topic
from ssm_local.standards.public_words import public_among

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
        if decision.topic not in (Topic.CELL, Topic.CONDITION):
            return decision
        item = self.of(decision.cell) + (f" {decision.other}" if decision.other else "")
        if decision.cell in categories and decision.cell in public_among(categories):
            return decision._replace(item=item)
        repeats = decision.topic == Topic.CELL and decision.answer == decision.cell
        return decision._replace(item=item, cell="", answer=_AS_IT_STANDS if repeats else decision.answer)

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


def answer_for(decision: Decision, cell: str) -> str | None:
    """The answer of a sealed decision about this cell."""
    return cell if decision.answer == _AS_IT_STANDS else decision.answer

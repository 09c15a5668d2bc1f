"""Keeps cells out of the database: a decision names its cell by a keyed hash."""

import hmac
import os
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.folders import default_database
from ssm_local.store.decision import Decision, Topic

_AS_IT_STANDS = "\0cell"  # In place of an answer that repeats a cell which may not be stored.
_KEY_BYTES = 32


@dataclass(frozen=True)
class Seal:
    key: bytes = field(repr=False)

    @classmethod
    def beside(cls, db: Path | None) -> "Seal":
        """The database's key, which is made if there is none. Call it within a transaction."""
        db = (db or default_database()).resolve()
        path = db.with_name(f"{db.name}.key")
        try:
            with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
                if not (key := file.read()):
                    file.write(key := secrets.token_bytes(_KEY_BYTES))
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise SsmError(f"Cannot use the key {path}: {error.strerror}.") from None
        return cls(key)

    def of(self, cell: str) -> str:
        return hmac.digest(self.key, cell.encode(errors="surrogatepass"), "sha256")[:16].hex()

    def sealed(self, decision: Decision, categories: Collection[str]) -> Decision:
        """The decision as it may be stored. `categories` are the recurring ones of the cell's column."""
        if decision.topic not in (Topic.CELL, Topic.CONDITION):
            return decision
        item = self.of(decision.cell) + (f" {decision.other}" if decision.other else "")
        if decision.cell in categories:
            return decision._replace(item=item)
        repeats = decision.topic == Topic.CELL and decision.answer == decision.cell
        return decision._replace(item=item, cell="", answer=_AS_IT_STANDS if repeats else decision.answer)


def answer_for(decision: Decision, cell: str) -> str | None:
    """The answer of a sealed decision about this cell."""
    return cell if decision.answer == _AS_IT_STANDS else decision.answer

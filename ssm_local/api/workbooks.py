"""Writes the clinician's workbook, and opens the mapping within one."""

import sqlite3
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ssm_local.clinician.public import Public, without_sizes
from ssm_local.clinician.reading import Answered, has_answers
from ssm_local.clinician.record import Record
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, atomic_write
from ssm_local.core.remedies import option
from ssm_local.decisions.decision import Decision
from ssm_local.decisions.sealing import Seal
from ssm_local.mapping.mapping import Mapping
from ssm_local.mapping.mapping_file import mapping_text, read_mapping
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.private_cells import without_private_cells
from ssm_local.store.database import transaction
from ssm_local.store.key import read_key
from ssm_local.tables.headers import Headers


def write_workbook(plan: Plan, path: Path) -> str:
    """Returns a sentence on what only this database can read, or ""."""
    from ssm_local.clinician.rows import rows_of
    from ssm_local.clinician.writing import item_of, workbook_bytes

    _keep_answers_in(path)
    matches = plan.proposer.match_table()
    plan.proposer.cells.profile_all()
    whole = without_private_cells(replace(plan.mapping, keep_sensitive=()), plan.standard, plan.cells)
    whole = replace(whole, keep_sensitive=plan.mapping.keep_sensitive)
    public, rows = Public(plan).part_of(sizeless := without_sizes(whole)), rows_of(plan, matches)
    plan.table.check_copy(text := mapping_text(whole))
    plan.table.check_copy("".join(row.examples + row.cell for row in rows).replace("…", ""))
    sealed = "" if public == whole else _seal(plan.db).encrypted(text)
    in_clear, needs_key = mapping_text(public) if public else "", public != sizeless
    record = Record(whole.standard, in_clear, sealed, tuple(map(item_of, rows)), needs_key)
    content = workbook_bytes(f"Matching a table to {plan.standard.name}", rows, record)
    with atomic_write(path, plan.inputs) as scratch:
        scratch.write_bytes(content)
    return "What is not public is encrypted, so read it back with the same database." if needs_key else ""


def _keep_answers_in(path: Path) -> None:
    """A command that is run again would write over the workbook that came back."""
    if path.is_file() and has_answers(path):
        raise SsmError(f"{path.name} holds answers, and is never replaced. Give the new one another name.")


def mapping_in(book: Answered, db: StrPath | None) -> tuple[Mapping, str]:
    """The mapping as it was sent, with a note if only its public part can be read."""
    text, note = book.record.mapping, ""
    if book.record.sealed:
        seal = _seal(db)
        try:
            text = seal.decrypted(book.record.sealed)
        except sqlite3.DatabaseError:
            note = f"{book.name} was written with another database. Give that one with {option('db')}"
            if not text:
                raise SsmError(f"{note}.") from None
            note += ", or else the cells that are not public are in review again."
    return read_mapping(Path(book.name), text.encode()), note if book.record.needs_key else ""


def about_this_table(decision: Decision, headers: Headers) -> Decision:
    """A header may have changed its case or its spaces since the workbook was written."""
    for key in decision.columns:
        found = headers.require(str(key))
        decision = structs.replace(decision, column=key if key in found else found[0])
    return decision


def _seal(db: StrPath | None) -> Seal:
    with transaction(db) as database:
        return Seal(read_key(database))

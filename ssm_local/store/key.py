"""The key of the database's sealed text, which is kept in a file beside it."""

import hashlib
import secrets
from pathlib import Path

from sqlite_utils import Database

from ssm_local.core.errors import SsmError
from ssm_local.core.files import PSEUDONYMS, write_private

_KEY_BYTES = 32


def key_file(db: Path) -> Path:
    db = db.resolve()
    return db.with_name(f"{db.name}.key")


def pseudonyms_file(db: Path) -> Path:
    db = db.resolve()
    return db.with_name(db.name + PSEUDONYMS)


def read_key(db: Database) -> bytes:
    """The database's own key. One is made only while no decision or pseudonym depends on another."""
    path = _file_of(db)
    try:
        key = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise SsmError(f"Cannot read the key {path}: {error.strerror}.") from None
    if _is_own(key, db):
        return key
    if runs := [str(run) for (run,) in db.execute("SELECT DISTINCT run FROM history ORDER BY run")]:
        raise SsmError(
            f"{path} {'is not the key of this database' if key else 'is missing'}, and its decisions cannot "
            "be read without their key. Put that file back, or else erase the runs "
            f"({', '.join(runs)}) with `ssm-local forget`."
        )
    links = pseudonyms_file(path.with_suffix(""))
    if links.exists() and (len(key) != _KEY_BYTES or db["seal"].count):
        raise SsmError(
            f"{path} {'is not the key of this database' if key else 'is missing'}, and another key "
            "would give "
            f"other pseudonyms. Put that file back, or else move {links.name} away."
        )
    if len(key) != _KEY_BYTES:
        write_private(path, key := secrets.token_bytes(_KEY_BYTES))
    db.execute("DELETE FROM seal")
    db.execute("INSERT INTO seal VALUES (?)", (_fingerprint(key),))
    return key


def erase_key(db: Database) -> None:
    """For a database with no decision left. A file that is not its key stays, as does a key of pseudonyms."""
    path = _file_of(db)
    if pseudonyms_file(path.with_suffix("")).exists():
        return
    if path.is_file() and _is_own(path.read_bytes(), db):
        path.unlink()
    db.execute("DELETE FROM seal")


def _file_of(db: Database) -> Path:
    return key_file(Path(db.execute("PRAGMA database_list").fetchone()[2]))


def _is_own(key: bytes, db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM seal WHERE fingerprint = ?", (_fingerprint(key),)).fetchone())


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:16]

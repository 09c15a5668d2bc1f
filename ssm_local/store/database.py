"""Opens the database, which only its owner can read, and brings it to the current format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from json import JSONDecodeError
from pathlib import Path

from sqlite_utils import Database

from ssm_local.core.errors import NewerFormatError, SsmError
from ssm_local.core.files import StrPath, flush
from ssm_local.core.folders import default_database
from ssm_local.core.permissions import keep_private, make_private_folder
from ssm_local.core.scratch import clear_scratch
from ssm_local.store.schema import migrations

_APPLICATION_ID = 0x53534D4C  # "SSML"
_PATIENCE = 30  # Seconds to wait for another process.
# A commit is the removal of the journal, which only EXTRA flushes. macOS flushes only with fullfsync.
_SETTINGS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON")
_DAMAGED = "it is damaged, and was left as it is. Restore a backup, or move it away to start afresh"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program is holding it. Close that one, and try again",
    sqlite3.SQLITE_CANTOPEN: "it or its journal cannot be opened. Its folder may be read-only or full",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk failed, or has no room for it",
    sqlite3.SQLITE_NOTADB: "it is damaged or is not a database, and was left as it is",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Name another database",
}

_checked: set[Path] = set()


@contextmanager
def transaction(file: StrPath | None = None) -> Iterator[Database]:
    """The database, for this process alone. All of the block's changes are on disk when it ends, or none."""
    path = Path(file or default_database())
    try:
        if not path.exists():
            make_private_folder(path.parent)
            path.touch(0o600)
            flush(path.absolute().parent.parent)  # SQLite flushes only the folder that it is in.
        with closing(sqlite3.connect(path, _PATIENCE)) as connection:
            db = Database(connection, execute_plugins=False)
            for setting in _SETTINGS:
                connection.execute(f"PRAGMA {setting}")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                _prepare(db, path)
                yield db
    except sqlite3.ProgrammingError:  # A bug, which is no fault of the file.
        raise
    except (OSError, sqlite3.Error, JSONDecodeError, UnicodeDecodeError) as error:
        raise SsmError(f"Cannot use the database {path}: {_cause(error)}.") from None


def _prepare(db: Database, path: Path) -> None:
    if not db.table_names():
        keep_private(path)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    elif db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise SsmError(f"{path} is another program's database, and was left as it is.")
    known = {migration.name for migration in migrations.pending(Database(memory=True, execute_plugins=False))}
    if any(migration.name not in known for migration in migrations.applied(db)):
        raise NewerFormatError(path)
    if path not in _checked:  # Once in a process, so that no decision is written into a damaged file.
        if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError
        clear_scratch(path.resolve().parent)
        _checked.add(path)
    if migrations.pending(db):
        migrations.apply(db)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return str(error.strerror)
    # An error that SQLite itself did not raise comes of reading what it holds, and may quote that.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    return _CAUSES.get(code & 0xFF, str(error))
